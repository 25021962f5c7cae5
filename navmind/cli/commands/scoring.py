"""The commands that score predictions."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings


def evaluate_command(arguments: Sequence[str]) -> None:
    """Walk the predicted plans, and write the metrics and a report."""
    from navmind.evaluation.config import EvaluateConfig

    config = command_settings(EvaluateConfig, evaluate_command, arguments)
    from navmind.evaluation.evaluate import evaluate
    from navmind.evaluation.results import overview

    print(overview(evaluate(config)))
    print(f"\nReport: {config.out / 'report.html'}")


def compare_command(arguments: Sequence[str]) -> None:
    """Put results side by side, with paired differences, as Markdown, CSV and LaTeX."""
    from navmind.evaluation.config import CompareConfig

    if arguments and not arguments[0].startswith("-"):
        arguments = ["--results", *arguments]
    config = command_settings(CompareConfig, compare_command, arguments)
    from navmind.evaluation.comparison.compare import compare

    print(compare(config))
    if config.out:
        print(f"Tables and plot: {config.out}")


COMMANDS = [evaluate_command, compare_command]
