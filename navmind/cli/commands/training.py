"""The commands that train models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from navmind.core.extras import require_extra

if TYPE_CHECKING:
    from navmind.cli.pipeline import PipelineConfig
    from navmind.training.config import CogrsConfig, MergeConfig, RlConfig, TrainConfig
    from navmind.training.perception.config import TrainPerceptionConfig


def train_command(config: TrainConfig) -> None:
    """Fine-tune a vision-language model: stage 1, or stage 2 with --subset."""
    require_extra("train", "Training")
    from navmind.training.job import dry_run, train

    (dry_run if config.dry_run else train)(config)


def rl_command(config: RlConfig) -> None:
    """Improve a trained run by GRPO, on the simulator's reward."""
    require_extra("train", "Training")
    from navmind.training.job import train

    train(config.training, config.grpo)


def train_perception_command(config: TrainPerceptionConfig) -> None:
    """Train World2Mind's head for depth and categories on generated tours."""
    require_extra("train", "Training")
    if config.wandb:
        require_extra("wandb", "--wandb")
    from navmind.training.perception.train import train_perception

    train_perception(config)
    print(f"Head: {config.out}\nUse it with --planner world2mind --head {config.out}")


def cogrs_command(config: CogrsConfig) -> None:
    """Choose the episodes for stage 2 by their perplexity."""
    require_extra("train", "CogRS")
    from navmind.training.cogrs import select

    select(config)


def pipeline_command(config: PipelineConfig) -> None:
    """Run stage 1, CogRS, stage 2 and perhaps RL, on one process, one node or several."""
    require_extra("train", "Training")
    from navmind.cli.pipeline import run_pipeline

    print(f"Model: {run_pipeline(config)}")


def merge_command(config: MergeConfig) -> None:
    """Export a run as whole weights, for plain transformers or vLLM."""
    require_extra("train", "Merging")
    from navmind.training.merge import merge

    merge(config)
    print(f"Model: {config.out}")
