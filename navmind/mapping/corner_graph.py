"""Where a shortest path bends: looked up in a table of all pairs of corners, or searched for."""

from __future__ import annotations

import math
from functools import cache, lru_cache

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from navmind.core.geometry import Point
from navmind.mapping.corners import Corners


class CornerTable:
    """The ways between all pairs of corners. It answers at once, but grows by their square."""

    def __init__(self, corners: Corners) -> None:
        self._corners = corners
        self._sight = lru_cache(maxsize=8192)(self._first_bends)
        i, j, lengths = corners.links()
        graph = csr_matrix((lengths, (i, j)), shape=(len(corners.points),) * 2)
        self._between, self._before = csgraph.dijkstra(graph, directed=False, return_predecessors=True)

    def bends(self, start: Point, goal: Point) -> list[Point] | None:
        """The bends between two points that do not see each other, or ``None`` if there is no way."""
        (firsts, first_m), (lasts, last_m) = self._sight(start), self._sight(goal)
        totals = first_m[:, None] + self._between[firsts[:, None], lasts] + last_m
        if not totals.size or totals.min() == math.inf:
            return None
        i, j = divmod(totals.argmin(), len(lasts))
        return self.chain(firsts[i], lasts[j])

    def chain(self, first: int, last: int) -> list[Point]:
        """The way from one corner to another, with both."""
        corners, before = [first], self._before[last]
        while corners[-1] != last:
            corners.append(before.item(corners[-1]))
        return [self._corners.points[corner] for corner in corners]

    def ways_to(self, goal: Point) -> tuple[np.ndarray, list[int]]:
        """From every corner, the distance on foot to ``goal`` and the last corner on the way."""
        lasts, last_m = self._sight(goal)
        if not len(lasts):
            return np.full(len(self._between), math.inf), []
        totals = self._between[lasts] + last_m[:, None]
        return totals.min(axis=0), lasts[totals.argmin(axis=0)].tolist()

    def _first_bends(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        corners = self._corners.first_bends(point)
        return corners, self._corners.distances(point, corners)


class CornerSearch:
    """A* over the corners. What a corner sees is worked out when a search first reaches it, and kept."""

    def __init__(self, corners: Corners) -> None:
        self._corners = corners
        index = np.min_scalar_type(len(corners.points))
        self._next_bends = cache(lambda corner: corners.next_bends(corner).astype(index))

    def bends(self, start: Point, goal: Point, within_m: float) -> list[Point] | None:
        """As `CornerTable.bends`, but it looks only for ways of up to ``within_m``."""
        corners = self._corners
        behind_m, ahead_m = corners.distances(start), corners.distances(goal)
        near = np.flatnonzero(behind_m + ahead_m <= within_m)
        if not len(near) or not (lasts := set(corners.first_bends(goal, near).tolist())):
            return None
        walked_m, total_m = np.full((2, len(ahead_m)), math.inf)
        before = np.full(len(ahead_m), -1)
        reached = corners.first_bends(start, near)
        walked_m[reached], total_m[reached] = behind_m[reached], behind_m[reached] + ahead_m[reached]
        while True:
            corner = int(total_m.argmin())
            if total_m[corner] == math.inf or total_m[corner] > within_m:
                return None
            if corner in lasts:  # its estimate is exact, and no other is lower
                break
            total_m[corner] = math.inf
            reached = self._next_bends(corner).astype(int)
            via_m = walked_m[corner] + corners.distances(corners.points[corner], reached)
            is_shorter = via_m < walked_m[reached] - 1e-9  # corners in a row tie, but for rounding
            reached, via_m = reached[is_shorter], via_m[is_shorter]
            walked_m[reached], total_m[reached], before[reached] = via_m, via_m + ahead_m[reached], corner
        bends = []
        while corner >= 0:
            bends.append(corners.points[corner])
            corner = before.item(corner)
        return bends[::-1]
