"""The settings of a planner that is shown tours and asked for routes."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, PositiveInt, model_validator

from navmind.planners.model_config import ModelConfig
from navmind.world2mind.perception.config import PerceptionConfig

PlannerName = Literal["vlm", "world2mind"]

_FOR_VLM = ("frames", "map_tokens", "plan_tokens", "response_format", "cached_tours")


class PlannerConfig(PerceptionConfig, ModelConfig):
    planner: PlannerName = "vlm"
    """A vision-language model, or World2Mind, which needs no training but depth and masks."""
    max_landmarks: int = Field(default=30, ge=1, le=200)
    """The most landmarks on the map of World2Mind or of a zero-shot model."""
    cached_tours: PositiveInt = 4
    """How many tours a local model keeps read. Each takes memory; one that was dropped is read again."""

    @model_validator(mode="after")
    def _suits_the_planner(self) -> PlannerConfig:
        for name in PerceptionConfig.model_fields if self.planner == "vlm" else _FOR_VLM:
            if name in self.changed:
                raise ValueError(f"the {self.planner} planner takes no {name}")
        return self
