"""The walls that a tour saw, as points at eye height.

Annotated wall boxes will not do: in scans, one box often spans an L-shaped or slanting wall and
the room inside it.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial import cKDTree

from navmind.core.geometry import Box, Point

SPACING_M = 0.025
_REACH_M = 0.04
# A sight line stops this far short of its target, which may itself touch a wall.
_SHORT_M = 0.08


def thin(points: np.ndarray, spacing_m: float = SPACING_M) -> np.ndarray:
    """One of the (n, 2) points from each cell of a grid."""
    cells = np.floor(points / spacing_m).astype(np.int64)
    return points[np.unique(cells[:, 0] * 2**32 + cells[:, 1], return_index=True)[1]]


class Walls:
    def __init__(self, points: np.ndarray) -> None:
        self.points = thin(points)
        self._tree = cKDTree(self.points)

    def touch(self, point: Point) -> bool:
        """Whether the point lies on a wall, as a painting does."""
        return bool(self._tree.query(point)[0] < _SHORT_M)

    def separate(self, point: Point, box: Box) -> bool:
        """Whether a wall crosses the shortest line from ``point`` to ``box``."""
        target = box.nearest(point)
        length_m = math.dist(point, target)
        shares = np.arange(0, length_m - _SHORT_M, SPACING_M)[:, None] / (length_m or 1)
        samples = point + shares * np.subtract(target, point)
        return bool((self._tree.query(samples, distance_upper_bound=_REACH_M)[0] < _REACH_M).any())
