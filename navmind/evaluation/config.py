"""The settings of ``navmind predict`` and ``navmind evaluate``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt, model_validator

from navmind.core.config import Config
from navmind.core.dataset import SimulatorName
from navmind.core.records import Split

PlannerName = Literal["vlm", "reference", "straight", "goal-only", "random"]


class SplitConfig(Config):
    data: Path
    """The dataset's folder."""
    split: Split
    """The split to use."""
    limit: PositiveInt | None = None
    """Use a seeded, stratified sample of this many episodes; the same one in predict and evaluate."""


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


class EvaluateConfig(SplitConfig):
    predictions: Path
    """The predictions file (JSON Lines)."""
    out: Path
    """The folder for metrics.json, episodes.jsonl and report.html."""
    simulator: SimulatorName | None = None
    """Whose navigator walks the plans. By default the one that made the dataset."""
