"""Walk the same plans in habitat-lab's PointNav task and in NavMind, and compare their SPL.

Usage: python scripts/check_habitat_lab.py DATA [--split S] [--limit N] [--simulator S] [--scenes PATH...]

The plans are the reference chains, every second one with its waypoints off by σ = 0.3 m. Habitat's own
follower steers, and lab moves the agent and measures the distances, the success and the SPL. With a success
distance of 1 m, lab's goal rule is the strict rule's "1 m on foot from a standing place". PointNav knows no
legs and no boxes, so where lab's own distances break those parts of the rule, STOP is never called.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from navmind.core.geometry import Box, Point, waypoint
from navmind.core.records import Episode, Plan
from navmind.core.seeds import stream
from navmind.evaluation.selection import sample, split_episodes
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.text_forms import plan_text
from navmind.generation.export.pointnav import write_pointnav
from navmind.navigation.metrics import score_plan
from navmind.sim.backends import open_navigator

NOISE_M = 0.3


class Pair(NamedTuple):
    ours: float
    labs: float


def shaken(episode: Episode, noise_m: float) -> Plan:
    rng = stream("shaken plan", episode.episode_id)
    steps = [
        step.model_copy(update={"bbox": Box(*(step.bbox + rng.normal(0, noise_m, 2).repeat(2))).rounded(2)})
        for step in episode.plan.steps
    ]
    return episode.plan.model_copy(update={"steps": steps})


def lab_config(dataset: Dataset, exported: Path):
    import habitat

    config = habitat.get_config(
        "benchmark/nav/pointnav/pointnav_hm3d.yaml",
        [
            f"habitat.dataset.data_path='{exported}'",
            "habitat.environment.max_episode_steps=0",
            "habitat.simulator.habitat_sim_v0.gpu_device_id=-1",
            f"habitat.simulator.forward_step_size={dataset.manifest.agent.step_m}",
            f"habitat.simulator.turn_angle={dataset.manifest.agent.turn_deg:.0f}",
            "habitat.task.measurements.success.success_distance=1.0",
        ],
    )
    with habitat.config.read_write(config):
        config.habitat.simulator.agents.main_agent.sim_sensors = {}  # the follower looks at nothing
    return config


def lab_spl(env, targets: Sequence[Point | None], goal: Box) -> float:
    from habitat_sim.errors import GreedyFollowerError

    sim = env.sim
    follower = sim.make_greedy_follower(0, stop_key=None, forward_key=1, left_key=2, right_key=3)
    previous = sim.get_agent_state().position
    island = sim.pathfinder.get_island(previous)
    previous = np.array(sim.pathfinder.snap_point(previous, island))
    for target in targets:
        if target is None:
            return 0.0
        point = np.array(sim.pathfinder.snap_point(np.float32([target[0], previous[1], target[1]]), island))
        if sim.geodesic_distance(previous, point) > min(6, 1.5 * math.dist(previous, point) + 0.5):
            return 0.0
        try:
            actions = follower.find_path(point)
        except GreedyFollowerError:
            return 0.0
        for action in actions[:-1]:
            env.step(action)
        previous = point
    if goal.distance(tuple(sim.get_agent_state().position[::2])) <= 1:
        env.step("stop")
    return 100 * env.get_metrics()["spl"]


def check(dataset: Dataset, episodes: Sequence[Episode], simulator, scans: Sequence[Path] = ()) -> list[Pair]:
    """For each episode, our ``spl_strict`` and lab's SPL."""
    ours = {}
    for tour_id, group in by_tour(episodes).items():
        navigator = open_navigator(simulator, dataset, dataset.tour(tour_id), group[0].scene_id)
        for index, episode in enumerate(group):
            plan = shaken(episode, NOISE_M * (index % 2))
            targets = [navigator.snap(waypoint(step.bbox, step.rel)) for step in plan.steps]
            result = score_plan(plan_text(plan, "json"), episode, navigator)
            ours[episode.episode_id] = result.spl_strict, targets, episode.plan.goal.bbox

    import habitat

    pairs = []
    # Each scene gets a task of its own: with no sensors, Habitat crashes when lab changes the scene.
    for scene_id in sorted({episode.scene_id for episode in episodes}):
        group = [episode for episode in episodes if episode.scene_id == scene_id]
        with tempfile.TemporaryDirectory() as folder:
            exported = Path(folder) / "episodes.json.gz"
            write_pointnav(dataset, group, scans, exported)
            with habitat.Env(lab_config(dataset, exported)) as env:
                for _ in group:
                    env.reset()
                    spl, targets, goal = ours.pop(env.current_episode.episode_id)
                    pairs.append(Pair(spl, lab_spl(env, targets, goal)))
    return pairs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test_unseen")
    parser.add_argument("--limit", type=int, default=120)
    parser.add_argument("--simulator", choices=["embedded", "habitat"], help="by default the dataset's own")
    parser.add_argument(
        "--scenes", type=Path, nargs="+", default=[], help="the scans, if it was made from any"
    )
    args = parser.parse_args()
    os.environ.setdefault("HABITAT_SIM_LOG", "quiet")
    os.environ.setdefault("MAGNUM_LOG", "quiet")

    dataset = Dataset(args.data)
    simulator = args.simulator or dataset.manifest.simulator
    episodes = sample(split_episodes(dataset, args.split), args.limit)
    pairs = check(dataset, episodes, simulator, args.scenes)
    ours, labs = map(fmean, zip(*pairs))
    both = [abs(pair.ours - pair.labs) for pair in pairs if all(pair)]
    print(f"{len(pairs)} episodes ({dataset.manifest.scene_summary}), ours walked in {simulator}")
    print(f"SPL: ours {ours:.2f}, habitat-lab's {labs:.2f}")
    print(f"Both succeed in {len(both)} and both fail in {sum(not any(pair) for pair in pairs)}")
    print(f"Where both succeed, they differ by a median of {np.median(both):.2f} and at most {max(both):.2f}")
    met = abs(ours - labs) <= 1
    print("met   " if met else "MISSED", "within one point")
    return not met


if __name__ == "__main__":
    sys.exit(main())
