"""Does a small Qwen3-VL, trained from scratch, plan on the maps of houses that it has never seen?

For each setting it generates houses, trains stage 1, and continues that for equally many steps in three ways.
Then it plans on maps built from video of further houses. A rerun with the same --out skips finished work.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from benchmark_learning import navmind, score
from tabulate import tabulate

from navmind.core.files import read_json, read_jsonl, write_json
from navmind.core.seeds import stream
from navmind.evaluation.results import Metrics, metric_cell
from navmind.evaluation.statistics import paired_difference
from navmind.navigation.metrics import EpisodeResult
from navmind.training.run_folder import LOG_FILE
from navmind.training.subset import Subset

CONFIGS = Path(__file__).parents[1] / "configs" / "tiny-planner"
HOUSES = "--houses 750 --unseen-share 0.04 --test-share 0 --episodes 200 --seed 61 --no-video"
FILMED = "--houses 30 --unseen-share 1 --episodes 200 --seed 62 --map rooms --queries landmarks"
SETTINGS = ("rooms-landmarks", "paper-landmarks", "rooms-all")
"""A map, and the queries."""
RUNS = {"stage1": "stage 1", "random": "SFT, random subset", "stage2": "SFT, CogRS", "rl": "RL"}
SPLIT, MOST_HOURS = "test_unseen", 3
LEAST, LEAST_LONG, LEAST_FROM_VIDEO, LEAST_FAILURES_REMOVED = 75, 60, 50, 0.25


def train_all(out: Path) -> None:
    data, second = out / "data", CONFIGS / "stage2.yaml"
    kind, queries = out.name.split("-")
    navmind("generate", *HOUSES.split(), simulator="embedded", map=kind, queries=queries, out=data)
    navmind("pipeline", data=data, out=out, stage1=CONFIGS / "stage1.yaml", stage2=second)
    chosen = read_json(out / "cogrs.json", Subset)
    shuffled = stream("random subset").permutation([one.kept for one in chosen.episodes]).tolist()
    scores = [one.model_copy(update={"kept": kept}) for one, kept in zip(chosen.episodes, shuffled)]
    write_json(out / "random.json", chosen.model_copy(update={"episodes": scores, "scored_by": None}))
    continued = {"data": data, "model": out / "stage1"}
    navmind("train", config=second, out=out / "random", subset=out / "random.json", **continued)
    navmind("rl", config=CONFIGS / "rl.yaml", out=out / "rl", **continued)


def compare(data: Path, runs: list[Path], results: Path, *given: str) -> dict[str, Metrics]:
    """Score the runs and the yardsticks, and print them with their paired differences."""
    planners = {run.name: ("--model", run, *given) for run in runs}
    planners |= {"map-search": ("--planner", "map-search", *given), "straight": ("--planner", "straight")}
    metrics = {name: score(results / name, data, SPLIT, *flags) for name, flags in planners.items()}
    episodes = {name: read_jsonl(results / name / "episodes.jsonl", EpisodeResult) for name in planners}

    def gap(name: str, other: str) -> str:
        if other == name or other not in episodes:
            return ""
        found = paired_difference(episodes[name], episodes[other], "sr_strict")
        return str(metric_cell("sr_strict", found.mean, found.interval, "+"))

    cells = (("overall", "sr_t"), ("overall", "sr_strict"), ("long", "sr_strict"), ("overall", "spl_strict"))
    rows = [
        [
            RUNS.get(name, name),
            *(str(metric_cell(key, one.strata[s][key], one.intervals[s][key])) for s, key in cells),
            gap(name, "stage1"),
            gap(name, "random"),
        ]
        for name, one in metrics.items()
    ]
    heads = ["", "sr_t", "sr_strict", "long", "spl_strict", "less stage 1", "less the random subset"]
    print(f"\n{results}: {len(episodes['stage1'])} episodes")
    print(tabulate(rows, heads, "github", disable_numparse=True), flush=True)
    return metrics


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="The folder for the data, runs and reports.")
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    options, checks = parser.parse_args(), {}
    for out in (options.out / setting for setting in options.settings):
        train_all(out)
        given = compare(out / "data", [out / name for name in RUNS], out / "results", "--gt-map")
        if out.name != SETTINGS[0]:
            continue
        runs = [out / "stage1", out / "rl"]
        navmind("generate", *FILMED.split(), simulator="embedded", out=out / "filmed")
        compare(out / "filmed", runs, out / "filmed-given", "--gt-map")
        filmed = compare(out / "filmed", runs, out / "from-video", "--map-from", "world2mind")
        first, after_rl = (given[name].overall["sr_strict"] for name in ("stage1", "rl"))
        seconds = json.loads((out / "stage1" / LOG_FILE).read_text().splitlines()[-1])["seconds"]
        checks = {
            f"trained within {MOST_HOURS} hours": seconds <= 3600 * MOST_HOURS,
            f"sr_strict ≥ {LEAST}": first >= LEAST,
            f"≥ {LEAST_LONG} on long routes": given["stage1"].strata["long"]["sr_strict"] >= LEAST_LONG,
            f"RL removes {LEAST_FAILURES_REMOVED:.0%} of the failures": (
                after_rl - first >= LEAST_FAILURES_REMOVED * (100 - first)
            ),
            f"≥ {LEAST_FROM_VIDEO} from video": filmed["stage1"].overall["sr_strict"] >= LEAST_FROM_VIDEO,
        }
    if not checks:
        print(f"Nothing was checked: only {SETTINGS[0]} has targets.")
    for check, met in checks.items():
        print("met   " if met else "MISSED", check)
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
