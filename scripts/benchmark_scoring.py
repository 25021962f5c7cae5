"""Time ``navmind evaluate`` on 2,650 episodes in 246 tours, the size of the paper's test set.

Usage: python scripts/benchmark_scoring.py DATA [--split S] [--scales 1 10] [--workers N] [--simulator S]

DATA's tours are repeated under new ids, without their videos and scenes. Every answer is a true map and a
reference chain with its own noise, so no cache helps, and nearly every plan is walked to its end. The time
is the whole command's, with its start, the statistics, the plot and the report.
"""

from __future__ import annotations

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TypeVar

import numpy as np

from navmind.core.files import read_json, write_jsonl
from navmind.core.geometry import Box
from navmind.core.records import Landmark, Split, Step
from navmind.core.seeds import stream
from navmind.evaluation.results import Metrics
from navmind.evaluation.selection import split_episodes
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.predictions import Prediction
from navmind.formats.text_forms import map_text, plan_text

EPISODES, TOURS = 2650, 246
NOISE_M = 0.15
TARGET_S = 60

Boxed = TypeVar("Boxed", Step, Landmark)


def shaken(things: list[Boxed], rng: np.random.Generator) -> list[Boxed]:
    boxes = [Box(*(thing.bbox + rng.normal(0, NOISE_M, 2).repeat(2))).rounded(2) for thing in things]
    return [thing.model_copy(update={"bbox": box}) for thing, box in zip(things, boxes)]


def enlarge(source: Dataset, split: Split, scale: float, large: Dataset, answers: Path) -> None:
    originals = list(by_tour(split_episodes(source, split)).values())
    rng = stream("scoring benchmark")
    episodes, predictions = [], []
    for number, indices in enumerate(np.array_split(range(round(EPISODES * scale)), round(TOURS * scale))):
        group, name = originals[number % len(originals)], f"copy-{number:05d}"
        tour = source.tour(group[0].tour_id)
        shutil.copytree(
            tour.folder,
            large.tour(name).folder,
            ignore=shutil.ignore_patterns("*.mp4", "depth", "labels"),
            copy_function=lambda file, link: Path(link).symlink_to(Path(file).resolve()),
        )
        truth = tour.map()
        written_map = map_text(truth.model_copy(update={"landmarks": shaken(truth.landmarks, rng)}), "json")
        for index, pick in zip(indices, np.resize(rng.permutation(len(group)), len(indices))):
            ids = {"episode_id": f"{name}-{index}", "scene_id": name, "tour_id": name}
            episode = group[pick].model_copy(update=ids)
            plan = episode.plan.model_copy(update={"steps": shaken(episode.plan.steps, rng)})
            episodes.append(episode)
            predictions.append(
                Prediction(
                    episode_id=episode.episode_id, plan_text=plan_text(plan, "json"), map_text=written_map
                )
            )
    shutil.copy(source.root / "manifest.json", large.root)
    write_jsonl(large.split_path(split), episodes)
    write_jsonl(answers, predictions)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(args: argparse.Namespace, scale: float, folder: Path) -> float:
    large, answers = Dataset(folder / "data"), folder / "predictions.jsonl"
    enlarge(Dataset(args.data), args.split, scale, large, answers)
    command = [sys.executable, "-m", "navmind", "evaluate", "--data", large.root, "--split", args.split]
    command += ["--predictions", answers, "--out", folder, "--workers", str(args.workers)]
    command += ["--simulator", args.simulator] if args.simulator else []
    start_s, start_cpu_s = time.perf_counter(), cpu_seconds()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall_s, cpu_s = time.perf_counter() - start_s, cpu_seconds() - start_cpu_s
    metrics = read_json(folder / "metrics.json", Metrics)
    count = metrics.overall["n"]
    print(
        f"{count} episodes in {metrics.scenes} tours, {metrics.simulator}, {args.workers} workers: "
        f"{wall_s:.1f} s, {cpu_s:.1f} CPU s, {1000 * cpu_s / count:.1f} CPU ms an episode "
        f"(sr_p {metrics.overall['sr_p']:.1f})",
        flush=True,
    )
    return wall_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test_unseen")
    parser.add_argument("--scales", type=float, nargs="+", default=[1], help="multiples of 2,650 episodes")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--simulator", choices=["embedded", "habitat"], help="by default the dataset's own")
    args = parser.parse_args()

    seconds = {}
    for scale in sorted(args.scales):
        with tempfile.TemporaryDirectory() as folder:
            seconds[scale] = measure(args, scale, Path(folder))
    targets = {}
    if 1 in seconds:
        targets[f"{EPISODES} episodes in {TARGET_S} s"] = seconds[1] <= TARGET_S
    least, most = min(seconds), max(seconds)
    if least < most:
        growth = seconds[most] / seconds[least]
        targets[f"linear: {most / least:g}× the episodes take {growth:.1f}× as long"] = (
            growth <= 1.1 * most / least
        )
    for target, met in targets.items():
        print("met   " if met else "MISSED", target)
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
