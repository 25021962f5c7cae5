import numpy as np
import pytest

from navmind.evaluation.statistics import by_length, interval, paired_difference
from navmind.navigation.metrics import EpisodeResult
from navmind.reporting.intervals import interval_note


def results(scenes, key="sr_strict"):
    """One list of values for each scene."""
    return [
        EpisodeResult(
            episode_id=f"{scene}-{index}",
            scene_id=str(scene),
            tour_id=f"{scene}-{index % 2}",
            **{"difficulty": "short", "geodesic_distance": 3, key: value},
        )
        for scene, values in enumerate(scenes)
        for index, value in enumerate(values)
    ]


def test_scenes_are_resampled_whole():
    """Half of 40 scenes always succeed: the error is 50 / √40 whether a scene has 1 episode or 25."""
    few, many = (results([[100 * (scene % 2)] * size for scene in range(40)]) for size in (1, 25))
    assert interval(few, "sr_strict") == interval(many, "sr_strict")
    assert interval(many, "sr_strict") == pytest.approx((50 - 16.2, 50 + 16.2), abs=2.7)


def test_each_episode_weighs_the_same_whatever_its_scenes_size():
    low, high = interval(results([[100] * 9, [0]] * 30), "sr_strict")
    assert 80 < low < 90 < high < 96


def test_the_order_of_episodes_does_not_change_an_interval():
    values = results(np.random.default_rng(0).uniform(0, 100, (12, 3)), "spl")
    assert interval(values, "spl") == interval(values[::-1], "spl")


@pytest.mark.parametrize("scenes", [3, 10, 40])
def test_intervals_hold_the_truth_about_95_times_in_100(scenes):
    rng = np.random.default_rng(scenes)
    held = 0
    for _ in range(300):
        rates = rng.beta(4, 6, (scenes, 1))  # a mean of 0.4
        low, high = interval(
            results(100 * (rng.random((scenes, 20)) < rates).mean(1, keepdims=True)), "sr_strict"
        )
        held += low <= 40 <= high
    assert 0.91 <= held / 300 <= 0.985


def test_one_scene_gives_no_interval_and_few_a_warning():
    assert interval(results([[0, 100, 100]]), "sr_strict") is None
    assert interval(results([[1.0], [None]], "ne"), "ne") is None
    assert interval(results([[0, 100, 100], [0, 0, 100]]), "sr_strict") == (0, 100)
    assert (
        "one scene" in interval_note(1) and "only 9 scenes" in interval_note(9) and interval_note(10) is None
    )


def test_no_success_at_all_is_not_certainty():
    assert interval(results([[0] * 10] * 4), "sr_strict") == pytest.approx((0, 8.81), abs=0.01)
    assert interval(results([[100] * 10] * 4), "sr_strict") == pytest.approx((91.19, 100), abs=0.01)


def test_a_difference_that_never_varies_is_not_certainty_either():
    never, always = results([[0] * 10] * 4), results([[100] * 10] * 4)
    assert paired_difference(never, never, "sr_strict").interval == pytest.approx((-8.81, 8.81), abs=0.01)
    assert paired_difference(always, never, "sr_strict").interval == pytest.approx((82.38, 100), abs=0.01)


def test_scenes_with_one_mean_are_not_certainty():
    halves = results([[0, 100] * 10] * 2)
    assert interval(halves, "sr_strict") == pytest.approx((33.8, 66.2), abs=0.1)  # Student's, for 40
    assert interval(results([[1, 3], [2, 2, 2]], "ne"), "ne") == pytest.approx((1.12, 2.88), abs=0.01)
    assert interval(results([[0.1] * 3, [0.1] * 7], "ne"), "ne") == (0.1, 0.1)
    nearly = results([[90] * 10, [89.9, 90.1] * 5], "spl")
    assert interval(nearly, "spl") == interval(results([[90] * 10] * 2, "spl"), "spl")
    swapped = results([[100, 0] * 10] * 2)
    assert paired_difference(halves, swapped, "sr_strict").interval == pytest.approx((-32.4, 32.4), abs=0.1)


def test_pairing_finds_a_small_gain_among_very_different_scenes():
    rng = np.random.default_rng(0)
    before = rng.uniform(0, 90, (12, 1)).repeat(5, axis=1)
    ours, theirs = results(before + rng.normal(2, 1, before.shape), "spl"), results(before, "spl")
    assert interval(ours, "spl").low < interval(theirs, "spl").high
    gain = paired_difference(ours, theirs[::-1], "spl")
    assert gain.n == 60 and 1.5 < gain.interval.low < gain.mean < gain.interval.high < 2.5
    assert paired_difference(theirs, ours, "spl").interval == pytest.approx(
        (-gain.interval.high, -gain.interval.low)
    )


def test_distances_are_paired_where_both_have_one():
    difference = paired_difference(results([[1, None, 9]], "ne"), results([[3, 5, None]], "ne"), "ne")
    assert (difference.n, difference.mean, difference.interval) == (1, -2, None)


def test_length_bins_close_on_the_right_as_the_strata_do():
    episodes = results([[5, 6, 6.001, 48]], "geodesic_distance")
    episodes[0] = episodes[0].model_copy(update={"sr_p": 100})
    assert [(b.from_m, b.to_m, b.n, b.rates["sr_p"]) for b in by_length(episodes)] == [
        (4, 6, 2, 50),
        (6, 8, 1, 0),
        (30, 48, 1, 0),
    ]
