"""The commands that score predictions."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.settings import command_settings


def evaluate_command(arguments: Sequence[str]) -> None:
    """Walk the predicted plans, and write the metrics and a report."""
    from navmind.evaluation.config import EvaluateConfig

    config = command_settings(EvaluateConfig, evaluate_command, arguments)
    from navmind.evaluation.evaluate import evaluate
    from navmind.evaluation.results import table

    metrics = evaluate(config)
    print(table(metrics.strata))
    if metrics.partial:
        print("Partial: these figures cover a sample of the split.")
    print(f"\nReport: {config.out / 'report.html'}")


COMMANDS = [evaluate_command]
