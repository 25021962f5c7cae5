"""Planners that calibrate the metrics. Each reads ground truth, and its label says which."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_matrix
from scipy.spatial import KDTree

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.geometry import BEARINGS, Point, advance, bearing_deg, waypoint
from navmind.core.records import DOORWAY, MAX_STEPS, CognitiveMap, Endpoint, Episode, Landmark, Plan, Step
from navmind.core.seeds import stream
from navmind.formats.dataset import Tour
from navmind.formats.text_forms import map_text, plan_text
from navmind.mapping.chains import MAX_LEG_M
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory
from navmind.planners.paths import step_to
from navmind.recordings.recording import Recording

Rule = Callable[[Episode, "_TrueTour", np.random.Generator], Plan]

_TRACK_LEG_M, _INTO_THE_ROOM_M = 2.0, 0.5
_MEETING_M = 2 * Agent().radius_m  # no wall fits between two places of the agent that are this close


class CameraTrack:
    """The camera's positions, joined in their order, and wherever the track meets itself."""

    def __init__(self, positions: Sequence[Point]) -> None:
        self._points = np.array([point for point, _ in groupby(positions)])
        self._tree, order = KDTree(self._points), np.arange(len(self._points))
        onward = np.column_stack([order[:-1], order[1:]])
        i, j = np.unique(
            np.vstack([onward, self._tree.query_pairs(_MEETING_M, output_type="ndarray")]), axis=0
        ).T
        lengths_m = np.linalg.norm(self._points[i] - self._points[j], axis=1)
        self._graph = csr_matrix((lengths_m, (i, j)), shape=(len(order),) * 2)

    def waypoints(self, start: Point, goal: Point, most: int) -> list[Point]:
        """Points along the shortest way on the track, from where it passes nearest each of the two."""
        here, last = self._tree.query([start, goal])[1]
        left_m, onward = csgraph.dijkstra(self._graph, directed=False, indices=last, return_predecessors=True)
        leg_m, kept = max(_TRACK_LEG_M, left_m[here] / (most - 2)), [here]
        while here != last:
            here = onward[here]
            if here == last or left_m[kept[-1]] - left_m[here] >= leg_m:
                kept.append(here)
        return [(x, z) for x, z in self._points[kept].tolist()]


def _step(landmark: Landmark, rel: int) -> Step:
    return Step(lm=landmark.id, sem=landmark.label, rel=rel, bbox=landmark.bbox)


def _reference(episode: Episode, _: _TrueTour, __: np.random.Generator) -> Plan:
    return episode.plan


def _track(episode: Episode, tour: _TrueTour, _: np.random.Generator) -> Plan:
    last = episode.plan.steps[-1]
    ends = (episode.start_pose.point, episode.plan.start.bbox), (waypoint(last.bbox, last.rel), last.bbox)
    # Furniture stands against walls, so the track nearest to it may be in the next room.
    start, goal = (advance(at, bearing_deg(box.centre, at), _INTO_THE_ROOM_M) for at, box in ends)
    points = tour.track.waypoints(start, goal, MAX_STEPS - 1)
    return episode.plan.model_copy(update={"steps": [*map(step_to, points), last]})


def _goal_only(episode: Episode, _: _TrueTour, __: np.random.Generator) -> Plan:
    return episode.plan.model_copy(update={"steps": episode.plan.steps[-1:]})


def _straight(episode: Episode, tour: _TrueTour, _: np.random.Generator) -> Plan:
    """Hop to whichever waypoint within a leg's length is nearest the goal, as the crow flies."""
    last = episode.plan.steps[-1]
    here, target = episode.start_pose.point, waypoint(last.bbox, last.rel)
    options = [(waypoint(lm.bbox, rel), _step(lm, rel)) for lm in tour.map.landmarks for rel in BEARINGS]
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


def _random(_: Episode, tour: _TrueTour, rng: np.random.Generator) -> Plan:
    furniture = [landmark for landmark in tour.map.landmarks if landmark.label != DOORWAY]
    start, *stops = (furniture[index] for index in rng.integers(len(furniture), size=rng.integers(2, 7)))
    return Plan(
        start=Endpoint(label=start.label, bbox=start.bbox),
        steps=[_step(landmark, int(rng.choice(BEARINGS))) for landmark in stops],
        goal=Endpoint(label=stops[-1].label, bbox=stops[-1].bbox),
    )


_BASELINES: dict[str, tuple[Rule, str]] = {
    "reference": (_reference, "the dataset's own map and chain"),
    "track": (_track, "true start and goal, along the camera's track"),
    "straight": (_straight, "true start, goal and landmarks, blind to walls"),
    "goal-only": (_goal_only, "the true goal in one step"),
    "random": (_random, "random true landmarks, seed {seed}"),
}


class Baseline(TourPlanner):
    def __init__(self, config: PlannerConfig, job: PredictionJob) -> None:
        self._rule, summary = _BASELINES[config.planner]
        if self._rule is _track:
            job.dataset.require_video("the track baseline")
        self._job, self.label = job, f"{config.planner}: {summary.format(seed=job.seed)}"
        self._episodes = {episode.episode_id: episode for episode in job.episodes}

    def provenance(self) -> dict[str, Any]:
        return {"settings": {"seed": self._job.seed} if self._rule is _random else {}}

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        return _TrueTour(self._rule, Tour(recording.video.parent), self._episodes, self._job.seed)

    def restore(self, state: Memory) -> MappedTour:
        raise InputError("a baseline keeps no place")


class _TrueTour(MappedTour):
    def __init__(self, rule: Rule, tour: Tour, episodes: dict[str, Episode], seed: int) -> None:
        self._rule, self._tour, self._episodes, self._seed = rule, tour, episodes, seed
        self.map = tour.map()
        self.map_text = map_text(self.map, "json") if rule is _reference else None

    @cached_property
    def track(self) -> CameraTrack:
        return CameraTrack([pose.point for pose in self._tour.poses()])

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        for query in queries:
            rng = stream("random planner", self._seed, query.id)
            yield Answer(query, plan_text(self._rule(self._episodes[query.id], self, rng), "json"))
