"""A waypoint to which a path runs is reached, so that no plan is blamed for the walker."""

import math

import numpy as np
import pytest
import shapely
from shapely import affinity

from navmind.core.embodiment import Agent
from navmind.core.floor import geodesic_m
from navmind.core.geometry import path_length
from navmind.navigation.navigator import Walk, continue_along
from tests.support.toy import navigator_in

AGENT = Agent()


def rooms_joined_by(width_m, rng):
    """The free space of two rooms and a doorway, straight or bent, through the wall between them."""
    wall_m, bend_m = rng.uniform(0.05, 0.5), rng.choice([0, rng.uniform(-0.6, 0.6)])
    middle = shapely.LineString([(-0.3, 0), (wall_m / 2, bend_m), (wall_m + 0.3, rng.choice([0, bend_m]))])
    rooms = shapely.box(-2, -1.5, 0, 1.5) | shapely.box(wall_m, -1.5, 2.5, 1.5)
    inside = rooms | middle.buffer(width_m / 2, join_style="mitre")
    return inside.buffer(-AGENT.radius_m, quad_segs=int(rng.integers(1, 4)))


@pytest.mark.parametrize("width_m", [0.21, 0.24, 0.28, 0.32])
def test_the_walker_passes_any_doorway_that_the_agent_fits(width_m):
    rng = np.random.default_rng(0)
    for _ in range(30):
        angle_deg = rng.uniform(0, 360)
        navigator = navigator_in(affinity.rotate(rooms_joined_by(width_m, rng), angle_deg, origin=(0, 0)))
        floor = navigator.floor.polygon.buffer(0.003)
        for _ in range(3):
            ends = shapely.LineString(rng.uniform([(-2, -1.5), (0.6, -1.5)], [(-0.1, 1.5), (2.5, 1.5)]))
            start, goal = map(navigator.snap, affinity.rotate(ends, angle_deg, origin=(0, 0)).coords)
            walk = navigator.walk(start, rng.uniform(0, 360), goal)
            assert walk.arrived and math.dist(walk.points[-1], goal) < AGENT.arrival_m
            assert floor.covers(shapely.LineString(walk.points))
            assert path_length(walk.points) < 1.05 * geodesic_m(navigator, start, [goal]) + 0.3


def test_a_stalled_walk_goes_on_in_steps_and_round_each_corner():
    stalled = Walk([(0, -0.25), (0, 0)], 3.0, arrived=False)
    walk = continue_along(stalled, [(0, 0), (0, 0.5), (0.1, 0.5), (0.1, 0.5)], AGENT)
    assert np.allclose(walk.points, [(0, -0.25), (0, 0), (0, 0.25), (0, 0.5), (0.1, 0.5)])
    assert walk.arrived and walk.yaw_deg == 93  # by whole turns of 10°
