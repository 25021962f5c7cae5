"""Can the tiny model learn a few tours by heart, through real generation, parsing and walking?

This checks the pipeline from end to end. It measures memory, not navigation.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from navmind.cli.main import main as navmind
from navmind.core.files import read_json
from navmind.evaluation.results import Metrics

LEAST_SR_STRICT = 90


def timed(arguments: Sequence[object]) -> float:
    """Run a navmind command, and give its wall time in seconds."""
    start = time.perf_counter()
    if status := navmind([str(argument) for argument in arguments]):
        sys.exit(status)
    return time.perf_counter() - start


def benchmark(out: Path, seed: int) -> int:
    data, run, predictions, results = (out / name for name in ("data", "run", "train.jsonl", "results"))
    split = ["--data", data, "--split", "train"]
    commands = {
        # One house of the four is set aside as unseen, which leaves three training tours.
        "generate": [
            "--out",
            data,
            "--houses",
            4,
            "--episodes",
            40,
            "--simulator",
            "embedded",
            "--seed",
            seed,
        ],
        "train": ["--data", data, "--out", run, "--model", "tiny", "--seed", seed],
        "predict": [*split, "--model", run, "--out", predictions],
        "evaluate": [*split, "--predictions", predictions, "--out", results],
    }
    seconds = {name: timed([name, *arguments]) for name, arguments in commands.items()}
    print("\n" + tabulate([*seconds.items(), ("all", sum(seconds.values()))], ["", "wall s"], floatfmt=".0f"))

    metrics = read_json(results / "metrics.json", Metrics)
    sr_strict = metrics.overall["sr_strict"] or 0
    print(f"\n{metrics.source}")
    print(f"sr_strict on its own training episodes: {sr_strict:.1f}, of at least {LEAST_SR_STRICT} required")
    return int(sr_strict < LEAST_SR_STRICT)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="Keep the files here. A rerun then skips finished work.")
    parser.add_argument("--seed", type=int, default=0, help="Decides the houses and the weights.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        return benchmark(arguments.out or Path(scratch), arguments.seed)


if __name__ == "__main__":
    sys.exit(main())
