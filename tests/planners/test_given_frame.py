"""A flat in a turned world gives the routes of the square one, in that world's coordinates."""

import json
import math
import re
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest

import navmind
from navmind import InputError, NoRoute, Pose
from navmind.core.geometry import advance, bearing_deg, waypoint
from navmind.planners.route_finder import RouteFinder
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct
from tests.support.box_world import Recorded, rotation, tour
from tests.support.paths import FIXTURES

FLOOR_Y = 3  # away from the origin, so that a tilt moves it sideways
BED = [(x, z) for x in (8, 10) for z in (4.2, 5.8)]


@pytest.fixture(scope="module")
def flat():
    recorded = Recorded(tour()).painted()
    for frame in recorded:
        frame.camera_to_world[1, 3] += FLOOR_Y
    return recorded


@pytest.fixture
def watch(flat, monkeypatch):
    def place_in(world, up="y"):
        monkeypatch.setattr(Perception, "open", lambda *_: (flat.turned(world), flat))
        planner = navmind.load_planner("world2mind")._planner
        return navmind.Place(planner.map_tour(SimpleNamespace(up=up)))

    return place_in


def on_floor(world, points, axes=(0, 2)):
    return (np.insert(np.array(points, float), 1, FLOOR_Y, axis=-1) @ world.T)[..., axes]


def pose_in(world, x=2.5, height=1.5, z=3, yaw=70):
    at = world @ (x, FLOOR_Y + height, z)
    ahead = on_floor(world, [(0, 0), advance((0, 0), yaw, 1)])
    return Pose(x=at[0], y=at[1], z=at[2], yaw=bearing_deg(*ahead))


def way(route):
    return [route.origin, *(point for step in route.steps for point in (*step.via, step.waypoint))]


def words(route):
    return [re.sub(r"[\d.]+ m", "", sentence) for sentence in route.instructions]


@pytest.mark.parametrize("angles", [(30, 0), (0, 20), (-35, -20), (30, 180)], ids=str)
def test_a_place_answers_in_the_frame_of_its_poses(watch, angles, tmp_path):
    world = rotation("yx", *angles)
    square = watch(np.eye(3)).route(pose_in(np.eye(3)), "the bed")
    watch(world).save(tmp_path / "home.json")
    place = navmind.load_planner("world2mind").load(tmp_path / "home.json")
    route = place.route(pose_in(world), "the bed")
    assert way(route) == pytest.approx(on_floor(world, way(square)), abs=0.08)
    assert words(route) == words(square)

    corners = on_floor(world, BED)
    bounds = np.column_stack([corners.min(axis=0), corners.max(axis=0)]).ravel()
    assert route.goal.bbox == pytest.approx(bounds, abs=0.2)
    assert route.goal.bbox in [landmark.bbox for landmark in place.map.landmarks]
    tour = place._tour
    assert tour.state().track[0] == pytest.approx(on_floor(world, (2.5, 3)), abs=0.03)
    assert all(math.dist(point, tour.floor.nearest(point)) < 0.01 for point in way(route))

    with pytest.raises(NoRoute, match="one storey"):
        place.route(pose_in(world, height=2.8), "the bed")
    with pytest.raises(NoRoute, match="fits 2 things") as failure:
        place.route("the bed", "the armchair")
    quoted = np.array(re.findall(r"at x (\S+), z (\S+?)\)", str(failure.value)), float)
    for centre in on_floor(world, [(1.92, 0.42), (2.78, 0.42)]):
        assert np.linalg.norm(quoted - centre, axis=1).min() < 0.2


def test_a_scored_step_steers_to_the_planned_stop(flat):
    world = rotation("yx", 30, 20)
    finder = RouteFinder(reconstruct(flat.turned(world), flat))
    plan = finder.plan("the sofa", "the bed")
    steered = [waypoint(step.bbox, step.rel) for step in finder.answer(plan).steps]
    assert steered == pytest.approx(on_floor(world, [finder.stop(step) for step in plan.steps]), abs=0.03)


def test_an_objects_bearing_is_turned_too(watch):
    (square,), (turned,) = (watch(rotation("y", deg)).map.objects for deg in (0, 40))
    assert (square.label, square.dir, turned.dir) == ("book", 225, 270)


@pytest.mark.parametrize("stated, found, tip_deg", [("y", "z", 90), ("z", "y", -90)])
def test_the_wrong_up_is_mended_with_a_warning(watch, stated, found, tip_deg, caplog):
    place = watch(rotation("yx", 30, tip_deg), stated)
    assert place.up == found and f"as with --up {found}" in caplog.text
    right = watch(rotation("y", 30), found).route("the sofa", "the bed")
    assert way(place.route("the sofa", "the bed")) == pytest.approx(np.array(way(right)), abs=0.08)


def test_with_x_up_the_answer_is_in_the_levelled_frame(watch, caplog):
    route = watch(rotation("yz", 30, 90)).route("the sofa", "the bed")
    assert "X axis" in caplog.text
    assert route.goal.bbox.centre == pytest.approx(on_floor(rotation("y", 30), (9, 5)), abs=0.15)


@pytest.mark.parametrize("matrix", [np.zeros((3, 3)), np.diag([1, 1, -1]), 1e300 * np.eye(3)])
def test_a_memory_with_a_damaged_rotation_is_refused(watch, matrix, tmp_path):
    watch(np.eye(3)).save(path := tmp_path / "home.json")
    memory = json.loads(path.read_text())
    memory["scene"]["rotation"] = matrix.tolist()
    path.write_text(json.dumps(memory))
    with pytest.raises(InputError, match="not a rotation matrix"):
        navmind.load_planner("world2mind").load(path)


def test_a_route_from_a_thing_is_the_route_from_where_it_begins():
    place = navmind.load_planner("world2mind").load(FIXTURES / "v1" / "place.json")
    for start, goal in permutations(
        ["the sofa", "the bed", "the dining table", "the bathtub", "the bench"], 2
    ):
        route = place.route(start, goal)
        here = Pose(x=route.origin[0], y=0, z=route.origin[1], yaw=0)
        ours, theirs = ([(s.bbox, s.rel) for s in one.steps] for one in (route, place.route(here, goal)))
        assert ours == theirs and start == f"the {route.start.label}"
