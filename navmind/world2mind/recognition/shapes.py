"""What geometry alone says about voxels: which lie on a wall, and which stand on a surface."""

from __future__ import annotations

import cv2
import numpy as np

from navmind.world2mind.reconstruction.points import connected, grid_cells

_WALL_VOXELS = 8.0  # in one column
_SUPPORTS_M = 0.25, 1.5
_SMALL_M = 0.7
_SURFACE_VOXELS = 30


def on_walls(points: np.ndarray, wall_chances: np.ndarray) -> np.ndarray:
    """Whether each voxel is above or below much that looks like wall."""
    x, _, z = grid_cells(points)
    columns = np.zeros((x.max() + 1, z.max() + 1), np.float32)
    np.add.at(columns, (x, z), wall_chances)
    return (
        cv2.morphologyEx((columns >= _WALL_VOXELS).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))[x, z]
        > 0
    )


def standing_on_surfaces(points: np.ndarray, pairs: np.ndarray, floor_y: float) -> np.ndarray:
    """A number from 1 for each small object that rises from a level surface, and 0 for other voxels."""
    x, y, z = grid_cells(points)
    objects = np.zeros(len(points), int)
    pairs = np.take_along_axis(pairs, y[pairs].argsort(axis=1), axis=1)
    lower, upper = y[pairs].T
    heights = points[:, 1] - floor_y
    for level in np.unique(y[(heights > _SUPPORTS_M[0]) & (heights < _SUPPORTS_M[1])])[::-1]:
        surfaces = connected(pairs[(lower == level) & (upper == level)], len(points))
        areas = np.bincount(surfaces)[surfaces]
        feet = pairs[(lower == level) & (upper > level)]
        feet = feet[(areas[feet[:, 0]] >= _SURFACE_VOXELS) & (objects[feet[:, 1]] == 0)]
        above = connected(pairs[lower > level], len(points))
        for part in np.unique(above[feet[:, 1]]):
            rows = np.flatnonzero(above == part)
            sides = np.ptp(points[rows], axis=0)
            footprint = len(np.unique(x[rows] << 20 | z[rows]))
            support = areas[feet[above[feet[:, 1]] == part, 0]].max()
            if sides[::2].max() <= _SMALL_M and sides[1] > 0 and support >= 1.5 * footprint:
                objects[rows[objects[rows] == 0]] = objects.max() + 1
    return objects
