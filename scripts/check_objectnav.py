"""Give habitat-lab's agent the actions of a `navmind objectnav evaluate` run, and compare the scores.

Usage: python scripts/check_objectnav.py EPISODES RESULTS [--scenes-dir FOLDER]

habitat-lab runs its own objectnav_hm3d.yaml, less the cameras. It bakes the navmesh, moves the agent and
takes every measure, and is given nothing of ours but the episodes and the actions.
"""

from __future__ import annotations

import argparse
import copy
import os
import sys
from pathlib import Path
from statistics import fmean

from navmind.core.files import read_jsonl
from navmind.evaluation.objectnav.evaluate import WALKS_FILE
from navmind.evaluation.objectnav.results import MEASURES, WalkResult
from navmind.formats.objectnav import episode_id

TOLERANCE = 0.01  # of 100


def lab_config(episodes: Path, scenes_dir: Path):
    import habitat

    config = habitat.get_config(
        "benchmark/nav/objectnav/objectnav_hm3d.yaml",
        [
            f"habitat.dataset.data_path='{episodes}'",
            f"habitat.dataset.scenes_dir='{scenes_dir}'",
            "habitat.simulator.habitat_sim_v0.gpu_device_id=-1",
        ],
    )
    with habitat.config.read_write(config):
        config.habitat.simulator.agents.main_agent.sim_sensors = {}
    return config


def replay(episodes: Path, results: Path, scenes_dir: Path = Path()) -> list[tuple[WalkResult, dict]]:
    """Each of our walks, with habitat-lab's measures of it."""
    import habitat

    ours = {walk.episode_id: walk for walk in read_jsonl(results / WALKS_FILE, WalkResult) if walk.actions}
    config = lab_config(episodes, scenes_dir)
    whole = habitat.make_dataset(config.habitat.dataset.type, config=config.habitat.dataset)
    pairs = []
    # Each scene gets a task of its own: with no sensors, Habitat crashes when lab changes the scene.
    for stage in whole.scene_ids:
        part = copy.copy(whole)
        in_scene = (episode for episode in whole.episodes if episode.scene_id == stage)
        part.episodes = [episode for episode in in_scene if episode_id(stage, episode.episode_id) in ours]
        if not part.episodes:
            continue
        with habitat.Env(config, part) as env:
            for _ in part.episodes:
                env.reset()
                walk = ours.pop(episode_id(stage, env.current_episode.episode_id))
                for action in walk.actions:
                    env.step(action)
                assert env.episode_over
                pairs.append((walk, env.get_metrics()))
    if ours:
        raise SystemExit(f"habitat-lab does not find {len(ours)} of the episodes, such as {next(iter(ours))}")
    return pairs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("episodes", type=Path, help="SPLIT.json.gz")
    parser.add_argument("results", type=Path, help="the folder that navmind objectnav evaluate wrote")
    parser.add_argument("--scenes-dir", type=Path, default=Path(), help="for relative paths of scenes")
    args = parser.parse_args()
    os.environ.setdefault("HABITAT_SIM_LOG", "quiet")
    os.environ.setdefault("MAGNUM_LOG", "quiet")

    pairs = replay(args.episodes, args.results, args.scenes_dir)
    failures = sum(not walk.success for walk, _ in pairs)
    detours = sum(0 < walk.spl < 70 for walk, _ in pairs)
    print(f"{len(pairs)} walks, of which {failures} fail and {detours} succeed with an SPL under 70")
    gaps = []
    for key in MEASURES:
        ours, labs = zip(*((getattr(walk, key), 100 * measures[key]) for walk, measures in pairs))
        its_gaps = [abs(one - other) for one, other in zip(ours, labs)]
        print(
            f"{key}: ours {fmean(ours):.3f}, habitat-lab's {fmean(labs):.3f}; the widest gap is "
            f"{max(its_gaps):.4f}, and {sum(not gap <= TOLERANCE for gap in its_gaps)} episodes differ"
        )
        gaps += its_gaps
    met = all(gap <= TOLERANCE for gap in gaps)
    print("met   " if met else "MISSED", f"every episode within {TOLERANCE}")
    return not met


if __name__ == "__main__":
    sys.exit(main())
