"""The settings of ``navmind train`` and ``navmind cogrs``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, model_validator

from navmind.core.config import Config
from navmind.core.text_forms import TextForm
from navmind.models.run import DEFAULT_MODEL

DEFAULT_QUANTILES = (0.5, 0.9)


class TrainConfig(Config):
    data: Path
    """The dataset, from 'navmind generate'."""
    out: Path
    """The run's folder. The same command resumes it."""
    model: str = DEFAULT_MODEL
    """A Qwen3-VL's name or folder, a finished run to continue, or 'tiny' for a small random model."""
    subset: Path | None = None
    """Stage 2: train only on the episodes that this file from 'navmind cogrs' keeps."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides new weights and the order of the episodes."""
    lambda_map: float = Field(default=1.0, ge=0)
    """The weight of the map's loss."""
    lambda_think: float = Field(default=1.0, ge=0)
    """The weight of the plan's loss."""
    gt_map: bool | None = None
    """Give the true map and learn only the plan. Default: as the continued run, or else off."""
    epochs: float | None = Field(default=None, gt=0)
    """Passes over the episodes. Default: 3, unless the model is tiny."""
    steps: int | None = Field(default=None, ge=1)
    """Optimiser steps, instead of epochs. Default for the tiny model: 500, or 30 on a subset."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The peak rate. Default: 1e-4 with LoRA, 1e-5 without, 3e-3 for tiny; lower on a subset."""
    lora_rank: int | None = Field(default=None, ge=0)
    """0 trains the whole language model. Default: as the continued run, or else 64, or 0 for tiny."""
    questions_per_pack: int | None = Field(default=None, ge=1)
    """The most questions behind one video and map; 1 gives plain samples. Default: 16, or 12 for tiny."""
    packs_per_step: int | None = Field(default=None, ge=1)
    """Packs in one optimiser step, over all processes. Default: 8, or one a process for tiny."""
    frames: int | None = Field(default=None, ge=1)
    """Frames shown of each tour. Default: as the continued run, or else the dataset's preset."""
    frame_width: int | None = Field(default=None, ge=32)
    """Wider frames are scaled down to this. Default: as the continued run, or else 640, or 64 for tiny."""
    text_form: TextForm | None = None
    """How maps and plans are written. Default: as the continued run, or else compact."""
    checkpoint_steps: int = Field(default=100, ge=1)
    """Steps between checkpoints."""

    @model_validator(mode="after")
    def _consistent(self) -> TrainConfig:
        if self.epochs is not None and self.steps is not None:
            raise ValueError("give epochs or steps, not both")
        return self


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
