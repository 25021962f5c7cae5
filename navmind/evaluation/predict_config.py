"""The settings of ``navmind predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import field_validator, model_validator

from navmind.evaluation.config import SplitConfig
from navmind.planners.model_config import ModelConfig
from navmind.runtime.shards import Shard
from navmind.world2mind.perception.config import PerceptionConfig

PlannerName = Literal["vlm", "world2mind", "reference", "straight", "goal-only", "random"]
BASELINES: tuple[PlannerName, ...] = ("reference", "straight", "goal-only", "random")

_FOR_VLM = ("frames", "map_tokens", "plan_tokens", "dry_run", "served_name", "response_format")
_TAKEN_BY: dict[str, tuple[PlannerName, ...]] = {
    **dict.fromkeys(("model", "base_url"), ("vlm", "world2mind")),
    **dict.fromkeys(_FOR_VLM, ("vlm",)),
    **dict.fromkeys(PerceptionConfig.model_fields, ("world2mind",)),
    "gt_map": ("vlm", *BASELINES),
    "seed": BASELINES,
}


class _Run(SplitConfig):
    out: Path
    """The predictions file (JSON Lines). A rerun adds only what is missing."""
    planner: PlannerName = "vlm"
    """Who answers. All but vlm and world2mind are baselines that read the ground truth."""
    gt_map: bool = False
    """Give the planner the true map (the GT-map setting)."""
    shard: str | None = None
    """I/N: do every Nth tour, from the Ith, counting from 0. Shards may share a file or have one each."""
    dry_run: bool = False
    """Estimate the tokens that the run would use. Nothing is asked, loaded or written."""
    seed: int = 0
    """The seed of the random planner."""


class PredictConfig(PerceptionConfig, ModelConfig, _Run):
    @field_validator("shard")
    @classmethod
    def _is_a_shard(cls, shard: str | None) -> str | None:
        return None if shard is None else str(Shard.parse(shard))

    @model_validator(mode="after")
    def _every_setting_is_used(self) -> PredictConfig:
        for name, planners in _TAKEN_BY.items():
            if name in self.changed and self.planner not in planners:
                raise ValueError(f"the {self.planner} planner takes no {name}")
        return self
