"""The embedded navigator: exact shortest paths in a polygon, and a greedy walker with discrete actions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import csgraph, csr_matrix

from navmind.core.embodiment import Agent
from navmind.core.floor import MAX_SNAP_M, Floor
from navmind.core.geometry import Point, advance, bearing_deg, left_turn_deg, path_length
from navmind.sim.base import Walk

# Sight lines may stray this far outside the floor, so that points on its edge, also when
# rounded to the millimetre, see one another.
_SLACK_M = 0.002
_CORNERS_AHEAD = 6
_FULL_GAIN = 0.9
_MARGIN_M = 0.02  # on bounds that the slack blurs


class _Route(NamedTuple):
    path: list[Point]
    length_m: float
    least_m: float
    """No path between its ends is shorter."""

    @classmethod
    def shortest(cls, path: list[Point]) -> _Route:
        length_m = path_length(path)
        return cls(path, length_m, length_m)

    def bound_m(self, point: Point) -> float:
        """A path from a point in sight of the start that is shorter than this must cross a wall."""
        return self.least_m - math.dist(self.path[0], point) - _MARGIN_M


class PolygonNavigator:
    """A shortest path bends only at reflex corners, so their visibility graph holds every one."""

    def __init__(self, floor: Floor, agent: Agent) -> None:
        self.floor = floor
        self._agent = agent
        self._space = floor.polygon.buffer(_SLACK_M, join_style="mitre", mitre_limit=2)
        shapely.prepare(self._space)
        self._corners, sides = _reflex_corners(floor.polygon)
        # One contiguous array for each coordinate, since numpy is slow on short rows.
        (self._x, self._z), self._sides = self._corners.T.copy(), sides.transpose(0, 2, 1).copy()
        self._points: list[Point] = [(x, z) for x, z in self._corners.tolist()]
        self._side_rows = np.concatenate(sides, axis=1).tolist()
        self._sight = lru_cache(maxsize=8192)(self._corners_in_sight)
        self._onward = lru_cache(maxsize=4)(self._ways_to)
        widest = round(180 / agent.turn_deg)
        self._turns = sorted(range(1 - widest, widest + 1), key=abs)

        count = len(self._corners)
        tangent = self._tangent(self._corners[:, :1], self._corners[:, 1:])
        i, j = np.nonzero(np.triu(tangent & tangent.T, 1))
        clear = self._clear(_segments(self._corners[i], self._corners[j]))
        i, j = i[clear], j[clear]
        lengths = np.linalg.norm(self._corners[i] - self._corners[j], axis=1)
        graph = csr_matrix((lengths, (i, j)), shape=(count, count))
        self._between, self._before = csgraph.dijkstra(graph, directed=False, return_predecessors=True)

    def snap(self, point: Point) -> Point | None:
        nearest = self.floor.nearest(point)
        return nearest if math.dist(point, nearest) <= MAX_SNAP_M else None

    def elevation(self, point: Point) -> float:
        return self.floor.height

    def shortest_path(self, start: Point, goals: Sequence[Point]) -> list[Point] | None:
        best, best_m = None, math.inf
        for goal in sorted(goals, key=lambda goal: math.dist(start, goal)):
            if math.dist(start, goal) >= best_m:
                break
            path = self._path(start, goal)
            if path and path_length(path) < best_m:
                best, best_m = path, path_length(path)
        return best

    def walk(self, start: Point, yaw_deg: float, goal: Point) -> Walk:
        path = self._path(start, goal)
        points, route = [start], _Route.shortest(path) if path else None
        while route and route.length_m >= self._agent.arrival_m:
            route, yaw_deg = self._best_step(route, yaw_deg)
            if route:
                points.append(route.path[0])
        return Walk(points, yaw_deg, arrived=route is not None)

    def _best_step(self, route: _Route, yaw_deg: float) -> tuple[_Route | None, float]:
        """Turn and step so as to shorten ``route``: what is left of it, or ``None`` if nothing helps."""
        step_m, turn_deg = self._agent.step_m, self._agent.turn_deg
        aim = round(left_turn_deg(yaw_deg, bearing_deg(route.path[0], _along(route.path, step_m))) / turn_deg)
        best, best_yaw, best_gain_m = None, yaw_deg, 0.02 * step_m
        for turns in self._turns:
            heading = (yaw_deg + (aim + turns) * turn_deg) % 360
            rest = self._step(route, heading, route.length_m - best_gain_m)
            if rest and route.length_m - rest.length_m > best_gain_m:
                best, best_yaw, best_gain_m = rest, heading, route.length_m - rest.length_m
            if best_gain_m > _FULL_GAIN * step_m or (best_gain_m > 0.5 * step_m and abs(turns) > 2):
                break
        return best, best_yaw

    def _step(self, route: _Route, yaw_deg: float, to_beat_m: float) -> _Route | None:
        """The route on from one step ahead; ``None`` may stand for one no shorter than ``to_beat_m``."""
        here = route.path[0]
        end = advance(here, yaw_deg, self._agent.step_m)
        moved, rest = self._rejoin(route, end)
        if not moved:  # as in Habitat, an agent that walks into a wall slides along it
            end = self.floor.nearest(end)
            if route.bound_m(end) > to_beat_m:
                return None
            moved, rest = self._rejoin(route, end)
        if not moved:
            end, rest = here, self._rejoin(route, here)[1]
        # Most steps keep to the route, and need no new search.
        if rest and route.length_m - rest.length_m > _FULL_GAIN * self._agent.step_m:
            return rest
        return self._reroute(end, route.path[-1], route.bound_m(end), to_beat_m)

    def _rejoin(self, route: _Route, point: Point) -> tuple[bool, _Route | None]:
        """Whether the way to ``point`` is clear, and the route from there by the last corner in sight."""
        path, bound_m = route.path, route.bound_m(point)
        ahead, tail_m = [], route.length_m
        for index in range(1, min(len(path), _CORNERS_AHEAD)):
            tail_m -= math.dist(path[index - 1], path[index])
            if math.dist(point, path[index]) + tail_m >= bound_m:
                ahead.append(index)
        moved, *seen = self._clear([(path[0], point), *((point, path[index]) for index in ahead)]).tolist()
        if not any(seen):
            return moved, None
        rest = [point, *path[max(compress(ahead, seen)) :]]
        return moved, _Route(rest, path_length(rest), route.least_m - math.dist(path[0], point))

    def _reroute(self, start: Point, goal: Point, least_m: float, most_m: float) -> _Route | None:
        """`_path`, for a length that is known to lie within bounds. They leave few sight lines to test."""
        onward_m, lasts = self._onward(goal)
        via_m = np.hypot(self._x - start[0], self._z - start[1]) + onward_m
        (firsts,) = ((least_m <= via_m) & (via_m <= most_m)).nonzero()
        ways = [(via_m[first], first) for first in firsts.tolist() if self._grazes(start, first)]
        ends = [goal] * (least_m <= math.dist(start, goal) <= most_m)
        direct = len(ends)
        ends += [self._points[first] for _, first in ways]
        seen = self._clear([(start, end) for end in ends]).tolist() if ends else []
        if not any(seen):
            return None
        if direct and seen[0]:
            return _Route.shortest([start, goal])
        _, first = min(compress(ways, seen[direct:]))
        return _Route.shortest([start, *self._chain(first, lasts[first]), goal])

    def _path(self, start: Point, goal: Point) -> list[Point] | None:
        if self._clear([(start, goal)])[0]:
            return [start, goal]
        (firsts, first_m), (lasts, last_m) = self._sight(start), self._sight(goal)
        totals = first_m[:, None] + self._between[firsts[:, None], lasts] + last_m
        if not totals.size:
            return None
        i, j = divmod(totals.argmin(), len(lasts))
        return [start, *self._chain(firsts[i], lasts[j]), goal]

    def _chain(self, first: int, last: int) -> list[Point]:
        corners, before = [first], self._before[last]
        while corners[-1] != last:
            corners.append(before.item(corners[-1]))
        return [self._points[corner] for corner in corners]

    def _ways_to(self, goal: Point) -> tuple[np.ndarray, list[int]]:
        """From every corner, the distance on foot to ``goal`` and the last corner on the way."""
        lasts, last_m = self._sight(goal)
        if not len(lasts):
            return np.full(len(self._points), math.inf), []
        totals = self._between[lasts] + last_m[:, None]
        return totals.min(axis=0), lasts[totals.argmin(axis=0)].tolist()

    def _corners_in_sight(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """The corners at which a path from ``point`` can first bend, and their distances."""
        (corners,) = self._tangent(*point).nonzero()
        corners = corners[self._clear(_segments(point, self._corners[corners]))]
        return corners, np.linalg.norm(self._corners[corners] - point, axis=1)

    def _grazes(self, point: Point, corner: int) -> bool:
        """`_tangent` for one corner, in plain floats."""
        (x, z), (ax, az, bx, bz) = self._points[corner], self._side_rows[corner]
        dx, dz = x - point[0], z - point[1]
        before, after = ax * dz - az * dx, bx * dz - bz * dx
        return before * after >= 0 or min(abs(before), abs(after)) < 2 * _SLACK_M

    def _tangent(self, x: float | np.ndarray, z: float | np.ndarray) -> np.ndarray:
        """For each corner, whether the line from a point grazes it rather than runs into it."""
        dx, dz = self._x - x, self._z - z
        before, after = (side_x * dz - side_z * dx for side_x, side_z in self._sides)
        return (before * after >= 0) | (np.minimum(abs(before), abs(after)) < 2 * _SLACK_M)

    def _clear(self, segments: np.ndarray | Sequence[tuple[Point, Point]]) -> np.ndarray:
        return shapely.contains_properly(self._space, shapely.linestrings(np.asarray(segments, float)))


def _segments(starts: Point | np.ndarray, ends: np.ndarray) -> np.ndarray:
    segments = np.empty((len(ends), 2, 2))
    segments[:, 0], segments[:, 1] = starts, ends
    return segments


def _along(path: Sequence[Point], distance_m: float) -> Point:
    """The point that far along ``path``, or its end."""
    for (x, z), (next_x, next_z) in zip(path, path[1:]):
        dx, dz = next_x - x, next_z - z
        length_m = math.sqrt(dx * dx + dz * dz)
        if length_m > distance_m:
            return x + distance_m / length_m * dx, z + distance_m / length_m * dz
        distance_m -= length_m
    return path[-1]


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _reflex_corners(polygon: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """The corners that jut into the free space, (n, 2), and unit vectors along their sides, (2, n, 2)."""
    corners, sides = [], []
    for ring in shapely.get_rings(shapely.geometry.polygon.orient(polygon)):
        points = shapely.get_coordinates(ring)[:-1]
        both = np.stack([np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)]) - points
        reflex = _cross(both[0], both[1]) > 0
        corners.append(points[reflex])
        sides.append((both / np.linalg.norm(both, axis=2, keepdims=True))[:, reflex])
    return np.concatenate(corners), np.concatenate(sides, axis=1)
