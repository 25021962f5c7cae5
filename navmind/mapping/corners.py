"""The corners that jut into a floor, the only places where a shortest path bends, and their sight lines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import shapely

from navmind.core.geometry import Point

# Sight lines may stray this far outside the floor, so that points on its edge, also when
# rounded to the millimetre, see one another.
SLACK_M = 0.002

_SWEEP_FROM = 200  # sight lines from one point: fewer are quicker to test one by one
_WIDEST_EDGES = 16


class Corners:
    """A polygon's reflex corners, each known by its index in `points`."""

    def __init__(self, polygon: shapely.Polygon) -> None:
        self._space = with_slack(polygon)
        self._array, sides = _reflex_corners(polygon)
        # One contiguous array for each coordinate, since numpy is slow on short rows.
        (self.x, self.z), self._sides = self._array.T.copy(), sides.transpose(0, 2, 1).copy()
        self._side_rows = self._sides.reshape(4, -1).T.tolist()
        self.points: list[Point] = [(x, z) for x, z in self._array.tolist()]

    def clear(self, segments: np.ndarray | Sequence[tuple[Point, Point]]) -> np.ndarray:
        """Whether each segment keeps to the floor."""
        return shapely.contains_properly(self._space, shapely.linestrings(np.asarray(segments, float)))

    def distances(self, point: Point, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        dx, dz = self.x[among] - point[0], self.z[among] - point[1]
        return np.sqrt(dx * dx + dz * dz)

    def grazes(self, point: Point, corner: int) -> bool:
        """Whether the line from a point grazes a corner rather than runs into it."""
        (x, z), (ax, az, bx, bz) = self.points[corner], self._side_rows[corner]
        dx, dz = x - point[0], z - point[1]
        before, after = ax * dz - az * dx, bx * dz - bz * dx
        return before * after >= 0 or min(abs(before), abs(after)) < 2 * SLACK_M

    def first_bends(self, point: Point, among: np.ndarray | None = None) -> np.ndarray:
        """The corners at which a path from ``point`` can first bend."""
        among = np.arange(len(self.points)) if among is None else among
        grazed = _grazing(self._sides[..., among], self.x[among] - point[0], self.z[among] - point[1])
        return self._in_sight(point, among[grazed])

    def next_bends(self, corner: int) -> np.ndarray:
        """The corners at which a path that bends at this one can bend next."""
        x, z = self.points[corner]
        dx, dz = self.x - x, self.z - z
        grazed = _grazing(self._sides, dx, dz) & _grazing(self._sides[..., corner], dx, dz)
        grazed[corner] = False
        return self._in_sight((x, z), np.flatnonzero(grazed))

    def links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`next_bends` for all corners at once: both corners of each pair, and its length."""
        grazed = _grazing(self._sides, self.x - self.x[:, None], self.z - self.z[:, None])
        i, j = np.nonzero(np.triu(grazed & grazed.T, 1))
        clear = self.clear(_segments(self._array[i], self._array[j]))
        i, j = i[clear], j[clear]
        return i, j, np.linalg.norm(self._array[i] - self._array[j], axis=1)

    def _in_sight(self, point: Point, corners: np.ndarray) -> np.ndarray:
        if len(corners) < _SWEEP_FROM:
            return corners[self.clear(_segments(point, self._array[corners]))]
        if not shapely.contains_xy(self._space, *point):
            return corners[:0]
        x, z = self._edges
        targets = self.x[corners] - point[0], self.z[corners] - point[1]
        return np.sort(corners[_unhidden(x - point[0], z - point[1], *targets)])

    @cached_property
    def _edges(self) -> np.ndarray:
        """The edges that block sight, as (x and z, start and end, n)."""
        return edges(self._space).T.copy()


def edges(polygon: shapely.Polygon) -> np.ndarray:
    """A polygon's edges, (n, 2, 2). From inside, each runs towards a greater ``atan2(z, x)``."""
    points, ring = shapely.get_coordinates(_rings(polygon), return_index=True)
    return np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]


def with_slack(polygon: shapely.Geometry) -> shapely.Geometry:
    """A prepared copy of a floor's polygon, grown by `SLACK_M`."""
    space = polygon.buffer(SLACK_M, join_style="mitre", mitre_limit=2)
    shapely.prepare(space)
    return space


def _grazing(sides: np.ndarray, dx: np.ndarray, dz: np.ndarray) -> np.ndarray:
    """`Corners.grazes` for arrays of corners' sides and of lines' directions."""
    before, after = (side_x * dz - side_z * dx for side_x, side_z in sides)
    return (before * after >= 0) | (np.minimum(abs(before), abs(after)) < 2 * SLACK_M)


def _unhidden(edge_x: np.ndarray, edge_z: np.ndarray, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The indices of the points that no edge hides from the origin. Edges are (start and end, n).

    With the points in order of angle, those that an edge may hide are a run of them.
    """
    angles, ends = np.arctan2(z, x), np.arctan2(edge_z, edge_x)
    wraps = ends[1] < ends[0]
    spans = ends[1] - ends[0] + math.tau * wraps
    (facing,) = (spans < math.pi).nonzero()
    # The widest few hide most, which leaves short runs for the rest.
    widest = np.argpartition(-spans[facing], min(_WIDEST_EDGES, len(facing) - 1))[:_WIDEST_EDGES]
    seen = np.argsort(angles)
    for batch in facing[widest], facing:
        first, last = np.searchsorted(angles[seen], ends.take(batch, axis=1))
        counts = last - first + len(seen) * wraps[batch]
        runs = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
        points, blockers = seen.take(runs, mode="wrap"), np.repeat(batch, counts)
        (ax, bx), (az, bz) = edge_x.take(blockers, axis=1), edge_z.take(blockers, axis=1)
        is_hidden = np.zeros(len(x), bool)
        is_hidden[points[(bx - ax) * (z[points] - az) <= (bz - az) * (x[points] - ax)]] = True
        seen = seen[~is_hidden[seen]]
    return seen


def _segments(starts: Point | np.ndarray, ends: np.ndarray) -> np.ndarray:
    segments = np.empty((len(ends), 2, 2))
    segments[:, 0], segments[:, 1] = starts, ends
    return segments


def _rings(polygon: shapely.Polygon) -> np.ndarray:
    return shapely.get_rings(shapely.geometry.polygon.orient(polygon))


def _reflex_corners(polygon: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """The corners that jut into the free space, (n, 2), and unit vectors along their sides, (2, n, 2)."""
    corners, sides = [], []
    for ring in _rings(polygon):
        points = shapely.get_coordinates(ring)[:-1]
        points = points[(points != np.roll(points, 1, axis=0)).any(axis=1)]  # a point may be given twice
        both = np.stack([np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)]) - points
        (ax, az), (bx, bz) = both.transpose(0, 2, 1)
        reflex = ax * bz - az * bx > 0
        corners.append(points[reflex])
        sides.append((both / np.linalg.norm(both, axis=2, keepdims=True))[:, reflex])
    return np.concatenate(corners), np.concatenate(sides, axis=1)
