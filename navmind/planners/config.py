"""The settings that choose a planner."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from pydantic import Field, PositiveInt, field_validator, model_validator

from navmind.core.config import Config
from navmind.core.plugins import check_choice
from navmind.planners.model_config import VlmConfig
from navmind.planners.table import BASELINES, PLANNERS, PlannerKind, check_settings, planner_kind
from navmind.world2mind.perception.config import PerceptionConfig

if TYPE_CHECKING:
    from navmind.formats.dataset import Dataset


class PlannerConfig(Config):
    planner: str = "vlm"
    """vlm, a vision-language model; world2mind, which builds a 3D map and searches it; or MODULE:FUNCTION
    that makes your own."""
    max_landmarks: int = Field(default=30, ge=1, le=200)
    """The most landmarks on the map of World2Mind or of a zero-shot model."""
    cached_tours: PositiveInt = 4
    """How many tours a local model keeps read. Each takes memory; one that was dropped is read again."""
    map_from: Literal["world2mind"] | None = None
    """Give the model the map that World2Mind builds, in place of one that it writes."""
    vlm: VlmConfig = Field(default=VlmConfig(), title="model options")
    perception: PerceptionConfig = PerceptionConfig()

    @property
    def kind(self) -> PlannerKind:
        return planner_kind(self.planner, bool(self.map_from))

    def settled(self, dataset: Dataset, tour_ids: Iterable[str]) -> PlannerConfig:
        """A copy with one perception for all these tours, so that one label holds for them."""
        if "masks_from" not in self.kind.settings:
            return self
        recordings = [dataset.tour(id).recording for id in set(tour_ids)]
        perception = self.perception.settled(
            all(one.labels for one in recordings), all(one.depth for one in recordings)
        )
        return self.model_copy(update={"perception": perception})

    @field_validator("planner")
    @classmethod
    def _names_a_planner(cls, name: str) -> str:
        if name in BASELINES:
            raise ValueError(f"{name} reads a dataset's ground truth, so only 'navmind predict' runs it")
        if not planner_kind(name).keeps_places:
            raise ValueError(f"{name} is a yardstick, which only 'navmind predict' runs")
        usable = [known for known, kind in PLANNERS.items() if kind.keeps_places and not kind.is_baseline]
        return check_choice(name, usable)

    @model_validator(mode="after")
    def _suits_the_planner(self) -> PlannerConfig:
        check_settings(self.planner, self.changed)
        return self
