"""The commands that train models."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import command_settings
from navmind.core.extras import require_extra


def train_command(arguments: Sequence[str]) -> None:
    """Fine-tune a vision-language model: stage 1, or stage 2 with --subset."""
    from navmind.training.config import TrainConfig

    config = command_settings(TrainConfig, train_command, arguments)
    require_extra("train", "Training")
    from navmind.training.sft import dry_run, train

    (dry_run if config.dry_run else train)(config)


def cogrs_command(arguments: Sequence[str]) -> None:
    """Choose the episodes for stage 2 by their perplexity."""
    from navmind.training.config import CogrsConfig

    config = command_settings(CogrsConfig, cogrs_command, arguments)
    require_extra("train", "CogRS")
    from navmind.training.cogrs import select

    select(config)


def pipeline_command(arguments: Sequence[str]) -> None:
    """Run stage 1, CogRS and stage 2, on one process, one node or several."""
    from navmind.cli.pipeline import PipelineConfig, run_pipeline

    config = command_settings(PipelineConfig, pipeline_command, arguments)
    require_extra("train", "Training")
    run_pipeline(config)
    print(f"Model: {config.out / 'stage2'}")


def merge_command(arguments: Sequence[str]) -> None:
    """Export a run as whole weights, for plain transformers or vLLM."""
    from navmind.training.config import MergeConfig

    config = command_settings(MergeConfig, merge_command, arguments)
    require_extra("train", "Merging")
    from navmind.training.merge import merge

    merge(config)
    print(f"Model: {config.out}")


COMMANDS = [train_command, cogrs_command, pipeline_command, merge_command]
