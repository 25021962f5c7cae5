"""Packs against plain samples, side by side. Other flags go to both runs of 'navmind train'.

speed:  episodes a second and peak memory, at up to 32 episodes in each optimiser step.
target: the time until validation sr_t reaches a target, when both runs are planned for the same epochs.

Each run is a process of its own. Its time leaves out loading, caching and validation, and both runs read the
vision tower's output from the cache, so the gain is that of packing alone.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tabulate import tabulate

QUESTIONS = 32
LEAST_SPEED_UP = 5

Log = list[dict[str, float]]


def train(flags: list[str], enough: Callable[[Log], bool] = lambda _: False, **settings: float) -> Log:
    flags = [*flags, *(f"--{name.replace('_', '-')}={value}" for name, value in settings.items())]
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "log.jsonl")

        def lines() -> Log:
            return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []

        with subprocess.Popen([sys.executable, "-m", "navmind", "train", f"--out={scratch}", *flags]) as run:
            while run.poll() is None and not enough(lines()):
                time.sleep(1)
            if run.returncode:
                sys.exit(run.returncode)
            run.kill()
        return lines()


def episodes(lines: Log) -> int:
    starts = [0, *(line["seconds"] for line in lines)]
    return sum(round(line["episodes_per_s"] * (line["seconds"] - at)) for line, at in zip(lines, starts))


def speed(options: argparse.Namespace, flags: list[str]) -> int:
    rows = []
    for name, questions in (("plain", 1), ("packed", QUESTIONS)):
        shape = {"questions_per_pack": questions, "packs_per_step": QUESTIONS // questions}
        lines = train(flags, steps=options.steps, validation_steps=0, **shape)
        rate, tokens = (median(line[key] for line in lines) for key in ("episodes_per_s", "tokens_per_s"))
        rows.append(
            (name, episodes(lines) / options.steps, rate, round(tokens / rate), lines[-1]["peak_memory_mb"])
        )
    ratio = rows[1][2] / rows[0][2]
    print(
        tabulate(rows, ["", "episodes a step", "episodes/s", "tokens an episode", "peak MB"], floatfmt=".2f")
    )
    print(f"Packs give {ratio:.1f}× the episodes a second (target {LEAST_SPEED_UP}×).")
    return ratio < LEAST_SPEED_UP


def target(options: argparse.Namespace, flags: list[str]) -> int:
    def reached(lines: Log) -> Log:
        return [line for line in lines if line.get("val_sr_t", -1) >= options.sr_t]

    rows = []
    for name, questions, packs in (("packed", QUESTIONS, 1), ("plain", 1, options.plain_batch)):
        batch = questions * packs
        shape = {"questions_per_pack": questions, "packs_per_step": packs, "epochs": options.epochs}
        every = max(options.validate_every // batch, 1)
        lines = train(flags, lambda lines: bool(reached(lines)), validation_steps=every, **shape)
        line = (reached(lines) or lines[-1:])[0]
        rows.append(
            (
                name,
                batch,
                line["step"],
                episodes(lines[: lines.index(line) + 1]),
                line["seconds"],
                line["val_sr_t"],
            )
        )
    print(tabulate(rows, ["", "episodes a step", "steps", "episodes", "seconds", "sr_t"], floatfmt=".0f"))
    both = all(row[-1] >= options.sr_t for row in rows)
    print(
        f"Packs are {rows[1][4] / rows[0][4]:.1f}× as quick." if both else "A run ended short of the target."
    )
    return not both


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("part", choices=["speed", "target"])
    parser.add_argument("--steps", type=int, default=12, help="speed: the steps that each run takes")
    parser.add_argument("--sr-t", type=float, default=60, help="target: the validation sr_t to reach")
    parser.add_argument("--epochs", type=float, default=4, help="target: the length of the schedule")
    parser.add_argument("--plain-batch", type=int, default=8, help="target: plain samples in a step")
    parser.add_argument(
        "--validate-every", type=int, default=960, help="target: episodes between validations"
    )
    options, flags = parser.parse_known_args()
    return {"speed": speed, "target": target}[options.part](options, flags)


if __name__ == "__main__":
    sys.exit(main())
