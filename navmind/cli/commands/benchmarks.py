"""The actions of ``navmind probe`` that run other people's benchmarks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from navmind.cli.settings import Command, parse_settings

if TYPE_CHECKING:
    from navmind.probes.benchmarks.results import Results


def _report(results: Results, out: Path) -> None:
    print(f"{results.table()}\n\nAnswers and scores: {out}")
    if results.incomplete:
        raise SystemExit(
            f"navmind: {results.errors} of {results.n} questions could not be asked, and count as wrong. "
            "answers.jsonl says why, and the same command tries them again."
        )


def vsibench_command(arguments: Sequence[str]) -> None:
    """Run VSI-Bench on your copy, with or without the World2Mind toolkit."""
    from navmind.probes.benchmarks.config import VsiBenchConfig

    config = parse_settings(VsiBenchConfig, "probe vsibench", vsibench_command.__doc__ or "", arguments)
    from navmind.probes.benchmarks.running import run_benchmark
    from navmind.probes.benchmarks.vsibench import load_vsibench

    _report(run_benchmark(load_vsibench(config.data, config.questions), config), config.out)


def mindcube_command(arguments: Sequence[str]) -> None:
    """Run MindCube on your copy, with or without the World2Mind toolkit."""
    from navmind.probes.benchmarks.config import MindCubeConfig

    config = parse_settings(MindCubeConfig, "probe mindcube", mindcube_command.__doc__ or "", arguments)
    from navmind.probes.benchmarks.mindcube import load_mindcube
    from navmind.probes.benchmarks.running import run_benchmark

    _report(run_benchmark(load_mindcube(config.data, config.questions), config), config.out)


ACTIONS: list[Command] = [vsibench_command, mindcube_command]
