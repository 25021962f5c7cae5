"""The actions of ``navmind probe``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from navmind.cli.commands.notices import exit_on_errors, note_cut_off

if TYPE_CHECKING:
    from navmind.benchmarks.config import GenerateProbeConfig, ReportProbeConfig, RunProbeConfig
    from navmind.benchmarks.spatial_qa.config import BenchmarkConfig, MindCubeConfig, VsiBenchConfig
    from navmind.benchmarks.spatial_qa.questions import Benchmark


def generate_action(config: GenerateProbeConfig) -> None:
    """Make the items of TransformEval or the Largest Circle Puzzle."""
    from navmind.benchmarks.folder import ITEMS_FILE
    from navmind.benchmarks.generate import generate_items

    print(f"{len(generate_items(config)):,} items: {config.out / ITEMS_FILE}")


def run_action(config: RunProbeConfig) -> None:
    """Have a model or a baseline answer those items."""
    from navmind.benchmarks.run import run_probe

    lines = run_probe(config)
    print(f"Answers: {config.out}")
    note_cut_off([line.cut_off for line in lines], "answers", "--max-tokens")
    exit_on_errors([line.error for line in lines], "items")


def report_action(config: ReportProbeConfig) -> None:
    """Score one or more models' answers, and write the metrics and a report."""
    from navmind.benchmarks.report import report

    print(report(config))
    print(f"\nReport: {config.out / 'report.html'}")


def vsibench_action(config: VsiBenchConfig) -> None:
    """Run VSI-Bench on your copy, with or without the World2Mind toolkit."""
    from navmind.benchmarks.spatial_qa.vsibench import load_vsibench

    _run_benchmark(load_vsibench(config.data, config.questions), config)


def mindcube_action(config: MindCubeConfig) -> None:
    """Run MindCube on your copy, with or without the World2Mind toolkit."""
    from navmind.benchmarks.spatial_qa.mindcube import load_mindcube

    _run_benchmark(load_mindcube(config.data, config.questions), config)


def _run_benchmark(benchmark: Benchmark, config: BenchmarkConfig) -> None:
    from navmind.benchmarks.spatial_qa.running import run_benchmark

    results, responses = run_benchmark(benchmark, config)
    print(f"{results.table()}\n\nAnswers and scores: {config.out}")
    note_cut_off([response.cut_off for response in responses], "answers", "--max-tokens")
    exit_on_errors([response.error for response in responses], "questions")
