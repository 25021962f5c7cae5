"""The embedded navigator: exact shortest paths in a polygon, and a greedy walker with discrete actions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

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


class PolygonNavigator:
    """A shortest path bends only at reflex corners, so their visibility graph holds every one."""

    def __init__(self, floor: Floor, agent: Agent) -> None:
        self.floor = floor
        self._agent = agent
        self._space = floor.polygon.buffer(_SLACK_M, join_style="mitre", mitre_limit=2)
        shapely.prepare(self._space)
        self._corners, self._sides = _reflex_corners(floor.polygon)
        self._sight = lru_cache(maxsize=8192)(self._corners_in_sight)

        count = len(self._corners)
        tangent = np.array([self._tangent(corner) for corner in self._corners], bool).reshape(count, count)
        i, j = np.nonzero(np.triu(tangent & tangent.T, 1))
        clear = self._clear(self._corners[i], self._corners[j])
        i, j = i[clear], j[clear]
        lengths = np.linalg.norm(self._corners[i] - self._corners[j], axis=1)
        graph = csr_matrix((lengths, (i, j)), shape=(count, count))
        self._between, self._before = csgraph.dijkstra(graph, directed=False, return_predecessors=True)

    def snap(self, point: Point) -> Point | None:
        nearest = self.floor.nearest(point)
        return nearest if math.dist(point, nearest) <= MAX_SNAP_M else None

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
        points, path = [start], self._path(start, goal)
        while path and path_length(path) >= self._agent.arrival_m:
            path, yaw_deg = self._best_step(path, yaw_deg)
            if path:
                points.append(path[0])
        return Walk(points, yaw_deg, arrived=path is not None)

    def _best_step(self, path: list[Point], yaw_deg: float) -> tuple[list[Point] | None, float]:
        """Turn and step so as to shorten ``path``: what is left of it, or ``None`` if nothing helps."""
        step_m, turn_deg = self._agent.step_m, self._agent.turn_deg
        ahead = shapely.LineString(path).interpolate(step_m)
        aim = round(left_turn_deg(yaw_deg, bearing_deg(path[0], (ahead.x, ahead.y))) / turn_deg)
        widest = round(180 / turn_deg)
        length_m = path_length(path)
        best, best_yaw, best_gain_m = None, yaw_deg, 0.02 * step_m
        for turns in sorted(range(1 - widest, widest + 1), key=abs):
            heading = (yaw_deg + (aim + turns) * turn_deg) % 360
            rest = self._rejoin(self._forward(path[0], heading), path)
            if rest and length_m - path_length(rest) > best_gain_m:
                best, best_yaw, best_gain_m = rest, heading, length_m - path_length(rest)
            if best_gain_m > _FULL_GAIN * step_m or (best_gain_m > 0.5 * step_m and abs(turns) > 2):
                break
        return best, best_yaw

    def _forward(self, point: Point, yaw_deg: float) -> Point:
        """One step. As in Habitat, an agent that walks into a wall slides along it."""
        end = advance(point, yaw_deg, self._agent.step_m)
        if self._clear(point, [end])[0]:
            return end
        end = self.floor.nearest(end)
        return end if self._clear(point, [end])[0] else point

    def _rejoin(self, point: Point, path: list[Point]) -> list[Point] | None:
        """The path on from ``point``. Most steps keep to ``path``, and need no new search."""
        seen = np.flatnonzero(self._clear(point, path[1:_CORNERS_AHEAD]))
        if len(seen):
            rest = [point, *path[seen[-1] + 1 :]]
            if path_length(path) - path_length(rest) > _FULL_GAIN * self._agent.step_m:
                return rest
        return self._path(point, path[-1])

    def _path(self, start: Point, goal: Point) -> list[Point] | None:
        if self._clear(start, [goal])[0]:
            return [start, goal]
        (firsts, first_m), (lasts, last_m) = self._sight(start), self._sight(goal)
        totals = first_m[:, None] + self._between[firsts[:, None], lasts] + last_m
        if not totals.size:
            return None
        i, j = divmod(totals.argmin(), len(lasts))
        corners = [firsts[i]]
        while corners[-1] != lasts[j]:
            corners.append(self._before[lasts[j], corners[-1]])
        return [start, *((x, z) for x, z in self._corners[corners].tolist()), goal]

    def _corners_in_sight(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """The corners at which a path from ``point`` can first bend, and their distances."""
        corners = np.flatnonzero(self._tangent(point))
        corners = corners[self._clear(point, self._corners[corners])]
        return corners, np.linalg.norm(self._corners[corners] - point, axis=1)

    def _tangent(self, point: Point) -> np.ndarray:
        """For each corner, whether the line from ``point`` grazes it rather than runs into it."""
        before, after = _cross(self._sides, self._corners - point)
        return (before * after >= 0) | (np.minimum(abs(before), abs(after)) < 2 * _SLACK_M)

    def _clear(self, starts: Point | np.ndarray, ends: Sequence[Point] | np.ndarray) -> np.ndarray:
        segments = np.empty((len(ends), 2, 2))
        segments[:, 0], segments[:, 1] = starts, ends
        return shapely.contains_properly(self._space, shapely.linestrings(segments))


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
