"""The reward of a plan: it is walked as ``navmind evaluate`` would walk it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor
from navmind.core.geometry import Point, path_length
from navmind.core.records import Episode
from navmind.formats.dataset import Dataset
from navmind.formats.parsing import UnusableAnswer, parse_predicted_plan
from navmind.navigation.execution import execute
from navmind.navigation.metrics import spl
from navmind.navigation.navigator import Walk
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.training.augmentation import WorldShift
from navmind.training.config import GrpoConfig

_KEPT_FLOORS, _KEPT_LEGS = 256, 32


class Outcome(NamedTuple):
    reward: float
    success: bool


class _Remembering(PolygonNavigator):
    """A question's plans mostly begin alike, and such legs are walked once."""

    def __init__(self, floor: Floor, agent: Agent) -> None:
        super().__init__(floor, agent)
        self._walk = lru_cache(_KEPT_LEGS)(super().walk)

    def walk(self, start: Point, yaw_deg: float, goal: Point) -> Walk:
        return self._walk(start, yaw_deg, goal)


class Reward:
    """It uses the embedded navigator, on a Habitat dataset too, since that needs only the stored floor."""

    def __init__(self, dataset: Dataset, config: GrpoConfig) -> None:
        self._config = config
        self._navigator = lru_cache(_KEPT_FLOORS)(
            lambda tour_id: _Remembering(dataset.tour(tour_id).floor(), dataset.manifest.agent)
        )

    def of(self, text: str, episode: Episode, shift: WorldShift | None = None) -> Outcome:
        """Score a plan, which is told in the shifted frame if there is a ``shift``."""
        try:
            plan = parse_predicted_plan(text)
        except UnusableAnswer:
            return Outcome(0.0, False)
        run = execute(
            shift.inverse().apply(plan) if shift else plan, episode, self._navigator(episode.tour_id)
        )
        success = run.strict_success
        efficiency = spl(success, episode.geodesic_distance, path_length(run.walked)) / 100
        return Outcome(success + self._config.spl_weight * efficiency + self._config.parse_weight, success)
