"""The command that puts questions to a planner."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.settings import command_settings


def predict_command(arguments: Sequence[str]) -> None:
    """Have a model or a baseline answer a split's questions."""
    from navmind.evaluation.predict_config import PredictConfig

    config = command_settings(PredictConfig, predict_command, arguments)
    from navmind.evaluation.predict import predict

    predict(config)
    print(f"Predictions: {config.out}")


COMMANDS = [predict_command]
