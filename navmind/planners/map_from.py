"""``--map-from world2mind``: perception builds the map, and another planner plans on it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from navmind.core.records import CognitiveMap
from navmind.formats.dataset import Dataset
from navmind.formats.parsing import parse_map
from navmind.planners.base import MappedTour, PredictionJob, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory
from navmind.planners.model_config import VlmConfig
from navmind.planners.world2mind import World2MindPlanner
from navmind.recordings.recording import Recording


class OnPerceivedMap(TourPlanner):
    def __init__(self, planner: TourPlanner, config: PlannerConfig, job: PredictionJob | None) -> None:
        self._planner, self._job = planner, job
        self._mapper = World2MindPlanner(config.model_copy(update={"vlm": VlmConfig()}), job)
        self.label = f"{planner.label}, on the map of {self._mapper.label}"
        self.identity, self.tours_at_once = planner.identity, planner.tours_at_once

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        if written_map:
            return self._planner.map_tour(recording, parse_map(written_map))
        mapped = self._mapper.map_tour(recording)
        perceived = mapped.rooms_map() if self._planner.map_kind == "rooms" else mapped.paper_map()
        if self._job:
            return self._planner.map_tour(recording, perceived)
        found = mapped.state()  # perhaps with another axis up, or a scale for the poses
        state = self._planner.map_tour(replace(recording, up=found.up), perceived).state()
        seen = {"track": found.track, "floor_height": mapped.floor.height if mapped.floor else None}
        tour = self.restore(state.model_copy(update=seen))
        tour.label = self.label
        return tour

    def restore(self, state: Memory) -> MappedTour:
        return self._planner.restore(state)

    def provenance(self) -> dict[str, Any]:
        own, settings = self._planner.provenance(), self._mapper.provenance()["settings"]
        return own | {"settings": own.get("settings", {}) | {"map_from": "world2mind"} | settings}

    def truth_seen(self, dataset: Dataset) -> str:
        return self._mapper.truth_seen(dataset)

    def start(self, proven: bool = False) -> None:
        self._planner.start(proven)

    def close(self) -> None:
        self._planner.close()
