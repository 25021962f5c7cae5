"""Chains from a graph search on a cognitive map alone, which shows no walls and no floor."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from navmind.core.geometry import BEARINGS, Box, advance, waypoint
from navmind.core.records import DOORWAY, MAX_STEPS, CognitiveMap, Landmark, Step

# Costs are in metres of detour.
_STEP_COST_M = 1.0
_EASY_LEG_M, _PER_M_LONGER = 4.0, 3.0
_OTHER_ROOM_COST_M = 100.0  # so only if no doorways lead there
_MARGIN_M, _PER_M_OUTSIDE = 0.3, 12.0  # of a room's extent
_BERTH_M, _PER_M_TOO_NEAR = 0.25, 8.0  # to other furniture
_CORNER_COST_M = 0.5
_SLANTING = 0.4  # a doorway's shorter side, as a share of its longer
_BEYOND_M = 1.5


class _Places(NamedTuple):
    """Some steps, and of each: its waypoint, its cost, and two rooms."""

    steps: list[Step]
    points: np.ndarray
    costs_m: np.ndarray
    rooms: np.ndarray
    """The room in which it ends."""
    behind: np.ndarray
    """At a doorway, the room from which one goes through to it. Elsewhere the same room."""


class MapSearch:
    """Goes from room to room by the doorways. On the paper's map, regions stand in for rooms."""

    def __init__(self, cognitive_map: CognitiveMap) -> None:
        furniture = [one for one in cognitive_map.landmarks if one.label != DOORWAY]
        doorways = [one for one in cognitive_map.landmarks if one.label == DOORWAY]
        regions = {id: region.id for region in cognitive_map.regions for id in region.landmarks}
        self._rooms = {one.id: one.rooms or [regions.get(one.id, 0)] for one in furniture}
        self._rooms |= {one.id: one.rooms or self._guess_rooms(one.bbox, furniture) for one in doorways}
        self._boxes = np.reshape([one.bbox for one in furniture], (-1, 4))
        boxes: dict[int, list[Box]] = {}
        for one in cognitive_map.landmarks:
            for room in self._rooms[one.id]:
                boxes.setdefault(room, []).append(one.bbox)
        self._extents = {room: (np.min(b, axis=0)[::2], np.max(b, axis=0)[1::2]) for room, b in boxes.items()}
        self._beside, self._ways_from = cache(self._places_beside), cache(self._search_from)
        steps, *columns = zip(
            *(self._beside(one.id, one.label, one.bbox) for one in furniture),
            *map(self._both_sides, doorways),
        )
        self._places = places = _Places([s for some in steps for s in some], *map(np.concatenate, columns))
        legs_m = _legs_m(places.points, places.rooms, places)
        self._apart_m, self._before = csgraph.dijkstra(legs_m, return_predecessors=True)

    def steps(self, start: Step, goal: Step, sides: Collection[int] = BEARINGS) -> list[Step]:
        """A chain between two things, each given as any step to it, to one of the goal's ``sides``."""
        points, rooms, reached_m, firsts = self._ways_from(start)
        ends = self._beside(goal.lm, goal.sem, goal.bbox)
        totals_m = (
            reached_m[:, None]
            + _legs_m(points, rooms, ends)
            + [0 if r in sides else np.inf for r in BEARINGS]
        )
        row, end = divmod(int(totals_m.argmin()), len(BEARINGS))
        chain = [ends.steps[end]]
        if row < len(firsts):
            first = firsts[row]
            while row >= 0:
                chain.append(self._places.steps[row])
                row = self._before[first, row]
        return chain[:MAX_STEPS][::-1]

    def _search_from(self, start: Step) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The point, room and cost of each place and then of the start, and the first place on each way."""
        places, beside = self._places, self._beside(start.lm, start.sem, start.bbox)
        # The agent is on some open side of the start, and the map does not say which.
        here = np.average(beside.points, axis=0, weights=np.exp(beside.costs_m.min() - beside.costs_m))[None]
        through_m = _legs_m(here, beside.rooms[:1], places).T + self._apart_m
        points, rooms = np.vstack([places.points, here]), np.append(places.rooms, beside.rooms[0])
        return points, rooms, np.append(through_m.min(axis=0), 0), through_m.argmin(axis=0)

    def _places_beside(self, lm: int, label: str, box: Box) -> _Places:
        """Furniture stands against the walls, so the floor is within the extent of a room's landmarks."""
        room = self._rooms[lm][0]
        (low, high), points = self._extents[room], np.array([waypoint(box, rel) for rel in BEARINGS])
        outside_m = (np.maximum(low - points, points - high) + _MARGIN_M).clip(0).sum(axis=1)
        gaps_m = np.maximum(self._boxes[:, ::2] - points[:, None], points[:, None] - self._boxes[:, 1::2])
        too_near_m = (_BERTH_M - gaps_m.max(axis=2).min(axis=1, initial=np.inf)).clip(0)
        costs_m = _PER_M_OUTSIDE * outside_m + _PER_M_TOO_NEAR * too_near_m + [0, _CORNER_COST_M] * 4
        steps, rooms = [Step(lm=lm, sem=label, rel=rel, bbox=box) for rel in BEARINGS], np.full(8, room)
        return _Places(steps, points, costs_m, rooms, rooms)

    def _both_sides(self, doorway: Landmark) -> _Places:
        box, rooms = doorway.bbox, np.take(self._rooms[doorway.id], [0, -1])
        first, second = (np.mean(self._extents[room], axis=0) for room in rooms)
        into_first = max(_ways_through(box), key=lambda rel: (first - second) @ advance((0, 0), rel, 1))
        steps = [Step(lm=doorway.id, sem=DOORWAY, rel=into_first + turn, bbox=box) for turn in (0, 180)]
        return _Places(
            steps, np.array([waypoint(box, s.rel) for s in steps]), np.zeros(2), rooms, rooms[::-1]
        )

    def _guess_rooms(self, doorway: Box, furniture: Sequence[Landmark]) -> list[int]:
        """The regions of the furniture that is nearest to a point beyond each side."""
        points = [advance(doorway.centre, _ways_through(doorway)[0], way) for way in (_BEYOND_M, -_BEYOND_M)]
        nearest = (min(furniture, key=lambda one: one.bbox.distance(at), default=None) for at in points)
        return [self._rooms[one.id][0] if one else 0 for one in nearest]


def _ways_through(doorway: Box) -> tuple[int, ...]:
    across_m, along_m = doorway.size
    if min(across_m, along_m) > _SLANTING * max(across_m, along_m):
        return 45, 135, 225, 315
    return (90, 270) if across_m < along_m else (0, 180)


def _legs_m(points: np.ndarray, rooms: np.ndarray, ends: _Places) -> np.ndarray:
    """The (points, ends) costs of walking straight from points in these rooms."""
    lengths_m = cdist(points, ends.points)
    is_walled = (rooms[:, None] != ends.rooms) & (rooms[:, None] != ends.behind)
    extra_m = _PER_M_LONGER * (lengths_m - _EASY_LEG_M).clip(0) + _OTHER_ROOM_COST_M * is_walled
    return lengths_m + extra_m + _STEP_COST_M + ends.costs_m
