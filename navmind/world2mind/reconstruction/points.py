"""Array helpers for voxel centres, the pairs of them that touch, and groups of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_matrix, csgraph, csr_matrix
from scipy.spatial import cKDTree

from navmind.world2mind.reconstruction.voxels import VOXEL_M

_TOUCHING_M = 1.8 * VOXEL_M
_TRIM = 2  # percent of a group's voxels, which may be strays


def touching(points: np.ndarray) -> np.ndarray:
    """The (n, 2) pairs of rows whose voxels touch."""
    return cKDTree(points).query_pairs(_TOUCHING_M, output_type="ndarray")


def connected(pairs: np.ndarray, count: int) -> np.ndarray:
    """A component's number for each of ``count`` items."""
    graph = coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def grid_cells(points: np.ndarray) -> np.ndarray:
    """The voxels' (3, n) cells, counted from their lowest corner."""
    return np.rint((points - points.min(axis=0)) / VOXEL_M).astype(int).T


def members(groups: np.ndarray) -> csr_matrix:
    """(groups, items): 1 where the item is in the group."""
    return csr_matrix((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))


def rows_of(groups: np.ndarray) -> list[np.ndarray]:
    """The items of each group."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def bounds(points: np.ndarray, parts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high corners of the parts' boxes, each as (parts, 3)."""
    corners = np.empty((2, len(parts), 3))
    for number, rows in enumerate(parts):
        strays = len(rows) * _TRIM // 100
        corners[:, number] = np.sort(points[rows], axis=0)[[strays, -1 - strays]]
    return corners[0], corners[1]


def between(pairs: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The pairs of groups that those pairs of items link, each once."""
    linked = np.sort(groups[pairs], axis=1).astype(np.int64)
    linked = linked[linked[:, 0] != linked[:, 1]]
    return np.column_stack(np.divmod(np.unique(linked @ [len(groups), 1]), len(groups)))
