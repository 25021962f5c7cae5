import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, bootstrap
from sklearn.linear_model import LinearRegression

from navmind.benchmarks.asking import Response
from navmind.benchmarks.baselines import BASELINES
from navmind.benchmarks.config import PLACEMENTS
from navmind.benchmarks.largest_circle.analysis import corner_gaps, scaling
from navmind.benchmarks.largest_circle.layout import side_px
from navmind.benchmarks.largest_circle.problems import circle_problem
from navmind.benchmarks.largest_circle.records import TARGET
from navmind.benchmarks.scoring import by_cell, mark
from navmind.evaluation.statistics import wilson
from tests.support.probe_solvers import read_circles, read_label, solve_circles


def puzzles(examples):
    seeded = settings(max_examples=examples, deadline=None, derandomize=True, database=None)
    return lambda test: seeded(given(n=st.integers(5, 130), seed=st.integers(0, 10**6))(test))


@puzzles(4)
@example(n=100, seed=0)
@example(n=250, seed=0)
def test_a_solver_reads_the_answer_off_the_picture(n, seed):
    problem = circle_problem(n, 0, seed, PLACEMENTS)
    for item in problem.items:
        grey = problem.images[item.images[0]]()
        assert len(read_circles(grey)) == n  # two that touched would be read as one
        assert solve_circles(grey) == item.answer


def test_every_label_is_legible():
    (draw,) = circle_problem(120, 0, 0, ["random"]).images.values()
    grey = draw()
    assert sorted(read_label(grey, inside, 120) for *_, inside in read_circles(grey)) == list(range(1, 121))


@puzzles(20)
def test_the_margin_the_decoy_and_the_share_of_candidates(n, seed):
    for item in circle_problem(n, 0, seed, PLACEMENTS).items:
        by_size = sorted(item.circles, key=lambda circle: -circle.radius)
        answer, runner_up, *rest = (circle for circle in by_size if circle.tag == TARGET)
        assert str(answer.label) == item.answer and 2 + len(rest) == max(2, round(n / 5))
        assert 1.4 <= (answer.radius / runner_up.radius) ** 2 <= 1.6
        assert any(one.tag not in (None, TARGET) and one.radius > 1.1 * answer.radius for one in by_size)
        assert item.outcome(BASELINES["largest-circle"]["largest-overall"](item)) == "not a candidate"


@puzzles(10)
def test_placements_differ_by_one_swap(n, seed):
    at_random, *cornered = circle_problem(n, 0, seed, PLACEMENTS).items
    for item in cornered:
        moved = [(one, other) for one, other in zip(item.circles, at_random.circles) if one != other]
        assert len(moved) == 2 and item.answer == at_random.answer
        assert all((one.label, one.radius, one.tag) == (two.label, two.radius, two.tag) for one, two in moved)
        corner = side_px(n) * complex("right" in item.placement, "bottom" in item.placement)
        answer = item.circles[int(item.answer) - 1]
        assert abs(complex(answer.x, answer.y) - corner) < 100


def test_trying_the_corners_first_pays_only_where_the_answer_is_put_there():
    rule = BASELINES["largest-circle"]["corner-candidate"]
    items = [item for index in range(20) for item in circle_problem(50, index, 0, PLACEMENTS).items]
    right = [item.placement for item in items if rule(item) == item.answer]
    assert right.count("random") <= 3 and all(right.count(corner) >= 14 for corner in PLACEMENTS[1:])


def test_an_answer_is_judged_by_its_kind():
    (item,) = circle_problem(10, 0, 0, ["random"]).items
    smaller = next(one.label for one in item.circles if one.tag == TARGET and str(one.label) != item.answer)
    outcomes = {
        f"<think>{smaller}? None.</think> **{item.answer}**": "right",
        f"The largest is {smaller}.": "smaller candidate",
        "11": "no such circle",
        f"I see {item.answer}.\nAnswer: NONE": "said none",
        "None.": "said none",
        f"None is larger than {item.answer}.": "right",
        "": "no answer",
    }
    assert {text: item.outcome(text) for text in outcomes} == outcomes


def test_a_reply_that_is_cut_off_counts_by_its_opening_alone():
    (item,) = circle_problem(10, 0, 0, ["random"]).items
    outcomes = {
        f"Got it, let me list the tags. So the answer is {item.answer}? Wait, circle": "no answer",
        f"Hmm.</think>The largest is {item.answer}. It beats 11": "right",
    }
    marks = {text: mark(item, Response(id=item.id, text=text, cut_off=True)).outcome for text in outcomes}
    assert marks == outcomes


@pytest.mark.parametrize(("right", "n"), [(0, 50), (16, 50), (200, 200), (1, 1)])
def test_wilson_is_scipys(right, n):
    theirs = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson(right, n) == pytest.approx(100 * np.array(theirs), abs=1e-3)


def test_the_fit_is_trimmed_and_weighted():
    rng = np.random.default_rng(0)
    counts = {10: 120, 20: 50, 40: 20, 80: 6}
    lengths = [
        (n, int(500 + n**1.5 + 90 * rng.random())) for n, count in counts.items() for _ in range(count)
    ]
    fit = scaling([*lengths, (10, 30_000), (20, 9000), (80, 1), (40, 2)])  # 1% of 200 at each end
    assert {point.n: point.answers for point in fit.points} == counts
    data = [[n] for n in counts], [np.mean([t for size, t in lengths if size == n]) for n in counts]
    theirs = LinearRegression().fit(*data, list(counts.values()))
    expected = theirs.coef_[0], theirs.intercept_, theirs.score(*data, list(counts.values()))
    assert (fit.slope, fit.intercept, fit.r2) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("lengths", [[], [(10, 5)], [(10, 5), (20, 9)], [(10, 3), (20, 3), (30, 3)]])
def test_there_is_no_r2_where_it_would_mean_nothing(lengths):
    assert scaling(lengths).r2 is None


def test_the_gap_between_corners_is_paired():
    rng, marks, gaps = np.random.default_rng(0), [], []
    for index in range(200):
        ease = rng.random()
        pair = circle_problem(5, index, 0, ["top-left", "bottom-right"]).items
        for item, bar in zip(pair, (0.4, 0.5)):
            marks.append(mark(item, Response(id=item.id, text=item.answer if ease > bar else "0")))
        gaps.append(marks[-2].points - marks[-1].points)
    gap = corner_gaps(by_cell(marks))["top-left less bottom-right"]["5"]
    assert gap.mean == np.mean(gaps) > 0
    assert gap.interval == pytest.approx(
        bootstrap([gaps], np.mean, method="percentile", random_state=0).confidence_interval, abs=1
    )
