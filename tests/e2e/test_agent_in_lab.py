"""The guided agent in a real habitat-lab environment, with ``navmind serve`` in another process.

NAVMIND_SERVER_PYTHON names the Python that runs the server, where this one lacks the serve extra.
"""

import os
import re
import runpy
import subprocess
import sys

import pytest

from navmind import GuidedAgent, LocalNavigator
from navmind.core.extras import has_extra
from navmind.core.geometry import left_turn_deg
from navmind.generation.export.pointnav import write_pointnav
from navmind.vln.observations import FORWARD, LEFT, POINT_GOAL, RIGHT, habitat_pose, odometry, point_goal
from tests.support.paths import ROOT

pytest.importorskip("habitat_sim")
habitat = pytest.importorskip("habitat")
EXAMPLE = runpy.run_path(str(ROOT / "examples" / "habitat_lab.py"))


@pytest.fixture(scope="module")
def episodes(dataset):
    return [episode for episode in dataset.episodes("test_unseen") if episode.difficulty == "long"][:3]


@pytest.fixture(scope="module")
def env(dataset, episodes, tmp_path_factory):
    from habitat.config.default_structured_configs import PointGoalWithGPSCompassSensorConfig

    write_pointnav(dataset, episodes, [], path := tmp_path_factory.mktemp("lab") / "episodes.json.gz")
    config = EXAMPLE["lab_config"](path, -1)
    with habitat.config.read_write(config):  # to check ours against; the agent must not pass it on
        config.habitat.task.lab_sensors["goal"] = PointGoalWithGPSCompassSensorConfig()
    with habitat.Env(config) as env:
        yield env


@pytest.fixture
def server(monkeypatch):
    python = os.environ.get("NAVMIND_SERVER_PYTHON")
    if not (python or has_extra("serve")):
        pytest.skip("needs the serve extra, or NAVMIND_SERVER_PYTHON")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    command = [
        python or sys.executable,
        "-E",
        "-m",
        "navmind",
        "serve",
        "--planner",
        "world2mind",
        "--port",
        "0",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.:]*\d", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_our_sensors_and_poses_are_labs(env, episodes):
    env.reset()
    episode = env.current_episode
    start = habitat_pose(episode.start_position, episode.start_rotation)
    (ours,) = [one.start_pose for one in episodes if one.episode_id == episode.episode_id]
    assert (*start.point, start.yaw) == pytest.approx((*ours.point, ours.yaw), abs=1e-3)
    agent = GuidedAgent(LocalNavigator(), env=env)
    for action in [LEFT, FORWARD, FORWARD, RIGHT, RIGHT, RIGHT, FORWARD, FORWARD]:
        seen = env.step(action)
        pose, by_sensors = agent._pose({}), agent._pose(seen)
        assert by_sensors.point == pytest.approx(pose.point, abs=1e-3)
        assert left_turn_deg(by_sensors.yaw, pose.yaw) == pytest.approx(0, abs=0.01)
        readings = odometry(start, pose) | {POINT_GOAL: point_goal(pose, episode.goals[0].position[::2])}
        for name, reading in readings.items():
            assert reading == pytest.approx(seen[name], abs=1e-3)


def test_it_walks_long_routes_by_a_servers_plans(env, dataset, server):
    results = list(EXAMPLE["run"](env, dataset.root / "tours", server, 3))
    assert [result["success"] for result in results] == [1] * 3
    assert min(result["spl"] for result in results) > 0.6 and max(result["legs"] for result in results) > 2
