"""Instructions against a walker who has only their words, and a pose in a model's words."""

import math
import re

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from navmind import CognitiveMap, NoRoute, Pose
from navmind.api.instructions import to_route
from navmind.core.floor import Floor
from navmind.core.geometry import Box, advance, bearing_deg
from navmind.core.records import Endpoint, Landmark, Plan, Step
from navmind.mapping.paths import PolygonPaths
from navmind.planners.paths import PlannedPath, planned_path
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


def route_along(yaw_deg, steps, legs, doorways=(), floor=None):
    landmarks = [Landmark(id=id, label="doorway", bbox=one.bbox) for id, one in enumerate(doorways)]
    ends = Endpoint(label=steps[-1].sem, bbox=steps[-1].bbox)
    plan = Plan(start=ends, steps=steps, goal=ends)
    return to_route(PlannedPath(plan, CognitiveMap(landmarks=landmarks), legs, yaw_deg, floor=floor))


def straight(*stops):
    return [list(leg) for leg in zip(stops, stops[1:])]


def route_on(polygon, yaw_deg, *stops):
    paths = PolygonPaths(Floor.from_polygon(polygon, 0))
    legs = [paths.shortest_path(a, [b]) for a, b in straight(*stops)]
    return route_along(yaw_deg, [step("passage", stop) for stop in stops[1:]], legs, floor=paths.floor)


def followed(route, yaw_deg):
    """The start, and the end of each straight walk, by the words alone."""
    points = [route.origin]
    for sentence in " ".join(route.instructions).split(". "):
        if turn := re.match(r"Turn (left|right|around) ?(\d*)", sentence):
            yaw_deg += int(turn[2] or 180) * (1 if turn[1] == "left" else -1)
        if walk := re.search(r"([\d.]+) m\b", sentence):
            points.append(advance(points[-1], yaw_deg, float(walk[1])))
    return points


def drawn(route):
    return [route.origin, *(point for step in route.steps for point in (*step.via, step.waypoint))]


def test_a_walk_in_words():
    doors = [step("doorway", (3, z), half=(0.5, 0.05)) for z in (2, 3, 5.5)]
    steps = [step("sofa", (3, -0.7)), doors[0], doors[2], step("passage", (3, 7)), step("lamp", (3.3, 7.3))]
    legs = straight((0, 0), (3, 0), (3, 2.5), (3, 5), (3, 7), (3, 8.5), (3, 1))
    assert route_along(0, [*steps, step("bed", (3, 0.3))], legs, doors).instructions == [
        "Turn left 90° and walk 3.0 m to the sofa, on your left.",
        "Turn right 90° and walk 2.5 m through the doorway.",
        "Go straight on 2.5 m through the doorway to the next doorway.",
        "Go straight on 2.0 m through the doorway.",
        "Go straight on 1.5 m past the lamp.",
        "Turn around and walk 7.5 m through 3 doorways to the bed, ahead of you. Stop there.",
    ]


def test_a_doorway_in_which_a_walk_ends_is_told_once():
    door = step("doorway", (0, 2), half=(0.5, 0.05))
    route = route_along(0, [door, step("passage", (0, 4))], straight((0, 0), (0, 2), (0, 4)), [door])
    assert route.instructions == [
        "Go straight on 2.0 m to the doorway.",
        "Go straight on 2.0 m through the doorway. Stop there.",
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-720, 720), st.floats(25, 145), st.sampled_from([-1, 1]), st.sampled_from([-90, 90]))
def test_sides_are_those_of_a_right_handed_world(yaw, turn, sign, beside):
    heading = yaw + sign * turn
    stop, offset = advance((0, 0), heading, 3), advance((0, 0), heading + beside, 1)
    [words] = route_along(yaw, [step("bed", np.add(stop, offset))], [[(0, 0), stop]]).instructions
    assert words.split()[1] == ("left" if is_left(yaw, stop) else "right")
    assert ("on your left" if is_left(heading, offset) else "on your right") in words


def test_a_step_that_goes_nowhere_is_left_out():
    steps = [step(sem, (1, z)) for sem, z in [("rug", 0), ("sofa", 2), ("lamp", 2), ("desk", 5), ("bed", 5)]]
    route = route_along(0, steps, straight((0, 0), (0, 0.1), (0, 2), (0, 2), (0, 4.9), (0, 5)))
    assert (route.waypoints, route.steps[0].via, route.steps[1].via) == ([(0, 2), (0, 5)], [], [])
    assert route.instructions == [
        "Go straight on 2.0 m to the sofa, on your left.",
        "Go straight on 3.0 m to the bed, on your left. Stop there.",
    ]


KITCHEN = Step(sem="kitchen", rel=0, bbox=Box(-1, 1, -3, 1))


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        (step("sofa", (-0.7, 0)), "You are already at the sofa. Turn right 90° to face it."),
        (step("sofa", (0, 0.7)), "You are already at the sofa, and facing it."),
        (KITCHEN, "You are already in the kitchen. Turn around to face its middle."),
        (step("passage", (0, 0.7)), "You are already there. Keep facing the same way."),
    ],
)
def test_a_start_at_the_goal_says_which_way_to_face(goal, words):
    route = route_along(0, [step("rug", (1, 1)), goal], straight((0, 0), (0, 0), (0.1, 0)))
    assert (route.instructions, route.waypoints) == ([f"{words} Stop there."], [(0.1, 0)])


def test_one_walks_into_a_room_and_to_a_rug():
    rug = KITCHEN.model_copy(update={"sem": "rug", "lm": 0})
    for goal, words in (KITCHEN, "into the kitchen"), (rug, "to the rug"):
        route = route_along(180, [goal], [[(0, 3), (0, -1)]])
        assert route.instructions == [f"Go straight on 4.0 m {words}. Stop there."]


def test_rounding_errors_do_not_add_up():
    stops = np.random.default_rng(0).normal(0, 2, (40, 2)).cumsum(axis=0).round(3)
    route = route_along(17, [step("passage", at) for at in stops[1:]], straight(*map(tuple, stops.tolist())))
    assert set(route.waypoints) <= set(map(tuple, stops.tolist())) and len(route.steps) > 35
    assert max(map(math.dist, followed(route, 17), drawn(route))) <= 0.15


CORNER = shapely.box(0, 0, 4, 4) - shapely.box(-1, 1, 3, 5)


def test_a_bend_within_a_leg_is_told_and_taken_wide():
    route = route_on(CORNER, 90, (0.5, 0.7), (3.3, 3.5))
    assert re.fullmatch(
        r"Go straight on \S+ m\. Turn right [89]\d° and walk \S+ m\. Stop there\.", *route.instructions
    )
    assert shapely.LineString(followed(route, 90)).distance(CORNER.boundary) > 0.15


@pytest.mark.parametrize("seed", range(8))
def test_the_words_lead_along_the_drawn_way_and_keep_to_the_floor(seed):
    rng = np.random.default_rng(seed)
    centres = np.mgrid[1:9:2, 1:9:2].reshape(2, -1).T + rng.uniform(-0.2, 0.2, (16, 2))
    polygon = shapely.box(-1, -1, 9, 9) - shapely.union_all(
        shapely.box(*(centres - 0.6).T, *(centres + 0.6).T)
    )
    floor, yaw_deg = Floor.from_polygon(polygon, 0), rng.uniform(0, 360)
    stops = [floor.nearest(tuple(point)) for point in rng.uniform(0, 8, (4, 2)).tolist()]
    route = route_on(polygon, yaw_deg, *stops)
    walked = followed(route, yaw_deg)
    assert np.array(walked[:-1]) == pytest.approx(np.array(drawn(route)[:-1]), abs=0.001)
    assert route.waypoints[-1] == stops[-1] and math.dist(walked[-1], stops[-1]) < 0.25
    assert polygon.buffer(0.005).covers(shapely.LineString(walked))
    assert shapely.LineString(walked[1:-1]).distance(polygon.boundary) > 0.1


def test_a_gap_too_narrow_for_round_numbers_is_still_told():
    slit = shapely.LineString([(0, 0), (1.03, 0), (1.03, 2.04), (3.07, 2.04)])
    route = route_on(slit.buffer(0.004, join_style="mitre"), 90, (0, 0), (3.07, 2.04))
    assert shapely.LineString(followed(route, 90)).hausdorff_distance(slit) < 0.15


def test_a_start_off_the_floor_is_led_round_the_corner_too():
    floor, goal = Floor.from_polygon(CORNER, 0), step("passage", (3.5, 3.5))
    route = route_along(90, [goal], [[(0.5, -0.4), (3, 1), (3.5, 3.5)]], floor=floor)
    assert shapely.LineString(followed(route, 90)).distance(shapely.box(-1, 1, 3, 5)) > 0.15


def test_the_first_turn_is_from_the_waypoint_that_is_faced():
    goal = step("passage", (3.5, 3.5))
    start, end = Endpoint(label="hall", bbox=Box(0.5, 0.5, 0.5, 0.5)), Endpoint(label="", bbox=goal.bbox)
    legs = [[(0.5, 0.5), (3, 1), (3, 2)], [(3, 2), (3.5, 3.5)]]
    plan = Plan(start=start, steps=[goal, goal], goal=end)
    route = to_route(PlannedPath(plan, NO_MAP, legs, None, floor=Floor.from_polygon(CORNER, 0)))
    walked = followed(route, bearing_deg(route.origin, route.waypoints[0]))
    assert route.waypoints[0] != (3, 2) and math.dist(walked[-2], route.waypoints[0]) < 0.05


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
    assert route.instructions == ["Turn right 90° and walk 3.5 m to the sofa, ahead of you. Stop there."]


def test_a_route_starts_on_its_own_side_of_a_wall_and_goes_round_it():
    wall = shapely.box(1.0, -3, 1.3, 1.5)
    floor = Floor.from_polygon(shapely.box(-3, -3, 5, 3) - wall, 0)
    thing = Instance(id=0, label="bed", xmin=-1, xmax=1, ymin=0, ymax=1, zmin=-1, zmax=1, outline=())
    walls = [(1.15, z / 50) for z in range(-150, 70)]
    sofa = Instance(id=1, label="sofa", xmin=3, xmax=4, ymin=0, ymax=1, zmin=-1, zmax=0, outline=())
    finder = RouteFinder(Scene(instances=[thing, sofa], floor=floor, walls=walls))
    route = to_route(finder.path(thing, finder.read("the sofa")))
    way = drawn(route)
    assert route.origin[0] <= 1 and way[-1][0] > 1.3
    assert shapely.LineString(way[1:]).distance(wall) > 0.1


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
