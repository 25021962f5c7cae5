"""The command that puts questions to a planner."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.settings import command_settings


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
    if cut_off := sum(bool(line.cut_off) for line in lines):
        print(f"{cut_off} of {len(lines)} plans ran into the token limit; see --plan-tokens.")
    if cut_off := sum(bool(line.map_cut_off) for line in lines):
        print(
            f"{cut_off} of {len(lines)} plans rest on a map that ran into the token limit; see --map-tokens."
        )
    if errors := [line.error for line in lines if line.error]:
        raise SystemExit(
            f"navmind: {len(errors)} of {len(lines)} episodes could not be asked. The last: {errors[-1]} "
            "The same command tries them again."
        )


COMMANDS = [predict_command]
