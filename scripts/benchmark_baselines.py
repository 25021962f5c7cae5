"""Make the open benchmark, score the baselines and our planners on it, and print their table.

Usage: python scripts/benchmark_baselines.py OUT [--rows NAME...] [--models RUN...] [--data DATA]

A rerun with the same OUT skips finished work. The rows from pixels need the world2mind extra, and most of the
time. Each of --models is a trained run that maps from video.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from benchmark_learning import navmind, score
from tabulate import tabulate

from navmind.core.files import read_json
from navmind.evaluation.results import Metrics, metric_cell
from navmind.generation.statistics import Statistics
from navmind.planners.table import BASELINES

PIXELS = "--depth-from head --masks-from head"
ROWS = {
    **{name: f"--planner {name}" for name in BASELINES},
    "map-search": "--planner map-search --gt-map",
    "world2mind": "--planner world2mind --depth-from recorded --masks-from recorded",
    "world2mind-pixels": f"--planner world2mind {PIXELS}",
    "map-search-pixels": f"--planner map-search --map-from world2mind {PIXELS}",
}
COLUMNS = {
    "sr_t": ("overall", "sr_t"),
    "sr_strict": ("overall", "sr_strict"),
    "spl_strict": ("overall", "spl_strict"),
    "sr_strict, long": ("long", "sr_strict"),
    "spl_strict, long": ("long", "spl_strict"),
    "landmark_precision": ("overall", "landmark_precision"),
    "landmark_f1": ("overall", "landmark_f1"),
}


def table(scores: dict[str, Metrics]) -> str:
    rows = [
        [
            name,
            *(
                str(metric_cell(key, one.strata[s][key], one.intervals[s][key]))
                for s, key in COLUMNS.values()
            ),
        ]
        for name, one in scores.items()
    ]
    return tabulate(rows, ["planner", *COLUMNS], "github", disable_numparse=True)


def targets(statistics: Statistics, scores: dict[str, Metrics]) -> dict[str, bool]:
    """What makes a dataset a sound benchmark, as far as the rows show it."""
    found = {
        "at least 500 episodes": statistics.total >= 500,
        "at most 5% dropped in each stratum": all(r.dropped_percent <= 5 for r in statistics.routes.values()),
    }
    if reference := scores.get("reference"):
        found["reference sr_strict >= 99"] = reference.overall["sr_strict"] >= 99
        found["reference spl >= 88"] = reference.overall["spl"] >= 88
        found["reference landmark_f1 = 100"] = reference.overall["landmark_f1"] == 100
    if straight := scores.get("straight"):
        found["straight sr_strict <= 15 on long routes"] = straight.long["sr_strict"] <= 15
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--models", nargs="+", type=Path, default=[])
    parser.add_argument(
        "--data", type=Path, help="A dataset whose test_unseen to use, in the benchmark's place."
    )
    args = parser.parse_args()

    data = args.data or args.out / "data"
    if not args.data:
        navmind("generate", "--save-depth", benchmark="open-v1", out=data)
    planners = {name: ROWS[name].split() for name in args.rows}
    planners |= {run.name: ["--model", run] for run in args.models}
    scores = {name: score(args.out / name, data, "test_unseen", *flags) for name, flags in planners.items()}
    baseline = "track" if "track" in scores else next(iter(scores))
    folders = [args.out / name for name in scores]
    navmind("compare", *folders, "--names", *scores, baseline=baseline, out=args.out / "tables")

    print(f"\n{scores[baseline].setting}\n\n{table(scores)}\n")
    met = targets(read_json(data / "stats.json", Statistics), scores)
    for target, is_met in met.items():
        print("met   " if is_met else "MISSED", target)
    return not all(met.values())


if __name__ == "__main__":
    sys.exit(main())
