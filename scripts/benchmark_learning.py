"""Does a small Qwen3-VL, trained from random weights, answer new questions about houses that it has toured?

It trains both stages and the controls, and prints a table. A rerun with the same --out skips finished work.
"""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
from tabulate import tabulate

from navmind.cli.main import main as run_command
from navmind.core.files import read_json
from navmind.evaluation.results import Metrics, metric_cell
from navmind.formats.dataset import Dataset, by_tour
from navmind.recordings.video import write_video

CONFIGS = Path(__file__).parents[1] / "configs" / "tiny"
HOUSES = "--houses 6 --unseen-share 0.5 --rooms 6 9 --simulator embedded"
EPISODES = "--total-train 4500 --total-val 450 --total-test-seen 900 --total-test-unseen 150"
LEAST = {"sr_t": 60, "sr_strict": 40}


def navmind(*words: object, **settings: object) -> None:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    if status := run_command([*map(str, words), *flags]):
        sys.exit(status)


def train_all(data: Path, out: Path) -> None:
    first, second = CONFIGS / "stage1.yaml", CONFIGS / "stage2.yaml"
    navmind("pipeline", data=data, out=out, stage1=first, stage2=second)
    # One step too small to change a float32 weight gives the first weights a run's prompt and limits.
    navmind(
        "train",
        data=data,
        out=out / "untrained",
        model="tiny",
        steps=1,
        learning_rate=1e-30,
        validation_steps=0,
    )


def other_videos(data: Path, out: Path) -> None:
    """Two copies of the dataset with the same questions: one with black frames, one with other walks."""
    dataset = Dataset(data)
    seen = {tour_id: episodes[0].scene_id for tour_id, episodes in by_tour(dataset.episodes("train")).items()}
    scenes = [dataset.houses / scene_id for scene_id in seen.values()]
    navmind("generate", "--scenes", *scenes, out=out / "walks", seed=1, episodes=1, simulator="embedded")
    blank, fresh = (
        Dataset(
            shutil.copytree(data, out / name, dirs_exist_ok=True, ignore=shutil.ignore_patterns("scenes"))
        )
        for name in ("blank", "fresh")
    )
    camera = dataset.manifest.camera
    black = np.zeros((camera.height, camera.width, 3), np.uint8)
    for tour_id in seen:
        frames = [black] * len(dataset.tour(tour_id).poses())
        write_video(blank.tour(tour_id).video, frames, dataset.manifest.fps, camera.width, camera.height)
        for name in ("video.mp4", "poses.csv"):
            shutil.copy(Dataset(out / "walks").tour(tour_id).folder / name, fresh.tour(tour_id).folder)


def score(folder: Path, data: Path, split: str, *planner: object) -> Metrics:
    navmind("predict", *planner, data=data, split=split, out=folder / "predictions.jsonl")
    navmind("evaluate", data=data, split=split, predictions=folder / "predictions.jsonl", out=folder)
    return read_json(folder / "metrics.json", Metrics)


def row(name: str, metrics: Metrics) -> list[str]:
    cells = [("overall", "sr_t"), *((stratum, "sr_strict") for stratum in ("overall", "medium", "long"))]
    return [
        name,
        str(metrics.overall["n"]),
        *(str(metric_cell(key, metrics.strata[s][key], metrics.intervals[s][key])) for s, key in cells),
        *(str(metric_cell(key, metrics.overall[key])) for key in ("landmark_f1", "parse_rate")),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="The folder for the data, runs and reports.")
    out = parser.parse_args().out
    data, results = out / "data", out / "results"
    navmind("generate", *HOUSES.split(), *EPISODES.split(), out=data)
    train_all(data, out)
    other_videos(data, out)

    final = ("--model", out / "stage2")
    runs = {
        "straight": (data, "test_seen", "--planner", "straight"),
        "untrained": (data, "test_seen", "--model", out / "untrained"),
        "stage 1": (data, "test_seen", "--model", out / "stage1"),
        "stage 2": (data, "test_seen", *final),
        "stage 2, GT-map": (data, "test_seen", *final, "--gt-map"),
        "stage 2, blanked frames": (out / "blank", "test_seen", *final),
        "stage 2, a fresh tour": (out / "fresh", "test_seen", *final),
        "stage 2, unseen houses": (data, "test_unseen", *final),
    }
    folders = {name: results / "-".join(name.lower().replace(",", "").split()) for name in runs}
    metrics = {name: score(folders[name], *run) for name, run in runs.items()}
    heads = ["", "n", "sr_t", "sr_strict", "medium", "long", "landmark_f1", "parse_rate"]
    print("\n" + tabulate([row(*item) for item in metrics.items()], heads, "github", disable_numparse=True))
    ours, straight = metrics["stage 2"].strata, metrics["straight"].strata
    checks = {f"{key} ≥ {least}": ours["overall"][key] >= least for key, least in LEAST.items()}
    for stratum in ("medium", "long"):
        checks[f"above straight on {stratum} routes"] = (
            ours[stratum]["sr_strict"] > straight[stratum]["sr_strict"]
        )
    for check, met in checks.items():
        print("met   " if met else "MISSED", check)
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
