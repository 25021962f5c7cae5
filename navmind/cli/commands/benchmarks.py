"""The actions of ``navmind probe`` that run other people's benchmarks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from navmind.cli.command import Command, command_settings
from navmind.cli.endings import exit_if_unasked, note_cut_off

if TYPE_CHECKING:
    from navmind.benchmarks.spatial_qa.config import BenchmarkConfig
    from navmind.benchmarks.spatial_qa.questions import Benchmark


def _run(benchmark: Benchmark, config: BenchmarkConfig) -> None:
    from navmind.benchmarks.spatial_qa.running import run_benchmark

    results, responses = run_benchmark(benchmark, config)
    print(f"{results.table()}\n\nAnswers and scores: {config.out}")
    note_cut_off([response.cut_off for response in responses], "answers", "--max-tokens")
    exit_if_unasked([response.error for response in responses], "questions")


def vsibench_command(arguments: Sequence[str]) -> None:
    """Run VSI-Bench on your copy, with or without the World2Mind toolkit."""
    from navmind.benchmarks.spatial_qa.config import VsiBenchConfig

    config = command_settings(VsiBenchConfig, vsibench_command, arguments, under="probe")
    from navmind.benchmarks.spatial_qa.vsibench import load_vsibench

    _run(load_vsibench(config.data, config.questions), config)


def mindcube_command(arguments: Sequence[str]) -> None:
    """Run MindCube on your copy, with or without the World2Mind toolkit."""
    from navmind.benchmarks.spatial_qa.config import MindCubeConfig

    config = command_settings(MindCubeConfig, mindcube_command, arguments, under="probe")
    from navmind.benchmarks.spatial_qa.mindcube import load_mindcube

    _run(load_mindcube(config.data, config.questions), config)


ACTIONS: list[Command] = [vsibench_command, mindcube_command]
