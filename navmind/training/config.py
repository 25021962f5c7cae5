"""The settings of ``navmind train``, ``rl``, ``cogrs`` and ``merge``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from navmind.core.config import Config, OutFolder
from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.formats.text_forms import TextForm
from navmind.models.frames import FrameChoice
from navmind.models.prompts import FrameLayout
from navmind.models.run import DEFAULT_MODEL

DEFAULT_QUANTILES = (0.5, 0.9)

Engine = Literal["ddp", "zero2", "zero3"]
Precision = Literal["bfloat16", "float32"]


class TrainerConfig(Config):
    """The settings that ``train`` and ``rl`` share."""

    data: Path
    """The dataset, from 'navmind generate'."""
    out: OutFolder
    """The run's folder. The same command resumes it."""
    model: str = DEFAULT_MODEL
    """A model's name or folder, a finished run to continue, or a small new Qwen3-VL: tiny, or tiny-planner
    for given maps."""
    subset: Path | None = None
    """Stage 2: train only on the episodes that this file from 'navmind cogrs' keeps."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides new weights and the order of the episodes."""
    lambda_map: float = Field(default=1.0, ge=0)
    """The weight of the map's loss."""
    epochs: float | None = Field(default=None, gt=0)
    """Passes over the episodes. Default: 3, or 1 for RL, unless the model is tiny."""
    steps: int | None = Field(default=None, ge=1)
    """Optimiser steps, instead of epochs. Default for a tiny model: 300, or 30 on a subset or for RL."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The peak rate. Default: 1e-4 with LoRA, 1e-5 without, 4e-3 for tiny; lower on a subset and for RL."""
    lora_rank: int | None = Field(default=None, ge=0)
    """0 trains the whole language model. Default: as the continued run, or else 64, or 0 for tiny."""
    questions_per_pack: int | None = Field(default=None, ge=1)
    """The most questions behind one video and map; 1 gives plain samples. Default: 16; 12 for tiny; 8 for
    RL."""
    packs_per_step: int | None = Field(default=None, ge=1)
    """Packs in one optimiser step, over all processes. Default: 8, or one a process for tiny."""
    augment: bool = False
    """Shift and quarter-turn the world frame afresh for each pack; with no frames, mirror and renumber."""
    max_tokens: int = Field(default=32_768, ge=1)
    """A sample longer than this, or than the model's context, stops the run before it starts."""
    engine: Engine = "ddp"
    """How processes share the work: each with the whole model, or by DeepSpeed's ZeRO-2 or ZeRO-3."""
    deepspeed_config: Path | None = None
    """Further DeepSpeed settings, as YAML or JSON, such as bucket sizes."""
    precision: Precision | None = None
    """Default: bfloat16 on a GPU that has it."""
    gradient_checkpointing: bool | None = None
    """Recompute activations, to save memory. Default: on, unless the model is tiny."""
    cache: Path | None = None
    """A folder for cached tours that all processes see and that runs may share. By default the
    run's own, which is deleted when it ends."""
    cache_vision: bool = True
    """Cache a frozen vision tower's output. Otherwise the decoded frames are cached, which take less disk."""
    checkpoint_steps: int = Field(default=100, ge=1)
    """Steps between checkpoints."""
    validation_steps: int | None = Field(default=None, ge=0)
    """Steps between measurements of sr_t and sr_strict on val; 0 for none. Default: a quarter of the run."""
    validation_tours: int = Field(default=8, ge=1)
    """Validation asks up to 32 questions about each of this many tours."""
    wandb: str | None = None
    """Log to this Weights & Biases project as well: online if you have logged in, and otherwise offline."""

    @model_validator(mode="after")
    def _consistent(self) -> TrainerConfig:
        if self.epochs is not None and self.steps is not None:
            raise ValueError("give epochs or steps, not both")
        if self.deepspeed_config and self.engine == "ddp":
            raise ValueError("deepspeed_config needs the engine zero2 or zero3")
        return self

    def check_launch(self, processes: int, by_torchrun: bool) -> None:
        if self.engine != "ddp" and not by_torchrun:
            raise InputError(f"the engine {self.engine} needs torchrun, or 'navmind pipeline --processes'")
        if (self.packs_per_step or 0) % processes:
            raise InputError(
                f"packs_per_step is {self.packs_per_step}, which {processes} processes cannot share"
            )
        if self.wandb:
            require_extra("wandb", "--wandb")


class TrainConfig(TrainerConfig):
    lambda_think: float = Field(default=1.0, ge=0)
    """The weight of the plan's loss."""
    gt_map: bool | None = None
    """Give the true map and learn only the plan. Default: as the continued run, or else off if there are
    frames."""
    frames: int | None = Field(default=None, ge=0)
    """Frames shown of each tour. Default: as the continued run, or else the dataset's preset; none for
    tiny-planner."""
    frame_width: int | None = Field(default=None, ge=32)
    """Wider frames are scaled down to this. Default: as the continued run, or else 640, or 64 for tiny."""
    frame_layout: FrameLayout | None = None
    """For Qwen3-VL: two-frame clips take half the tokens, and images can be served by vLLM. Default: as the
    continued run, or else clips."""
    text_form: TextForm | None = None
    """How maps and plans are written. Default: as the continued run, or else compact; short for
    tiny-planner."""
    frame_choice: FrameChoice | None = None
    """How frames are chosen from the poses. Default: as the continued run, or else coverage."""
    train_vision: bool | None = None
    """Train the vision tower too. Default: as a continued LoRA run, or else off."""
    dry_run: bool = False
    """Print token counts and one sample with its loss masks, and train nothing."""


class GrpoConfig(Config):
    rollouts: int = Field(default=8, ge=2, le=256)
    """Plans sampled for each question."""
    temperature: float = Field(default=1.0, ge=0.05, le=10)
    """Of the sampling."""
    spl_weight: float = Field(default=0.2, ge=0)
    """The reward for a path that is the shortest, beside 1 for strict success."""
    parse_weight: float = Field(default=0.1, ge=0)
    """The reward for any usable answer."""
    scale_rewards: bool = True
    """Divide advantages by their group's spread. Where all succeed, a slightly shorter path then counts as
    much as a success does elsewhere."""


class RlConfig(TrainerConfig):
    model: str
    """A finished run, whose prompt it keeps."""
    grpo: GrpoConfig = Field(default=GrpoConfig(), title="GRPO options")

    @property
    def training(self) -> TrainConfig:
        return TrainConfig(**self.model_dump(exclude={"grpo"}))


class CogrsConfig(Config):
    data: Path
    """The dataset, whose train split is scored."""
    model: str
    """The stage 1 run."""
    out: Path
    """The subset file to write, as JSON. A histogram goes beside it, as PNG."""
    quantiles: tuple[float, float] | None = None
    """Keep the episodes between these two quantiles of perplexity. Default: 0.5 0.9."""
    bounds: tuple[float, float] | None = None
    """Keep the episodes between these two perplexities, instead."""

    @model_validator(mode="after")
    def _consistent(self) -> CogrsConfig:
        if self.quantiles and self.bounds:
            raise ValueError("give quantiles or bounds, not both")
        if self.quantiles and not 0 <= self.quantiles[0] < self.quantiles[1] <= 1:
            raise ValueError("quantiles are a lower and a higher number from 0 to 1")
        if self.bounds and not 1 <= self.bounds[0] < self.bounds[1]:
            raise ValueError("bounds are a lower and a higher perplexity, from 1 up")
        if self.out.suffix.lower() == ".png":
            raise ValueError("out is the subset file, not its histogram: end it in .json")
        return self


class MergeConfig(Config):
    model: str
    """A finished run."""
    out: Path
    """A new folder for the whole model."""
    precision: Precision | None = None
    """Default: as stored, or float32 for an adapter, since bfloat16 rounds away some of what it learnt."""
