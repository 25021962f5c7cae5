"""The command that puts questions to a planner."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings
from navmind.cli.endings import exit_if_unasked, note_cut_off


def predict_command(arguments: Sequence[str]) -> None:
    """Have a model or a baseline answer a split's questions."""
    from navmind.evaluation.predict_config import PredictConfig

    config = command_settings(PredictConfig, predict_command, arguments)
    from navmind.evaluation.predict import estimate_tokens, predict

    if config.dry_run:
        print(estimate_tokens(config))
        return
    lines = predict(config)
    print(f"Predictions: {config.out}")
    if any(line.prompt_tokens or line.completion_tokens for line in lines):
        read = sum(line.prompt_tokens or 0 for line in lines)
        written = sum(line.completion_tokens or 0 for line in lines)
        print(f"Tokens: {read:,} prompt, {written:,} completion")
    note_cut_off([line.cut_off for line in lines], "plans", "--plan-tokens")
    note_cut_off([line.map_cut_off for line in lines], "plans rest on a map that", "--map-tokens")
    exit_if_unasked([line.error for line in lines], "episodes")


COMMANDS = [predict_command]
