"""Every expected value here is worked out by hand, on `toy.divided_floor`."""

import json

import pytest

from navmind.core.geometry import Box
from navmind.core.records import CognitiveMap, Endpoint, Episode, Landmark, Plan, Pose, Step
from navmind.formats.text_forms import map_text, plan_text
from navmind.navigation.causes import NamedBox
from navmind.navigation.metrics import score_map, score_plan, spl, summarise
from tests.support.toy import divided_floor, navigator_in, step_to

NAVIGATOR = navigator_in(divided_floor())


def score(start, goal, place, shortest, stops, claimed=None, stratum="short", navigator=NAVIGATOR, things=()):
    ends = {"start": Endpoint(label="sofa", bbox=Box(0, 1, 0, 1)), "goal": Endpoint(label="bed", bbox=goal)}
    episode = Episode.model_construct(
        episode_id="e",
        scene_id="s",
        tour_id="t",
        difficulty=stratum,
        geodesic_distance=shortest,
        start_pose=Pose(x=start[0], y=0, z=start[1], yaw=0),
        plan=Plan(steps=[step_to(*place)], **ends),
        goal_places=[place],
    )
    if stops is None or isinstance(stops, str):
        return score_plan(stops, episode, navigator, things)
    ends["goal"] = Endpoint(label="bed", bbox=claimed or goal)
    return score_plan(
        plan_text(Plan(steps=[at if isinstance(at, Step) else step_to(*at) for at in stops], **ends), "json"),
        episode,
        navigator,
        things,
    )


def near_bed(stops, **more):
    """From (2, 1) to a bed whose standing place is 4 m straight ahead."""
    return score((2, 1), Box(1, 3, 5.5, 7.5), (2, 5), 4.0, stops, **more)


def outcome(result):
    return result.sr_p, result.sr_strict


def test_a_perfect_plan():
    result = near_bed([(2, 5)])
    assert (result.ne, result.ne_waypoint, result.sr_t, result.failure) == (0, 0.5, 100, None)
    assert (result.sr_p, result.spl, result.sr_strict, result.spl_strict) == (100, 100, 100, 100)


@pytest.mark.parametrize("start", [{}, {"start": "sofa"}, {"start": {"label": "sofa", "bbox": [0, 1]}}])
def test_a_start_that_is_missing_or_broken_costs_nothing(start):
    plan = {"steps": [step_to(2, 5).model_dump()], "goal": {"label": "bed", "bbox": [1, 3, 5.5, 7.5]}}
    result = near_bed(json.dumps(start | plan))
    assert result == near_bed([(2, 5)]) and result.sr_strict == 100


def test_spl_is_shortest_over_walked():
    result = near_bed([(5, 1), (5, 5), (2, 5)])  # 3 + 4 + 3 m for a 4 m route
    assert (result.spl, result.spl_strict) == pytest.approx((40, 40))


def test_the_claimed_goal_decides_ne_and_the_steps_decide_the_walk():
    wrong_claim = near_bed([(2, 5)], claimed=Box(4, 6, 9.5, 11.5))  # 3 m and 4 m off
    assert (wrong_claim.ne, wrong_claim.sr_t, wrong_claim.sr_strict) == (5, 0, 100)
    wrong_walk = near_bed([(2, 4)])
    assert (wrong_walk.sr_t, wrong_walk.ne_waypoint, wrong_walk.spl, *outcome(wrong_walk)) == (
        100,
        1.5,
        0,
        0,
        0,
    )
    assert near_bed([(2, 5)], claimed=Box(2, 4, 5.5, 7.5)).sr_t == 0  # exactly 1 m is not under 1 m


def test_a_stop_half_a_metre_from_the_goal_behind_a_wall_is_lenient_success_only():
    result = score((9.75, 5), Box(10.25, 11.25, 1, 3), (10.75, 3.5), 7.8, [(9.75, 2)])
    assert result.ne_waypoint == pytest.approx(0.5)
    assert (result.sr_p, result.spl, result.sr_strict, result.spl_strict) == (100, 100, 0, 0)
    assert "on foot" in result.failure


def test_a_leg_through_a_wall_is_lenient_success_only():
    # 2 × hypot(0.9, 2) + 0.2 = 4.6 m on foot for 2 m in a line: under 6 m, but over 1.5 × 2 + 0.5.
    route = ((9, 6), Box(11.5, 12.5, 5, 7), (11, 6), 4.59)
    assert outcome(score(*route, [(11, 6)])) == (100, 0)
    assert "leg 1 is blocked: 4.6 m" in score(*route, [(11, 6)]).failure
    assert outcome(score(*route, [(10, 8.5), (11, 6)])) == (100, 100)


def test_every_leg_keeps_the_length_that_the_strict_rule_judged():
    result = score((9, 6), Box(11.5, 12.5, 5, 7), (11, 6), 4.59, [(11, 6), (11, 4)])
    assert [leg.on_foot_m for leg in result.legs] == pytest.approx([4.586, 2], abs=1e-3)


def test_a_strict_leg_is_six_metres_at_most():
    assert outcome(score((2, 1), Box(1, 3, 7.5, 9), (2, 7), 6, [(2, 7)])) == (100, 100)
    assert outcome(score((2, 1), Box(1, 3, 7.75, 9), (2, 7.25), 6.25, [(2, 7.25)])) == (100, 0)


def test_a_waypoint_snaps_by_a_metre_at_most():
    assert outcome(near_bed([(-0.9, 3), (2, 5)])) == (100, 100)
    result = near_bed([(-1.1, 3), (2, 5)])
    assert (*outcome(result), result.failure) == (0, 0, "step 1 is off the floor")


def test_rates_cover_all_episodes_and_distances_the_usable_ones():
    results = [
        near_bed([(2, 5)]),
        near_bed([(2, 4)], claimed=Box(4, 6, 9.5, 11.5)),
        near_bed("I do not know."),
        near_bed(None, stratum="long"),
    ]
    summary = summarise(results)
    assert summary["overall"] == {
        **{
            "n": 4,
            "ne": 2.5,
            "ne_waypoint": 1.0,
            "parse_rate": 50,
            "landmark_iou": None,
            "landmark_precision": None,
            "landmark_f1": None,
        },
        **dict.fromkeys(["sr_t", "sr_p", "spl", "sr_strict", "spl_strict"], 25),
    }
    assert summary["short"]["sr_strict"] == pytest.approx(100 / 3, abs=1e-3)
    assert (summary["long"]["sr_p"], summary["long"]["ne"]) == (0, None)
    assert (summary["medium"]["n"], summary["medium"]["sr_p"]) == (0, None)


def a_map(*landmarks):
    return CognitiveMap(
        landmarks=[Landmark(id=i, label=label, bbox=box) for i, (label, box) in enumerate(landmarks)]
    )


def test_map_metrics():
    truth = a_map(
        ("sofa", (0, 2, 0, 1)), ("bed", (5, 7, 0, 2)), ("desk", (9, 10, 0, 1)), ("doorway", (3, 4, 0, 1))
    )
    guess = a_map(
        ("Couch", (0.5, 2.5, 0, 1)),  # IoU 1.5 / 2.5
        ("sofa", (1, 3, 0, 1)),  # a second guess at the same sofa
        ("bed", (6.5, 8.5, 0, 2)),  # IoU 1 / 7, but its centre is 1.5 m off
        ("table", (9, 10, 0, 1)),  # the wrong label
        ("doorway", (3, 4, 0, 1)),
    )
    assert score_map(map_text(guess, "json"), truth) == pytest.approx(
        {
            "landmark_iou": 100 * (0.6 + 1 / 7) / 3,
            "landmark_precision": 100 / 4,
            "landmark_f1": 100 * 2 * 1 / (4 + 3),
        }
    )
    for text, cut_off, why in (
        ("no map", False, "unusable map: "),
        (None, False, "no answer"),
        (f"A first draft is {map_text(truth, 'json')}, but", True, "unusable map: cut off"),
    ):
        scores = score_map(text, truth, cut_off)
        assert scores.pop("map_failure").startswith(why) and list(scores.values()) == [0, 0, 0]


def test_map_matching_is_optimal_not_greedy():
    truth = a_map(("chair", (0, 1, 0, 1)), ("chair", (1, 2, 0, 1)))
    guess = a_map(("chair", (0.1, 1.1, 0, 1)), ("chair", (-0.9, 0.1, 0, 1)))
    assert score_map(map_text(guess, "compact"), truth)["landmark_f1"] == 100


def test_labels_match_whatever_their_number_case_or_index():
    truth = a_map(("sofa", (0, 2, 0, 1)), ("chair", (5, 6, 0, 1)))
    guess = a_map(("COUCHES", (0, 2, 0, 1)), ("chair_2", (5, 6, 0, 1)), ("Doorways", (3, 4, 0, 1)))
    assert score_map(map_text(guess, "json"), truth)["landmark_f1"] == 100


ELSEWHERE = Box(4, 6, 9.5, 11.5)
DESK = Step(lm=1, sem="Desk", rel=0, bbox=Box(10.5, 11.5, 3.5, 4.5))  # behind the barrier


@pytest.mark.parametrize(
    ("stops", "more", "cause", "words"),
    [
        (None, {}, "no answer", "no answer"),
        ("No route: the door is locked", {}, "no route", "the door is locked"),
        ("There is no direct path, so go by the kitchen.", {}, "unparsable", "neither JSON"),
        ('{"steps": [', {}, "unparsable", "cut off"),
        ([(5, 5)], {"claimed": ELSEWHERE}, "wrong goal", "5.0 m from the true one"),
        ([DESK], {"claimed": ELSEWHERE}, "wrong goal", "5.0 m from the true one"),
        ([(2, 3)], {}, "stopped short", "stopped 2.5 m"),
        # Rounded, these would read as the limits themselves, which pass.
        ([(3.3, 4.5)], {}, "stopped short", "stopped just over 1 m from"),
        ([(8.03, 1), (2, 5)], {}, "leg blocked", "leg 1 is too long: just over 6 m"),
        ([DESK, (2, 5)], {}, "landmark not there", "holds no Desk"),
        (
            [DESK, (2, 5)],
            {"things": [NamedBox("desk", Box(12.5, 13.5, 3.5, 4.5))]},
            "landmark not there",
            "leg 1",
        ),
        ([DESK, (2, 5)], {"things": [NamedBox("desk", Box(11.3, 12.3, 3.5, 4.5))]}, "leg blocked", "leg 1"),
        ([DESK, (2, 5)], {"things": [NamedBox("table", DESK.bbox)]}, "leg blocked", "leg 1"),
        # The goal is misnamed, but the steps do lead to the true one: the route is at fault.
        ([(9, 1), (2, 5)], {"claimed": ELSEWHERE}, "leg blocked", "leg 1 is too long"),
        # The first fault along the way counts, though the walk also ends early.
        ([(9, 1), (8, 1)], {}, "leg blocked", "leg 1 is too long"),
    ],
)
def test_each_failure_has_its_cause(stops, more, cause, words):
    result = near_bed(stops, **more)
    assert (result.sr_strict, result.cause) == (0, cause) and words in result.failure


def test_a_success_has_no_cause_and_needs_no_true_landmark():
    ghost = step_to(2, 3).model_copy(update={"sem": "piano"})
    assert near_bed([ghost, (2, 5)], claimed=ELSEWHERE).cause is None


def test_spl_is_success_weighted_by_path_length():
    assert [spl(True, 4, walked_m) for walked_m in (3, 4, 8)] == [100, 100, 50]
    assert (spl(False, 4, 4), spl(True, 0, 0), spl(True, 0, 2)) == (0, 100, 0)
