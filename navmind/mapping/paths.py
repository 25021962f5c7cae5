"""Exact shortest paths in a floor's polygon."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from scipy.sparse import csgraph, csr_matrix

from navmind.core.floor import MAX_SNAP_M, Floor
from navmind.core.geometry import Point, path_length

# Sight lines may stray this far outside the floor, so that points on its edge, also when
# rounded to the millimetre, see one another.
SLACK_M = 0.002


class PolygonPaths:
    """Shortest paths by the visibility graph of the reflex corners, the only places where one bends."""

    def __init__(self, floor: Floor) -> None:
        self.floor = floor
        self._space = floor.polygon.buffer(SLACK_M, join_style="mitre", mitre_limit=2)
        shapely.prepare(self._space)
        self._corners, sides = _reflex_corners(floor.polygon)
        # One contiguous array for each coordinate, since numpy is slow on short rows.
        (self._x, self._z), self._sides = self._corners.T.copy(), sides.transpose(0, 2, 1).copy()
        self._points: list[Point] = [(x, z) for x, z in self._corners.tolist()]
        self._sight = lru_cache(maxsize=8192)(self._corners_in_sight)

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

    def shortest_path(self, start: Point, goals: Sequence[Point]) -> list[Point] | None:
        best, best_m = None, math.inf
        for goal in sorted(goals, key=lambda goal: math.dist(start, goal)):
            if math.dist(start, goal) >= best_m:
                break
            path = self._path(start, goal)
            if path and path_length(path) < best_m:
                best, best_m = path, path_length(path)
        return best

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

    def _corners_in_sight(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        """The corners at which a path from ``point`` can first bend, and their distances."""
        (corners,) = self._tangent(*point).nonzero()
        corners = corners[self._clear(_segments(point, self._corners[corners]))]
        return corners, np.linalg.norm(self._corners[corners] - point, axis=1)

    def _tangent(self, x: float | np.ndarray, z: float | np.ndarray) -> np.ndarray:
        """For each corner, whether the line from a point grazes it rather than runs into it."""
        dx, dz = self._x - x, self._z - z
        before, after = (side_x * dz - side_z * dx for side_x, side_z in self._sides)
        return (before * after >= 0) | (np.minimum(abs(before), abs(after)) < 2 * SLACK_M)

    def _clear(self, segments: np.ndarray | Sequence[tuple[Point, Point]]) -> np.ndarray:
        return shapely.contains_properly(self._space, shapely.linestrings(np.asarray(segments, float)))


def _segments(starts: Point | np.ndarray, ends: np.ndarray) -> np.ndarray:
    segments = np.empty((len(ends), 2, 2))
    segments[:, 0], segments[:, 1] = starts, ends
    return segments


def _reflex_corners(polygon: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """The corners that jut into the free space, (n, 2), and unit vectors along their sides, (2, n, 2)."""
    corners, sides = [], []
    for ring in shapely.get_rings(shapely.geometry.polygon.orient(polygon)):
        points = shapely.get_coordinates(ring)[:-1]
        both = np.stack([np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)]) - points
        (ax, az), (bx, bz) = both.transpose(0, 2, 1)
        reflex = ax * bz - az * bx > 0
        corners.append(points[reflex])
        sides.append((both / np.linalg.norm(both, axis=2, keepdims=True))[:, reflex])
    return np.concatenate(corners), np.concatenate(sides, axis=1)
