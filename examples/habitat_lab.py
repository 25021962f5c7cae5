"""The guided agent in a habitat-lab environment, with its planner on a server in another environment.

    navmind serve --planner world2mind                                         # wherever the planner lives
    navmind export --data DATA --split test_unseen --format pointnav --out OUT
    python examples/habitat_lab.py OUT/test_unseen.json.gz DATA/tours --limit 10    # beside habitat-lab

The dataset is one made with --save-depth. Lab moves the agent, renders its depth and scores it. Its sensor
for the true goal is taken out, so the agent has only the query's words.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean

import habitat
from habitat.config.default_structured_configs import CompassSensorConfig, GPSSensorConfig

import navmind


def lab_config(episodes: Path, gpu: int):
    config = habitat.get_config("benchmark/nav/pointnav/pointnav_hm3d.yaml")
    with habitat.config.read_write(config):
        task, simulator = config.habitat.task, config.habitat.simulator
        config.habitat.dataset.data_path = str(episodes)
        task.lab_sensors = {"gps": GPSSensorConfig(), "compass": CompassSensorConfig()}
        task.measurements.success.success_distance = 1.0
        simulator.turn_angle, simulator.habitat_sim_v0.gpu_device_id = 30, gpu
        sensors = simulator.agents.main_agent.sim_sensors
        sensors.depth_sensor.width, sensors.depth_sensor.height = 128, 96
        del sensors["rgb_sensor"]
    return config


def run(env: habitat.Env, tours: Path, server: str, limit: int) -> Iterator[dict]:
    """Lab's metrics for each episode."""
    planner = navmind.connect(server)
    place_of = cache(lambda tour: planner.watch(tours / tour / "video.mp4", tours / tour / "poses.csv"))
    agent = navmind.GuidedAgent(navmind.LocalNavigator(camera_height_m=1.25), env=env)  # lab's default height
    for _ in env.episodes[:limit]:
        observations = env.reset()
        episode, actions = env.current_episode, 0
        agent.reset(episode.info["query"], guide=place_of(episode.info["tour_id"]))
        while not env.episode_over:
            observations = env.step(agent.act(observations))
            actions += 1
        yield env.get_metrics() | {"episode": episode.episode_id, "actions": actions, "legs": agent.leg + 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("episodes", type=Path, help="the file that 'navmind export' wrote")
    parser.add_argument("tours", type=Path, help="the dataset's tours folder")
    parser.add_argument("--server", default="http://127.0.0.1:8765")
    parser.add_argument("--limit", type=int, default=10)
    parser.add_argument("--gpu", type=int, default=-1, help="by default it renders on the CPU")
    args = parser.parse_args()

    results = []
    with habitat.Env(lab_config(args.episodes, args.gpu)) as env:
        for result in run(env, args.tours, args.server, args.limit):
            print(
                "{episode}: success {success:g}, SPL {spl:.2f}, {actions} actions".format(**result),
                flush=True,
            )
            results.append(result)
    means = {key: fmean(result[key] for result in results) for key in ("success", "spl", "actions")}
    print(
        f"{len(results)} episodes: "
        + "success {success:.1%}, SPL {spl:.1%}, {actions:.0f} actions".format(**means)
    )


if __name__ == "__main__":
    main()
