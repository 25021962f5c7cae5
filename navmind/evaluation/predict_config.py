"""The settings of ``navmind predict``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from navmind.core.plugins import check_choice
from navmind.evaluation.config import SplitConfig
from navmind.planners.config import PlannerConfig
from navmind.planners.model_config import VlmConfig
from navmind.planners.table import PLANNERS, check_settings
from navmind.runtime.shards import ShardText
from navmind.world2mind.perception.config import PerceptionConfig


class PredictConfig(SplitConfig):
    out: Path
    """The predictions file (JSON Lines). A rerun adds only what is missing."""
    planner: str = "vlm"
    """vlm, world2mind, or MODULE:FUNCTION that makes your own; map-search, which searches a given map; or a
    baseline that reads the ground truth: reference, track, straight, goal-only or random."""
    gt_map: bool = False
    """Give the planner the true map (the GT-map setting)."""
    map_from: Literal["world2mind"] | None = None
    """Give the planner the map that World2Mind builds from the tour."""
    maps_at_once: int = Field(default=8, ge=1, le=256)
    """The most tours whose maps a local model writes together. It takes fewer if memory is short."""
    shard: ShardText | None = None
    """I/N: do every Nth tour, from the Ith, counting from 0. Shards may share a file or have one each."""
    dry_run: bool = False
    """Estimate the tokens that the run would use. Nothing is asked, loaded or written."""
    seed: int = 0
    """The seed of the random planner."""
    vlm: VlmConfig = Field(default=VlmConfig(), title="model options")
    perception: PerceptionConfig = PerceptionConfig()

    def planning(self, max_landmarks: int) -> PlannerConfig:
        """The planner's settings. They are checked already, and may name a baseline."""
        return PlannerConfig.model_construct(
            planner=self.planner,
            max_landmarks=max_landmarks,
            map_from=self.map_from,
            vlm=self.vlm,
            perception=self.perception,
        )

    @field_validator("planner")
    @classmethod
    def _names_a_planner(cls, name: str) -> str:
        return check_choice(name, PLANNERS)

    @model_validator(mode="after")
    def _suits_the_planner(self) -> PredictConfig:
        check_settings(self.planner, self.changed)
        if self.gt_map and self.map_from:
            raise ValueError("give gt_map or map_from, not both")
        return self
