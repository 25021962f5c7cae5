"""The settings of ``navmind predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import model_validator

from navmind.evaluation.config import SplitConfig

PlannerName = Literal["vlm", "reference", "straight", "goal-only", "random"]


class PredictConfig(SplitConfig):
    out: Path
    """The predictions file (JSON Lines). A rerun adds only what is missing."""
    planner: PlannerName = "vlm"
    """Who answers. All but vlm are baselines that read the ground truth."""
    model: str | None = None
    """For vlm: a run's folder, or a model's name or folder. By default Qwen/Qwen3-VL-8B-Instruct."""
    gt_map: bool = False
    """Give the planner the true map (the GT-map setting)."""
    seed: int = 0
    """The seed of the random planner."""

    @model_validator(mode="after")
    def _model_is_used(self) -> PredictConfig:
        if self.model and self.planner != "vlm":
            raise ValueError(f"the {self.planner} planner takes no model")
        return self
