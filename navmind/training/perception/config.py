"""The settings of ``navmind train-perception``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveInt

from navmind.core.config import Config, OutFolder
from navmind.world2mind.perception.table import DINO


class HeadRecipe(Config):
    """The settings that decide the weights, which a resumed run must repeat."""

    backbone: str = DINO
    """A frozen vision transformer, by name or folder, such as facebook/dinov2-base."""
    views: int = Field(default=80, ge=1, le=2000)
    """Views drawn from each tour, each with a camera and colours of its own. One takes 1.1 MB of cache with
    the default backbone."""
    epochs: float = Field(default=6, gt=0, le=10_000)
    """Passes over the views."""
    batch_size: int = Field(default=8, ge=2, le=4096)
    """Views in a step."""
    learning_rate: float = Field(default=2e-3, gt=0, le=1)
    """The highest, which falls to 0 over the second half of the run."""
    val_share: float = Field(default=0.04, ge=0, lt=1)
    """The share of scenes that is held out for validation: at least one, if there are two."""
    seed: NonNegativeInt = 0
    """Decides the views, the validation scenes and the weights."""


class TrainPerceptionConfig(Config):
    data: list[Path] = Field(min_length=1)
    """Datasets made with --save-depth, in either simulator. Their test_unseen scenes are left out."""
    out: OutFolder
    """The folder for the head, which --head then names. A rerun with the same settings resumes."""
    recipe: HeadRecipe = HeadRecipe()
    cache: Path | None = None
    """A folder for the backbone's features, which runs may share. By default the run's own, which is deleted
    when it ends."""
    checkpoint_steps: PositiveInt = 500
    """Steps between checkpoints, at each of which the head is validated."""
    wandb: str | None = None
    """Log to this Weights & Biases project as well: online if you have logged in, and otherwise offline."""
