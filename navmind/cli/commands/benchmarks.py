"""The actions of ``navmind probe`` that run other people's benchmarks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from navmind.cli.command import Command, command_settings
from navmind.cli.endings import exit_if_unasked, note_cut_off

if TYPE_CHECKING:
    from navmind.probes.benchmarks.config import BenchmarkConfig
    from navmind.probes.benchmarks.questions import Benchmark


def _run(benchmark: Benchmark, config: BenchmarkConfig) -> None:
    from navmind.probes.benchmarks.running import run_benchmark

    results, responses = run_benchmark(benchmark, config)
    print(f"{results.table()}\n\nAnswers and scores: {config.out}")
    note_cut_off([response.cut_off for response in responses], "answers", "--max-tokens")
    exit_if_unasked([response.error for response in responses], "questions")


def vsibench_command(arguments: Sequence[str]) -> None:
    """Run VSI-Bench on your copy, with or without the World2Mind toolkit."""
    from navmind.probes.benchmarks.config import VsiBenchConfig

    config = command_settings(VsiBenchConfig, vsibench_command, arguments, under="probe")
    from navmind.probes.benchmarks.vsibench import load_vsibench

    _run(load_vsibench(config.data, config.questions), config)


def mindcube_command(arguments: Sequence[str]) -> None:
    """Run MindCube on your copy, with or without the World2Mind toolkit."""
    from navmind.probes.benchmarks.config import MindCubeConfig

    config = command_settings(MindCubeConfig, mindcube_command, arguments, under="probe")
    from navmind.probes.benchmarks.mindcube import load_mindcube

    _run(load_mindcube(config.data, config.questions), config)


ACTIONS: list[Command] = [vsibench_command, mindcube_command]
