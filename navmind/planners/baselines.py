"""Planners that calibrate the metrics. Each reads ground truth, and its label says which."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from navmind.core.errors import InputError
from navmind.core.geometry import BEARINGS, waypoint
from navmind.core.records import DOORWAY, MAX_STEPS, CognitiveMap, Endpoint, Episode, Landmark, Plan, Step
from navmind.core.seeds import stream
from navmind.formats.dataset import Tour
from navmind.formats.text_forms import map_text, plan_text
from navmind.mapping.chains import MAX_LEG_M
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory
from navmind.recordings.recording import Recording

Rule = Callable[[Episode, CognitiveMap, np.random.Generator], Plan]


def _step(landmark: Landmark, rel: int) -> Step:
    return Step(lm=landmark.id, sem=landmark.label, rel=rel, bbox=landmark.bbox)


def _reference(episode: Episode, _: CognitiveMap, __: np.random.Generator) -> Plan:
    return episode.plan


def _goal_only(episode: Episode, _: CognitiveMap, __: np.random.Generator) -> Plan:
    return episode.plan.model_copy(update={"steps": episode.plan.steps[-1:]})


def _straight(episode: Episode, true_map: CognitiveMap, _: np.random.Generator) -> Plan:
    """Hop to whichever waypoint within a leg's length is nearest the goal, as the crow flies."""
    last = episode.plan.steps[-1]
    here, target = episode.start_pose.point, waypoint(last.bbox, last.rel)
    options = [(waypoint(lm.bbox, rel), _step(lm, rel)) for lm in true_map.landmarks for rel in BEARINGS]
    steps: list[Step] = []
    while math.dist(here, target) > MAX_LEG_M and len(steps) < MAX_STEPS - 1:
        onward = [
            (point, step)
            for point, step in options
            if math.dist(here, point) <= MAX_LEG_M and math.dist(point, target) < math.dist(here, target)
        ]
        if not onward:
            break
        here, step = min(onward, key=lambda option: math.dist(option[0], target))
        steps.append(step)
    return episode.plan.model_copy(update={"steps": [*steps, last]})


def _random(_: Episode, true_map: CognitiveMap, rng: np.random.Generator) -> Plan:
    furniture = [landmark for landmark in true_map.landmarks if landmark.label != DOORWAY]
    start, *stops = (furniture[index] for index in rng.integers(len(furniture), size=rng.integers(2, 7)))
    return Plan(
        start=Endpoint(label=start.label, bbox=start.bbox),
        steps=[_step(landmark, int(rng.choice(BEARINGS))) for landmark in stops],
        goal=Endpoint(label=stops[-1].label, bbox=stops[-1].bbox),
    )


_BASELINES: dict[str, tuple[Rule, str]] = {
    "reference": (_reference, "the dataset's own map and chain"),
    "straight": (_straight, "true start, goal and landmarks, blind to walls"),
    "goal-only": (_goal_only, "the true goal in one step"),
    "random": (_random, "random true landmarks, seed {seed}"),
}


class Baseline(TourPlanner):
    def __init__(self, config: PlannerConfig, job: PredictionJob) -> None:
        self._rule, summary = _BASELINES[config.planner]
        self._job, self.label = job, f"{config.planner}: {summary.format(seed=job.seed)}"
        self._episodes = {episode.episode_id: episode for episode in job.episodes}

    def provenance(self) -> dict[str, Any]:
        return {"settings": {"seed": self._job.seed} if self._rule is _random else {}}

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        return _TrueTour(self._rule, Tour(recording.video.parent).map(), self._episodes, self._job.seed)

    def restore(self, state: Memory) -> MappedTour:
        raise InputError("a baseline keeps no place")


class _TrueTour(MappedTour):
    def __init__(self, rule: Rule, true_map: CognitiveMap, episodes: dict[str, Episode], seed: int) -> None:
        self._rule, self.map, self._episodes, self._seed = rule, true_map, episodes, seed
        self.map_text = map_text(true_map, "json") if rule is _reference else None

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        for query in queries:
            rng = stream("random planner", self._seed, query.id)
            yield Answer(query, plan_text(self._rule(self._episodes[query.id], self.map, rng), "json"))
