"""The settings of ``navmind predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt, field_validator, model_validator

from navmind.evaluation.config import SplitConfig
from navmind.evaluation.shards import Shard
from navmind.models.endpoint_config import EndpointConfig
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
_FOR_ENDPOINTS = (*EndpointConfig.model_fields, "served_name", "response_format")


class _Run(SplitConfig):
    out: Path
    """The predictions file (JSON Lines). A rerun adds only what is missing."""
    planner: PlannerName = "vlm"
    """Who answers. All but vlm and world2mind are baselines that read the ground truth."""
    model: str | None = None
    """A run's folder, or a model's name or folder. For vlm, by default Qwen/Qwen3-VL-8B-Instruct. For
    world2mind, an optional model for the descriptions that its rules cannot resolve."""
    gt_map: bool = False
    """Give the planner the true map (the GT-map setting)."""
    frames: PositiveInt | None = None
    """How many frames of a tour a zero-shot model sees. By default the dataset's number."""
    map_tokens: PositiveInt | None = None
    """Where a map is cut off. By default a run's own limit, or 16384; with --reasoning, 32768."""
    plan_tokens: PositiveInt | None = None
    """Where a plan is cut off. By default a run's own limit, or 2048; with --reasoning, 32768."""
    shard: str | None = None
    """I/N: do every Nth tour, from the Ith, counting from 0. Shards may share a file or have one each."""
    dry_run: bool = False
    """Estimate the tokens that the run would use. Nothing is asked, loaded or written."""
    seed: int = 0
    """The seed of the random planner."""


class PredictConfig(PerceptionConfig, EndpointConfig, _Run):
    served_name: str | None = None
    """The endpoint's name for the run that --model gives, if it is not that folder's path."""
    response_format: bool = False
    """Send the JSON schemas of the map and the plan, for an endpoint that can hold a model to them."""

    @field_validator("shard")
    @classmethod
    def _is_a_shard(cls, shard: str | None) -> str | None:
        return None if shard is None else str(Shard.parse(shard))

    @model_validator(mode="after")
    def _every_setting_is_used(self) -> PredictConfig:
        changed = {name for name, value in self if value != type(self).model_fields[name].default}
        for name, planners in _TAKEN_BY.items():
            if name in changed and self.planner not in planners:
                raise ValueError(f"the {self.planner} planner takes no {name}")
        for name in _FOR_ENDPOINTS:
            if name in changed and not self.base_url:
                raise ValueError(f"--{name.replace('_', '-')} is for endpoints, and there is no --base-url")
        if self.base_url and not self.model:
            raise ValueError("--base-url needs --model: the endpoint's name for it, or a run's folder")
        return self
