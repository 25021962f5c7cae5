"""The map-search planner: a graph search on the given map alone, as a yardstick for models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from navmind.core.errors import InputError, NoRoute
from navmind.core.records import CognitiveMap, Endpoint, Plan, Step
from navmind.formats.text_forms import map_text, plan_text
from navmind.mapping.landmarks import things_on
from navmind.mapping.map_search import MapSearch
from navmind.mapping.referents import referents
from navmind.mapping.walls import Walls
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory
from navmind.planners.requests.reader import RequestReader
from navmind.planners.requests.table import PlaceTable
from navmind.recordings.recording import Recording
from navmind.world2mind.recognition.matching import Matcher
from navmind.world2mind.reconstruction.scene import Instance


class MapSearchPlanner(TourPlanner):
    label = "map-search: a graph search on the given map"
    map_kind = "rooms"

    def __init__(self, config: PlannerConfig, job: PredictionJob) -> None:
        if not (job.gt_map or config.map_from):
            raise InputError("map-search needs a map. Pass --gt-map, or --map-from world2mind.")

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        assert given_map
        return _SearchedTour(given_map)

    def restore(self, state: Memory) -> MappedTour:
        raise InputError("map-search keeps no place")


class _SearchedTour(MappedTour):
    def __init__(self, cognitive_map: CognitiveMap) -> None:
        self.map, self.map_text = cognitive_map, map_text(cognitive_map, "json")
        found = things_on(cognitive_map)
        self._things, self._landmarks = [thing for thing, _ in found], [id for _, id in found]
        objects = [Instance(**dict(thing), outline=()) for thing in self._things]
        self._reader = RequestReader(
            PlaceTable(objects, [], [], Walls(np.empty((0, 2))), 0), [], Matcher(objects)
        )
        self._search = MapSearch(cognitive_map) if found else None

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        for query in queries:
            if not self._search:
                yield Answer.no_route(query, "the map has no landmark")
                continue
            start, goal = (self._step_to(str(words)) for words in (query.start, query.goal))
            plan = Plan(
                start=Endpoint(label=start.sem, bbox=start.bbox),
                steps=self._search.steps(start, goal),
                goal=Endpoint(label=goal.sem, bbox=goal.bbox),
            )
            yield Answer(query, plan_text(plan, "json"))

    def _step_to(self, words: str) -> Step:
        """A map leaves out some objects and the sizes of others, so the words may fit none, or several."""
        things = referents(words, self._things) or self._things
        with suppress(NoRoute):
            likeliest = self._reader.read(words, guess=True).goals[0]
            things = [one for one in things if one.id == likeliest.id] or things
        thing = things[0]
        return Step(lm=self._landmarks[thing.id], sem=thing.label, rel=0, bbox=thing.box)
