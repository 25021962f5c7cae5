"""Mapping from a head's uncertain depth and names, in a flat of boxes with its mistakes put in by hand."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from navmind.core.errors import NoRoute
from navmind.core.geometry import Box, waypoint
from navmind.planners.route_finder import RouteFinder
from navmind.world2mind.perception.base import Naming
from navmind.world2mind.pipeline import reconstruct
from tests.support.box_world import FLAT, WALK, Recorded, tour

BOXES = [*FLAT[:10], *FLAT[11:]]
FURNITURE = Counter(["sofa", "armchair", "bed", "book", "dresser"])


class Unsure:
    """Gives each pixel its true name at 0.7. ``say`` may change a frame's first and second names."""

    label = "unsure"

    def __init__(self, flat, say=None):
        self.categories, self._flat, self._say = [*flat.categories, "laptop"], flat, say

    def naming(self, frame):
        names = np.array(["wall", *self.categories])[self._flat.masks(frame)].astype(object)
        first, second = self._say(frame, names) if self._say else (names, names)
        places = np.vectorize(self.categories.index)(np.stack([first, second], axis=2))
        return Naming(places, np.broadcast_to([0.7, 0.2], places.shape))

    def masks(self, frame):
        return self.naming(frame).places[..., 0] + 1


@pytest.fixture(scope="module")
def flat():
    return Recorded(tour(15), BOXES)


def mapped(scene):
    return Counter(thing.label for thing in scene.instances if thing.is_on_the_map)


def test_a_name_that_one_view_gives_is_outvoted(flat):
    def say(frame, names):
        return 2 * [np.where((names == "bed") & (frame.index == 20), "sofa", names)]

    assert (Unsure(flat, say).masks(flat[20]) != Unsure(flat).masks(flat[20])).sum() > 500
    assert mapped(reconstruct(flat, Unsure(flat, say))) == FURNITURE


@pytest.mark.parametrize(("label", "is_carved"), [("wall", True), ("bed", False)])
def test_what_other_views_see_through_is_dropped_unless_they_name_it_too(flat, label, is_carved):
    """An obstacle is safer kept where views see through it only to more of the same object."""

    def too_near(frame):
        spoilt = (flat.masks(frame) == flat.categories.index(label) + 1) & (frame.index == 20)
        return replace(frame, depth=frame.depth * np.where(spoilt, 0.6, 1).astype(np.float32))

    true, short = reconstruct(flat, flat).floor.polygon, flat.changed(too_near)
    trusting, voted = (reconstruct(short, masks) for masks in (flat, Unsure(flat)))
    assert true.difference(trusting.floor.polygon).area > 0.5 and mapped(voted) == FURNITURE
    assert (true.difference(voted.floor.polygon).area < 0.5) == is_carved


def test_a_second_name_is_kept_for_a_guess_but_is_off_the_map(flat):
    scene = reconstruct(
        flat, Unsure(flat, lambda _, names: (names, np.where(names == "book", "laptop", names)))
    )
    finder = RouteFinder(scene)
    assert mapped(scene) == FURNITURE
    assert finder.plan("the sofa", "the laptop", guess=True).goal.bbox.gap(Box(8.4, 8.7, 4.6, 4.9)) == 0
    with pytest.raises(NoRoute, match="nothing on the map fits"):
        finder.plan("the sofa", "the laptop")


def test_a_kind_that_is_on_the_map_may_be_guessed_elsewhere_too(flat):
    scene = reconstruct(
        flat, Unsure(flat, lambda _, names: (names, np.where(names == "book", "sofa", names)))
    )
    guesses = [one for one in scene.instances if one.label == "sofa" and not one.is_on_the_map]
    assert mapped(scene) == FURNITURE
    assert max(guesses, key=lambda one: one.belief).box.gap(Box(8.4, 8.7, 4.6, 4.9)) == 0


def test_a_route_ends_nearer_a_box_that_may_be_off(flat):
    scene, gaps_m = reconstruct(flat, flat), []
    for error_m in 0, 0.2:
        finder = RouteFinder(scene.model_copy(update={"error_m": error_m}))
        plan = finder.answer(finder.plan("the sofa", "the dresser"))
        end = waypoint(plan.steps[-1].bbox, plan.steps[-1].rel)
        assert shapely.dwithin(scene.floor.polygon, shapely.Point(end), 0.02)
        gaps_m.append(plan.goal.bbox.distance(end))
    assert gaps_m == pytest.approx([0.5, 0.3], abs=0.05)


def test_estimated_depth_with_no_confidence_is_no_route_and_not_bad_input(flat):
    blank = flat.changed(lambda frame: replace(frame, confidence=np.zeros_like(frame.depth)))
    blank.walk, blank.is_level = np.zeros((1, 3)), True
    with pytest.raises(NoRoute, match="show too little"):
        reconstruct(blank, Unsure(flat))


def test_the_track_follows_the_walk_between_frames_that_are_far_apart(flat):
    sparse = flat.changed(lambda frame: frame)
    del sparse[9:19]
    sparse.walk, sparse.is_level = np.array([(x, 1.5, z) for x, z in WALK]), True
    assert [pose.point for pose in reconstruct(sparse, Unsure(flat)).track] == WALK
