"""The local navigator in two rooms, the step that moves it, and the VLM policy on a scripted endpoint."""

import math
from contextlib import closing

import numpy as np
import pytest
import shapely

from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import InputError
from navmind.core.floor import geodesic_m
from navmind.core.geometry import Box
from navmind.core.records import Endpoint, Episode, Plan, Pose
from navmind.evaluation.guidance.walker import World, walk_alone
from navmind.scenes.layout import find_scenes
from navmind.scenes.writing import write_hm3d
from navmind.sim.backends import open_simulator
from navmind.vln.observations import FORWARD, LEFT, POINT_GOAL, RIGHT, STOP
from navmind.vln.policies.local import LocalNavigator
from navmind.vln.policies.vlm import VlmPolicy
from tests.support.scripted_model import parts, serving, words
from tests.support.toy import GREY, mesh_of, step_to, thing, two_rooms

# Too low to be seen from nearer than 1.6 m.
BENCH = thing(50, "bench", (2.0, 3.6), (3.0, 3.4), (0, 0.3), room="0")


@pytest.fixture
def world(backend, tmp_path):
    write_hm3d(mesh_of([*two_rooms(), (BENCH, GREY)]), tmp_path, "toy")
    (files,) = find_scenes([tmp_path])
    with closing(open_simulator(backend, files, Camera(width=128, height=96), Agent())) as simulator:
        yield World(simulator, simulator.storeys()[0], max_actions=150)


def episode(world, start, yaw, goal):
    end = Endpoint(label="spot", bbox=Box.around(goal, 0.1, 0.1))
    return Episode.model_construct(
        episode_id="e",
        query="Go.",
        start_pose=Pose(x=start[0], y=0, z=start[1], yaw=yaw),
        shortest_path=[(goal[0], 0, goal[1])],
        geodesic_distance=geodesic_m(world.navigator, start, [world.navigator.snap(goal)]),
        plan=Plan(start=end, steps=[step_to(*goal)], goal=end),
        goal_places=[world.navigator.snap(goal)],
    )


def test_a_step_slides_along_a_wall_and_never_passes_through(world):
    navigator = world.navigator
    assert navigator.step((7, 4), 90, 0.25) == pytest.approx((7.25, 4), abs=1e-3)
    x, z = navigator.snap((4.95, 3))
    assert navigator.step((x, z), 90, 0.25) == pytest.approx((x, z), abs=0.02)
    assert navigator.step((x, z), 30, 0.25) == pytest.approx((x, z + 0.25 * math.cos(math.pi / 6)), abs=0.02)
    floor, here = navigator.floor.polygon.buffer(0.02), (x, z)
    for yaw in np.random.default_rng(0).uniform(0, 360, 60).repeat(12):
        before, here = here, navigator.step(here, yaw, 0.25)
        assert floor.contains(shapely.Point(here)) and geodesic_m(navigator, before, [here]) < 0.4


def test_it_finds_the_doorway_to_a_goal_just_behind_the_wall(world):
    attempt = walk_alone(world, episode(world, (4.5, 2.8), 270, (5.5, 2.8)), LocalNavigator())
    assert attempt.failure is None and attempt.spl > 50
    assert max(z for _, z in attempt.path) > 4.5


def test_it_feels_its_way_round_what_is_too_low_to_see(world):
    attempt = walk_alone(world, episode(world, (2.8, 2.5), 0, (2.8, 4)), LocalNavigator())
    assert attempt.failure is None
    assert min(map(math.dist, attempt.path, attempt.path[1:])) < 0.2  # it did walk into the bench


def test_it_stops_beside_a_goal_that_lies_in_furniture(world):
    attempt = walk_alone(world, episode(world, (6, 5), 90, (7.5, 2.4)), LocalNavigator())
    assert attempt.failure is None and attempt.actions < 30


def test_success_needs_a_stop_and_on_the_goals_side_of_the_wall(world):
    behind, beside = (episode(world, (x, 3), 0, (5.4, 3)) for x in (4.7, 5.9))
    assert "on foot" in world.walk(behind, lambda seen: STOP).failure
    assert world.walk(beside, lambda seen: STOP).success == 100
    spinning = world.walk(beside, lambda seen: LEFT)
    assert (spinning.failure, spinning.actions, spinning.spl) == ("ran out of actions", 150, 0)
    with pytest.raises(InputError, match="answered 'jump'"):
        world.walk(beside, lambda seen: "jump")


def test_depth_in_metres_is_refused_unless_it_is_declared():
    seen = {"gps": [0, 0], "compass": [0], POINT_GOAL: [4, 0], "depth": np.full((12, 16), 5.0)}
    seen["depth"][0, 0] = math.nan
    with pytest.raises(InputError, match="depth_range_m=None"):
        LocalNavigator().act(seen)
    assert LocalNavigator(depth_range_m=None).act(seen) == {"action": FORWARD}
    wall_ahead = seen | {"depth": np.full((12, 16), 0.3)}
    assert LocalNavigator(depth_range_m=None).act(wall_ahead)["action"] in (LEFT, RIGHT)
    with pytest.raises(InputError, match=r"needs observations\['gps'\]"):
        LocalNavigator().act({"depth": seen["depth"]})


def test_a_vlm_sees_the_leg_so_far_and_its_answers_become_actions(monkeypatch):
    answers = ["Forward.", "The sofa is not left, so: right", "<think>stop?</think>forward", "<think>stop"]
    replies = iter([*answers, "STOP", "left", 500])
    with serving(monkeypatch) as server:
        server.script = lambda request: next(replies)
        with closing(VlmPolicy("m", base_url=server.flags[1], retries=0, frames=3)) as policy:

            def act(shade):
                rgb = np.full((8, 8, 3), shade, np.uint8)
                return policy.act({"rgb": rgb, "instruction": {"text": "Walk to the {sofa}."}})["action"]

            assert [act(50 * frame) for frame in range(5)] == [FORWARD, RIGHT, FORWARD, LEFT, STOP]
            policy.reset()
            act(0)
            with pytest.raises(InputError, match="got no answer"):
                act(0)
    assert policy.unread == 1
    present = [parts(request, "image_url")[-1] for request in server.requests]
    fifth, afresh = server.requests[4:6]
    assert parts(fifth, "image_url") == present[0:5:2] and len(parts(afresh, "image_url")) == 1
    assert "Walk to the {sofa}." in words(fifth) and "forward, right, forward, left." in words(fifth)
