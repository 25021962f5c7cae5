import cmath
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from navmind.benchmarks.baselines import BASELINES
from navmind.benchmarks.folder import read_items
from navmind.benchmarks.transformeval import cubes, scenes
from navmind.benchmarks.transformeval.problems import FAMILIES, transform_problem
from navmind.benchmarks.transformeval.records import Slide
from navmind.benchmarks.transformeval.vehicles import PAINTS, VEHICLES
from navmind.cli.main import main
from tests.support.probe_solvers import centroid, changed_pixels, is_solved, picture, slide

KINDS = ("paper", "crossed")


@pytest.fixture(scope="module", params=KINDS)
def drawn(request, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param)
    flags = ["--count", "5", "--distractors", request.param, "--seed", "3"]
    assert main(["probe", "generate", "transformeval", "--out", str(out), *flags]) == 0
    return read_items(out)


@pytest.fixture(scope="module")
def many():
    """Items with no pictures, and without the search for a chain or a scene that is all in sight."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cubes, "_chain", lambda rng, count: np.zeros((count, 3)))
        for module, name in ((cubes, "_all_show"), (cubes, "_is_asymmetric"), (scenes, "_is_in_sight")):
            patch.setattr(module, name, lambda *_: True)
        return {
            kind: [
                item
                for family in FAMILIES
                for index in range(200)
                for item in transform_problem(family, index, 0, kind).items
            ]
            for kind in KINDS
        }


def effect(item, option):
    if item.family == "cubes":
        turns = option.motion.first, option.motion.second
        axes, angles = "".join(turn.axis for turn in turns).lower(), [turn.angle_deg for turn in turns]
        return tuple(Rotation.from_euler(axes, angles, degrees=True).as_matrix().round().ravel())
    turn, shift = slide(option.words)
    return np.round(turn ** (2 if item.start.get("shape") == "Z" else 1), 6), shift


def test_a_solver_finds_the_answer_and_no_other(drawn):
    assert len({item.cell for item in drawn.items}) == 6
    for item in drawn.items:
        assert is_solved(drawn, item), item.id


def test_no_two_pictures_are_alike(drawn):
    for item in drawn.items[::2]:
        for one, other in combinations([picture(drawn.root, path) for path in item.images], 2):
            assert changed_pixels(one, other) > 300, item.id


@pytest.mark.parametrize("kind", KINDS)
def test_no_two_options_are_the_same_transformation(many, kind):
    assert any(item.start.get("shape") == "Z" for item in many[kind])
    for item in many[kind]:
        assert len({effect(item, option) for option in item.options}) == 4, item.id


@pytest.mark.parametrize("kind", KINDS)
def test_each_tag_names_what_differs(many, kind):
    for item in many[kind]:
        right = next(option.motion for option in item.options if option.letter == item.answer)
        for option in item.options:
            wrong = option.motion
            if item.family != "cubes":
                found = ["wrong angle"] * (wrong.clockwise_deg != right.clockwise_deg)
                found += {right.shift: [], -right.shift: ["opposite shift"], 0: ["missing shift"]}[
                    wrong.shift
                ]
            elif (wrong.second, wrong.first) == (right.first, right.second):
                found = ["wrong order"]
            else:
                pairs = (wrong.first, right.first), (wrong.second, right.second)
                found = ["wrong angle" for one, other in pairs if one.angle_deg != other.angle_deg]
                found += ["wrong axis" for one, other in pairs if one.axis != other.axis]
            assert sorted(option.errors) == sorted(found), item.id


@pytest.mark.parametrize("kind", KINDS)
def test_every_letter_is_right_equally_often(many, kind):
    assert set(Counter((item.cell, item.answer) for item in many[kind]).values()) == {50}


def test_the_papers_distractors_leak_and_crossed_ones_do_not(many):
    rule = BASELINES["transformeval"]["most-alike"]
    paper, crossed = (
        Counter(item.cell for item in many[kind] if rule(item) == item.answer) for kind in KINDS
    )
    del paper["cubes", "state"]  # the pictures do not show the steps
    assert len(paper) == 5 and set(paper.values()) == {200}
    assert len(crossed) == 6 and all(31 < right < 69 for right in crossed.values())  # 50 ± 3σ


def test_the_problems_span_the_papers_ranges(many):
    starts = {family: [item.start for item in many["paper"] if item.family == family] for family in FAMILIES}
    assert {start["shape"] for start in starts["shapes"]} == {"L", "T", "F", "Z", "arrow"}
    assert {len(start["cubes"]) for start in starts["cubes"]} == set(range(10, 21))
    assert {1 + len(start["others"]) for start in starts["scenes"]} == set(range(3, 11))
    for item in many["paper"]:
        if item.family == "scenes":
            target, others = item.start["target"], item.start["others"]
            assert all((one["paint"], one["kind"]) != (target["paint"], target["kind"]) for one in others)
            for option in item.options:
                place = complex(target["x"], target["z"]) + option.motion.shift
                assert max(abs(place.real), abs(place.imag)) <= 4
                assert min(abs(place - complex(one["x"], one["z"])) for one in others) >= 2


def test_cubes_form_a_chain_that_never_touches_itself(drawn):
    for item in drawn.items:
        if item.family == "cubes":
            chain = np.array(item.start["cubes"])
            assert len(chain) == 10 + int(item.problem[-4:])  # the chains of `many` are stand-ins
            apart = np.abs(chain[:, None] - chain).sum(axis=2)
            assert (np.diag(apart, 1) == 1).all() and (apart[np.triu_indices(len(chain), 2)] > 1).all()


def test_a_chain_that_a_half_turn_keeps_is_passed_over():
    middle = [(0, y, 0) for y in (-1, 0, 1)]
    assert not cubes._is_asymmetric(np.array([(2, -1, 0), (1, -1, 0), *middle, (-1, 1, 0), (-2, 1, 0)]))
    assert cubes._is_asymmetric(np.array([(2, -1, 0), (1, -1, 0), *middle, (0, 1, 1)]))


def test_a_scenes_clockwise_and_nearer_are_the_viewers():
    def place_and_front(car):
        red, green, blue = scenes.draw_scene([car]).astype(int).transpose(2, 0, 1)
        body = centroid(red > green + 60)
        return body, centroid((red > 180) & (red - blue > 2) & (red - blue < 7) & (red == green)) - body

    car = scenes.Vehicle("red", "car", 0, 0, 90)
    place, front = place_and_front(car)
    moved, turned = place_and_front(car.after(Slide(clockwise_deg=90, right=0, down=2)))
    assert abs(cmath.phase(turned / front) - np.pi / 2) < 0.5  # the picture's y runs down
    assert abs(cmath.phase(moved - place) - np.pi / 2) < 0.2


@pytest.mark.parametrize("kind", VEHICLES)
def test_a_vehicle_fits_its_place_and_has_a_front(kind):
    assert np.hypot(*VEHICLES[kind](PAINTS["red"]).points[:, [0, 2]].T).max() <= 1
    for yaw_deg in (0, 90):
        views = [scenes.draw_scene([scenes.Vehicle("red", kind, 0, -4, yaw_deg + turn)]) for turn in (0, 180)]
        assert changed_pixels(*views) > 300
