"""Planners that calibrate the metrics. Each reads ground truth, and its label says which."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from navmind.core.geometry import BEARINGS, waypoint
from navmind.core.records import DOORWAY, MAX_STEPS, CognitiveMap, Endpoint, Episode, Landmark, Plan, Step
from navmind.core.seeds import stream
from navmind.formats.dataset import Dataset
from navmind.formats.text_forms import map_text, plan_text
from navmind.mapping.chains import MAX_LEG_M
from navmind.planners.base import Answer, Briefing, Question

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


def baseline_label(name: str, seed: int) -> str:
    return f"{name}: {_BASELINES[name][1].format(seed=seed)}"


class Baseline:
    def __init__(self, name: str, dataset: Dataset, episodes: Sequence[Episode], seed: int) -> None:
        self._rule, _ = _BASELINES[name]
        self.label = baseline_label(name, seed)
        self._dataset = dataset
        self._episodes = {episode.episode_id: episode for episode in episodes}
        self._seed = seed

    def answer(self, briefing: Briefing, questions: Sequence[Question]) -> Iterator[Answer]:
        true_map = self._dataset.tour(briefing.tour_id).map()
        writes_map = self._rule is _reference and briefing.true_map is None
        written_map = map_text(true_map, "json") if writes_map else None
        for question in questions:
            rng = stream("random planner", self._seed, question.episode_id)
            plan = self._rule(self._episodes[question.episode_id], true_map, rng)
            yield Answer(plan_text(plan, "json"), written_map)
