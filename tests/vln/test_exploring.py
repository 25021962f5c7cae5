"""The explorer, and the guided agent's search for its own pose, in two rooms."""

import math
from contextlib import closing
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from navmind.core.embodiment import Agent, Camera
from navmind.core.floor import geodesic_m
from navmind.core.geometry import Box, left_turn_deg
from navmind.core.records import Endpoint, Episode, Plan, Pose
from navmind.evaluation.guidance.perception import Perceiver, grounded_depth
from navmind.evaluation.guidance.walker import BODY, World, walk_exploring, walk_guided
from navmind.scenes.layout import find_scenes
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import open_simulator
from navmind.vln.agent import GuidedAgent
from navmind.vln.exploring.agent import ExploringAgent
from navmind.vln.locating import LocatingAgent, ScanMatcher
from navmind.vln.observations import STOP
from navmind.vln.policies.local import LocalNavigator
from navmind.vln.views import VIEW
from navmind.world2mind.perception.base import FrameEstimate, Naming
from navmind.world2mind.perception.config import PerceptionConfig
from tests.support.toy import GREY, mesh_of, step_to, thing, two_rooms
from tests.vln.test_guided_agent import FixedGuide

CAMERA = Camera(width=96, height=72)
# The first is in view from the start, and the second is behind the wall.
NEAR_PLANT = thing(50, "plant", (1.1, 1.5), (1.1, 1.5), (0, 1.2), room="0")
FAR_PLANT = thing(51, "plant", (5.4, 6.1), (1.1, 1.8), (0, 0.7), room="1")
PARTS = [*two_rooms(), (NEAR_PLANT, GREY), (FAR_PLANT, GREY)]
BED = next(part for part, _ in PARTS if part.label == "bed")
START = Pose(x=3, y=0, z=3, yaw=230)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    write_hm3d(mesh_of(PARTS), folder := tmp_path_factory.mktemp("rooms"), "toy")
    (files,) = find_scenes([folder])
    with closing(open_simulator("embedded", files, CAMERA, Agent())) as simulator:
        perceiver = partial(Perceiver, PerceptionConfig().settled(True), None, CAMERA, simulator.objects())
        yield World(simulator, simulator.storeys()[0], 160, perceiver)


def episode(world, words, goal, start=START):
    places = [world.navigator.snap((x, goal.zmax + 0.5)) for x in (goal.xmin, goal.box.centre[0], goal.xmax)]
    places.append(world.navigator.snap((goal.xmax + 0.5, goal.box.centre[1])))
    end = Endpoint(label=goal.label, bbox=goal.box)
    return Episode.model_construct(
        episode_id="e",
        query=f"Go to {words}.",
        start_pose=start,
        geodesic_distance=geodesic_m(world.navigator, start.point, list(filter(None, places))),
        plan=Plan(start=end, steps=[step_to(*places[0])], goal=end),
        goal_places=list(filter(None, places)),
    )


def explore(world, words, goal, max_actions=160):
    agent = ExploringAgent(LocalNavigator(), CAMERA, BODY, max_actions)
    return walk_exploring(world, episode(world, words, goal), agent)


@pytest.mark.parametrize(
    "words, goal, most_actions",
    [
        ("the bed", BED, 80),
        ("a plant", NEAR_PLANT, 20),
        ("the plant nearest the bed", FAR_PLANT, 120),
        ("the larger plant", FAR_PLANT, 120),
        ("the plant farthest from the bed", NEAR_PLANT, 160),
    ],
)
def test_it_explores_as_far_as_the_words_need(world, words, goal, most_actions):
    attempt = explore(world, words, goal)
    assert attempt.failure is None and attempt.actions <= most_actions
    assert (max(x for x, _ in attempt.path) > 4.5) == (words != "a plant")


def test_it_recognises_a_thing_by_its_parts_as_the_planner_does(world):
    as_a_part = FAR_PLANT.model_copy(update={"label": "shower wall"})
    perceiver = partial(Perceiver, PerceptionConfig().settled(True), None, CAMERA, [as_a_part])
    assert explore(replace(world, perceiver=perceiver), "the shower", FAR_PLANT).failure is None


def test_with_few_actions_left_it_takes_the_best_fit_so_far(world):
    attempt = explore(world, "the smallest plant", NEAR_PLANT, max_actions=30)
    assert attempt.failure is None and attempt.actions <= 30


def test_it_keeps_searching_for_what_is_not_there(world):
    attempt = explore(world, "the piano", BED)
    assert attempt.failure == "ran out of actions" and len(attempt.path) > 60


def test_an_agent_gets_words_a_camera_and_odometry_and_only_the_names_in_view(world):
    given = {}
    world.walk(episode(world, "the bed", BED), lambda seen: given.update(seen) or STOP, gives_pose=False)
    assert set(given) == {"instruction", "rgb", "depth", VIEW, "gps", "compass"}
    assert not given["gps"].any() and not given["compass"].any()
    assert given[VIEW]().categories == ["ceiling", "floor", "plant", "wall"]


@pytest.mark.parametrize("start", [START, Pose(x=8, y=0, z=4.2, yaw=17)])
def test_the_guided_agent_finds_its_pose_by_looking_round(world, start):
    boxes = [part.box for part, _ in PARTS if part.label == "wall"]
    walls = np.vstack([np.mgrid[x0:x1:0.05, z0:z1:0.05].reshape(2, -1).T for x0, x1, z0, z1 in boxes])
    agent = GuidedAgent(LocalNavigator(), guide := FixedGuide(answers=0))
    locating = LocatingAgent(agent, ScanMatcher(world.navigator.floor, walls), CAMERA, BODY)
    attempt = walk_guided(world, episode(world, "the bed", BED, start), agent, locating)
    ((pose, _),) = guide.asked
    assert attempt.actions == 10 and math.dist(pose.point, start.point) < 0.2
    assert abs(left_turn_deg(pose.yaw, start.yaw + 270)) < 2


def test_the_words_for_the_start_choose_between_places_that_look_alike(world):
    ring = np.vstack([np.linspace(a, b, 80) for a, b in [((-1, 2), (1, 2)), ((1, 2), (1, -1))]])
    matcher = ScanMatcher(world.navigator.floor, np.vstack([np.add(ring, (3, 3)), np.add(ring, (7, 3.5))]))
    for place in (3, 3), (7, 3.5):
        found = matcher.search((ring, np.empty((0, 2))), Box.around(place, 0.2, 0.2))
        assert math.dist(found.point, place) < 0.15


def test_estimated_depth_takes_its_scale_from_the_floor(world):
    seen = world.simulator.observe(Pose(x=2, y=0, z=3.5, yaw=90))
    (floor,) = [one.id for one in world.simulator.objects() if one.label == "floor"]
    estimate = FrameEstimate(1.3 * seen.depth, np.zeros_like(seen.depth), None)
    depth = grounded_depth(estimate, seen.ids == floor, CAMERA)
    assert (depth > 0).mean() > 0.95 and depth[depth > 0] == pytest.approx(seen.depth[depth > 0], rel=0.02)


def test_from_pixels_the_head_sees_few_frames_and_the_simulators_depth_is_withheld(world):
    seen, shape = world.simulator.observe(START), (6, 8)
    naming = Naming(np.zeros((*shape, 1), int), np.ones((*shape, 1)))
    estimate = FrameEstimate(np.full(shape, 4.0), np.zeros(shape), naming)
    head = SimpleNamespace(categories=["sofa"], estimate_frame=lambda *given: estimate)
    perceiver = Perceiver(PerceptionConfig().settled(False, has_depth=False), head, CAMERA, [])
    poses = [Pose(x=0, y=0, z=z, yaw=yaw) for z, yaw in [(0, 0), (0.5, 0), (0.5, 30), (0.5, 60), (0.75, 0)]]
    depths, views = zip(*(perceiver.perceive(seen, pose) for pose in poses))
    assert [view() is not None for view in views] == [True, False, False, True, True]
    assert not depths[1].any() and views[1](insist=True).categories == ["sofa"]
    # What is far is too unsure to steer by.
    assert (depths[0][:3] == 4).all() and not depths[0][3:].any() and (views[0]().depth == 4).all()
