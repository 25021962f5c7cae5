"""A user's own planner, from ``--planner MODULE:FUNCTION``. docs/developing.md gives what it must have."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from navmind.core.errors import InputError, NoRoute
from navmind.core.files import validated
from navmind.core.geometry import Box
from navmind.core.plugins import load_function
from navmind.core.records import MAX_COORDINATE_M, MAX_STEPS, CognitiveMap, Endpoint, Plan, Pose
from navmind.formats.dataset import Dataset
from navmind.formats.parsing import UnusableAnswer, parse_plan
from navmind.formats.text_forms import map_text, plan_text
from navmind.mapping.queries import plain
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory
from navmind.planners.paths import planned_path, step_to
from navmind.recordings.conversion import write_own_layout
from navmind.recordings.recording import Recording


class OwnPlanner(TourPlanner):
    """Fills in what the user's planner leaves out, and calls it from one thread at a time."""

    always_maps = False

    def __init__(self, config: PlannerConfig, job: PredictionJob | None = None) -> None:
        self.identity, self._lock = config.planner, threading.Lock()
        with self.turn():
            self._planner = load_function(config.planner, "--planner")()
        self.require(self._planner, "map_tour", "what it returns")
        self.label = getattr(self._planner, "label", config.planner)
        if not isinstance(self.label, str):
            raise InputError(f"{self.identity}: its label must be a string, not {self.label!r:.60}")
        if job:
            job.dataset.require_video("your own planner")
        if job and (truth := self.truth_seen(job.dataset)):
            self.label += f", {truth}"

    def truth_seen(self, dataset: Dataset) -> str:
        # By the folders, since those are what a recording hands over, whatever the manifest says.
        is_given = any(dataset.root.glob("tours/*/depth")) or any(dataset.root.glob("tours/*/labels"))
        return "given the simulator's depth and masks" if is_given else ""

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        track = [pose.point for pose in recording.tour_poses()] if recording.poses else []
        with TemporaryDirectory(prefix="navmind-") as folder:
            # As for an upload, so that a planner need read only one layout.
            plain_recording = write_own_layout(recording, Path(folder)) if recording.contents else recording
            with self.turn():
                tour = self._planner.map_tour(plain_recording, *([] if given_map is None else [given_map]))
        return OwnTour(self, tour, Memory.of(self.identity, recording.up, track))

    def restore(self, state: Memory) -> MappedTour:
        self.require(self._planner, "restore", "the planner")
        with self.turn():
            return OwnTour(self, self._planner.restore(state.state), state)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Run the user's code, one thread at a time."""
        try:
            with self._lock:
                yield
        except OSError as error:  # the command line would show it as bad input, with no traceback
            raise RuntimeError(f"{self.identity} failed: {error}") from error

    def require(self, holder: object, method: str, what: str) -> None:
        if not callable(getattr(holder, method, None)):
            raise InputError(f"{self.identity}: {what} has no {method}(). See docs/developing.md.")


class OwnTour(MappedTour):
    def __init__(self, planner: OwnPlanner, tour: Any, memory: Memory) -> None:
        planner.require(tour, "plan", "the mapped tour")
        self._planner, self._tour, self._memory, self.label = planner, tour, memory, planner.label
        if (own_map := getattr(tour, "map", None)) is not None:
            name = f"{planner.identity}: the mapped tour's map"
            if not isinstance(own_map, (CognitiveMap, Mapping)):
                raise InputError(f"{name} must be a CognitiveMap or a dict, not a {type(own_map).__name__}")
            self.map = validated(CognitiveMap, dict(own_map), name)
            self.map_text = map_text(self.map, "json")

    def state(self) -> Memory:
        return self._memory

    def saved(self) -> bytes:
        self._planner.require(self._tour, "state", "the place cannot be saved, since the mapped tour")
        with self._planner.turn():
            state = self._tour.state()
        try:
            state = json.loads(json.dumps(state, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self._planner.identity}: state() must give JSON values. {error}") from None
        return self._memory.model_copy(update={"state": state}).model_dump_json().encode()

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        for query, result in zip(queries, self._ask(queries)):
            try:
                yield self._answer(query, result)
            except NoRoute as reason:
                if query.ends:
                    raise
                yield Answer.no_route(query, reason)

    def _ask(self, queries: Sequence[Query]) -> list[Any]:
        try:
            with self._planner.turn():
                given = self._tour.plan(list(queries))
                results = [] if given is None else list(given)
        except NoRoute as reason:  # it does not say which query it is about
            return [reason] if len(queries) == 1 else [self._ask([query])[0] for query in queries]
        if len(results) != len(queries):
            raise InputError(
                f"{self._planner.identity}: plan() must give one answer for each query, "
                f"and gave {len(results)} for {len(queries)}"
            )
        return results

    def _answer(self, query: Query, result: Any) -> Answer:
        if result is None or isinstance(result, NoRoute):
            raise result or NoRoute(f"the planner knows no way to {query.goal!r}")
        start: Any = query.start if isinstance(query.start, Pose) else None
        if isinstance(result, str):
            if not query.ends:
                return Answer(query, result)
            try:
                plan = parse_plan(result)
            except UnusableAnswer as reason:
                raise NoRoute(f"the planner's answer is not a plan: {reason}") from None
        else:
            points = self._waypoints(result)
            if query.ends and start is None:  # a route begins at the first, where a scored agent walks to it
                start, points = points[0], points[1:] or points
            plan = _through(points, query, start.point if isinstance(start, Pose) else start or points[0])
        return Answer(query, plan_text(plan, "json"), path=planned_path(plan, self.map, start))

    def _waypoints(self, result: Any) -> list[tuple[float, float]]:
        try:
            points = np.array(list(result), dtype=float)
        except (TypeError, ValueError):
            points = np.zeros(1)
        if not len(points):
            raise NoRoute("the planner gave no waypoint")
        if points.shape[1:] != (2,):
            raise InputError(
                f"{self._planner.identity}: an answer is a list of (x, z) waypoints, a plan as text or None, "
                f"not {str(result)[:80]}"
            )
        if not (np.abs(points) < MAX_COORDINATE_M - 1).all():
            raise NoRoute(f"a waypoint is not within {MAX_COORDINATE_M} m of the origin")
        # Repeats in a row, as from a camera that turns on the spot, would be scored as a looping answer.
        distinct = [(x, z) for (x, z), _ in groupby(points.round(2).tolist())]
        if len(distinct) > MAX_STEPS:
            raise NoRoute(f"the planner gave {len(distinct)} waypoints, and the limit is {MAX_STEPS}")
        return distinct


def _through(points: Sequence[tuple[float, float]], query: Query, origin: tuple[float, float]) -> Plan:
    """The plan whose steps have these waypoints. The last is taken for the goal's position."""
    return Plan(
        start=Endpoint(label=_noun(query.start), bbox=Box.around(origin, 0, 0)),
        steps=list(map(step_to, points)),
        goal=Endpoint(label=_noun(query.goal), bbox=Box.around(points[-1], 0, 0)),
    )


def _noun(end: str | Pose) -> str:
    return plain(end).removeprefix("the ") if isinstance(end, str) else "here"
