"""Doorways: places where the free space passes through a narrow gap between walls.

Labels cannot find them, since archways have none and a labelled door may be shut.
"""

from __future__ import annotations

import numpy as np
import shapely
from scipy.spatial import Delaunay, cKDTree

from navmind.core.floor import Floor
from navmind.core.geometry import Box
from navmind.mapping.walls import Walls, thin

WIDTH_M = (0.55, 1.9)
APART_M = 0.8
_PROBE_M, _PAST_M = 0.5, 0.4
_WIDENING_M = 0.25
_BESIDE_M = 2.3  # no wall farther from the middle of a gap bears on it
_MOST_DOORWAYS = 500  # each is a landmark, and a map has a limit


def find_doorways(floor: Floor, walls: Walls) -> list[Box]:
    """A thin box across each doorway."""
    doorways: list[Box] = []
    tree, centres, shut = cKDTree(walls.points), np.empty((0, 2)), np.empty((0, 40, 2))
    for a, b in _gaps(thin(walls.points, 0.05)):
        x, z = middle = (a + b) / 2
        apart_m = np.hypot(*(centres - middle).T)
        if (apart_m < APART_M).any():
            continue
        near = walls.points[tree.query_ball_point(middle, _BESIDE_M)]
        if _is_doorway(a, b, floor, np.concatenate([near, *shut[apart_m < _BESIDE_M + WIDTH_M[1]]])):
            half_x, half_z = np.maximum(abs(b - a) / 2, 0.05)
            doorways.append(Box.around((x, z), half_x, half_z).rounded(2))
            if len(doorways) == _MOST_DOORWAYS:
                break
            centres = np.concatenate([centres, [doorways[-1].centre]])
            # From here on it counts as shut, or a corridor would seem to open out at each side door.
            shut = np.concatenate([shut, [np.linspace(a, b, 40)]])
    return doorways


def either_side(doorway: Box) -> np.ndarray:
    """(2, 2): a point just before a doorway, and one just past it."""
    through = np.eye(2)[np.argmin(doorway.size)] * _PAST_M
    return doorway.centre + np.array([through, -through])


def _gaps(points: np.ndarray) -> np.ndarray:
    """(n, 2, 2) pairs of wall points, narrowest first, at which the distance between walls is locally least.

    These are the Delaunay edges whose diametral circle is empty.
    """
    if len(points) < 4:
        return np.empty((0, 2, 2))
    triangles = Delaunay(points, qhull_options="QJ").simplices
    gaps = points[np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)]
    widths = np.linalg.norm(gaps[:, 0] - gaps[:, 1], axis=1)
    empty = cKDTree(points).query(gaps.mean(axis=1))[0] > widths / 2 - 1e-3
    keep = empty & (widths >= WIDTH_M[0]) & (widths <= WIDTH_M[1])
    return gaps[keep][np.argsort(widths[keep], kind="stable")]


def _is_doorway(a: np.ndarray, b: np.ndarray, floor: Floor, bounds: np.ndarray) -> bool:
    """Whether one can walk through the gap and the space opens out on both sides, unlike a corridor's."""
    middle, width_m = (a + b) / 2, float(np.linalg.norm(b - a))
    across = (b - a) / width_m
    through = np.array([-across[1], across[0]])
    starts = middle + np.outer((-0.25, 0, 0.25), b - a) - 0.3 * through
    crossings = shapely.linestrings(np.stack([starts, starts + 0.6 * through], axis=1))
    if not shapely.covers(floor.polygon, crossings).any():
        return False
    sideways, forwards = (bounds - middle) @ across, (bounds - middle) @ through
    for offset_m in (-_PROBE_M, _PROBE_M):
        beside = sideways[abs(forwards - offset_m) < 0.08]
        span_m = beside[beside > 0].min(initial=np.inf) - beside[beside <= 0].max(initial=-np.inf)
        if span_m < width_m + _WIDENING_M:
            return False
    return True
