"""Left and right, against a cross product, and a pose in a model's words."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from navmind import CognitiveMap, NoRoute, Pose
from navmind.api.instructions import instructions, to_route
from navmind.core.floor import Floor
from navmind.core.geometry import Box, advance
from navmind.core.records import Endpoint, Landmark, Plan, Step
from navmind.planners.paths import planned_path
from navmind.planners.route_finder import RouteFinder
from navmind.planners.whereabouts import whereabouts
from navmind.world2mind.reconstruction.scene import Instance, Scene

NO_MAP = CognitiveMap(landmarks=[])


def step(sem, centre, rel=0, half=(0.2, 0.2)):
    return Step(sem=sem, rel=rel, bbox=Box.around(centre, *half))


def is_left(yaw_deg, target):
    """In a right-handed frame, left is up × forward."""
    (x, z), (dx, dz) = advance((0, 0), yaw_deg, 1), target
    return np.cross([0, 1, 0], [x, 0, z]) @ [dx, 0, dz] > 0


def test_a_walk_in_words():
    doors = [step("doorway", (3, z), half=(0.5, 0.05)) for z in (2, 3, 5.5)]
    steps = [step("sofa", (3, -0.7)), doors[0], doors[2], step("passage", (1, 7))]
    steps += [step("lamp", (1.7, 6.4)), step("bed", (3, 0.5))]
    stops = [(0, 0), (3, 0), (3, 2.5), (3, 5), (1, 7), (1.1, 7)]
    legs = [*zip(stops, stops[1:]), [(1.1, 7), (3, 4), (3, 1)]]
    assert instructions(0, steps, legs, [door.bbox for door in doors]) == [
        "Turn left and walk 3.0 m to the sofa, on your left.",
        "Turn right and walk 2.5 m through the doorway.",
        "Go straight on 2.5 m through the doorway to the next doorway.",
        "Bear right and walk 2.8 m through the doorway.",
        "You are at the lamp, behind you.",
        "Turn around and walk 6.6 m through 2 doorways to the bed, ahead of you. Stop there.",
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-720, 720), st.floats(25, 145), st.sampled_from([-1, 1]), st.sampled_from([-90, 90]))
def test_sides_are_those_of_a_right_handed_world(yaw, turn, sign, beside):
    heading = yaw + sign * turn
    stop, offset = advance((0, 0), heading, 3), advance((0, 0), heading + beside, 1)
    [words] = instructions(yaw, [step("bed", np.add(stop, offset))], [[(0, 0), stop]], [])
    assert words.split()[1] == ("left" if is_left(yaw, stop) else "right")
    assert ("on your left" if is_left(heading, offset) else "on your right") in words


def test_a_described_start_gives_the_heading_and_a_pose_brings_its_own():
    sofa = step("sofa", (4.2, 0), rel=270)
    plan = Plan(
        start=Endpoint(label="bed", bbox=Box(-1, 1, -1, 1)),
        steps=[sofa],
        goal=Endpoint(label="sofa", bbox=sofa.bbox),
    )
    route = to_route(planned_path(plan, NO_MAP, None))
    assert (route.origin, route.waypoints) == ((1.5, 0), [(3.5, 0)])
    assert route.instructions[0].startswith("Stand with your back to the bed. Go straight on 2.0 m")
    route = to_route(planned_path(plan, NO_MAP, Pose(x=0, y=0, z=0, yaw=180)))
    assert route.instructions == ["Turn right and walk 3.5 m to the sofa, ahead of you. Stop there."]


def test_a_route_starts_on_its_own_side_of_a_wall_and_goes_round_it():
    wall = shapely.box(1.0, -3, 1.3, 1.5)
    floor = Floor.from_polygon(shapely.box(-3, -3, 5, 3) - wall, 0)
    thing = Instance(id=0, label="bed", xmin=-1, xmax=1, ymin=0, ymax=1, zmin=-1, zmax=1, outline=())
    walls = [(1.15, z / 50) for z in range(-150, 70)]
    sofa = Instance(id=1, label="sofa", xmin=3, xmax=4, ymin=0, ymax=1, zmin=-1, zmax=0, outline=())
    finder = RouteFinder(Scene(instances=[thing, sofa], floor=floor, walls=walls))
    route = to_route(finder.path(thing, [sofa]))
    way = [route.origin, *(point for step in route.steps for point in (*step.via, step.waypoint))]
    assert route.origin[0] <= 1 and way[-1][0] > 1.3
    assert not shapely.LineString(way).intersects(wall.buffer(-0.01))


def test_a_pose_is_told_by_a_landmark_that_the_words_single_out():
    things = [("chair", (0, 0)), ("piano", (0, 3)), ("chair", (9, 0)), ("doorway", (0, -1))]
    landmarks = [
        Landmark(id=i, label=label, bbox=Box.around(at, 0.4, 0.4)) for i, (label, at) in enumerate(things)
    ]
    home = CognitiveMap(landmarks=landmarks)
    assert whereabouts(home, (0, -1)) == (landmarks[0], "the chair nearest the piano")
    assert whereabouts(home, (8, 0)) == (landmarks[2], "the chair farthest from the piano")
    assert whereabouts(home, (1, 3)) == (landmarks[1], "the piano")
    with pytest.raises(NoRoute, match="no landmark"):
        whereabouts(CognitiveMap(landmarks=landmarks[3:]), (0, 0))
