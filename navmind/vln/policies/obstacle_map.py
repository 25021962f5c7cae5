"""What a walker has seen and bumped into so far, as a grid that grows."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from navmind.core.embodiment import Agent, Camera
from navmind.core.geometry import Point, advance
from navmind.core.records import Pose

CELL_M = 0.05
# Dear, but not forbidden: a way that a coarse cell or a bad guess has shut is tried when no other is left.
BLOCKED = 150.0

_BORDER_M = 1.0
_WARY_M, _WARY_COST = 0.2, 0.7
_BUMP_HALF_WIDTH_M, _SLIP_M = 0.1, 0.02


def obstacle_points(depth_m: np.ndarray, camera: Camera, pose: Pose, body: Agent) -> np.ndarray:
    """(n, 2) places of all that the body could hit. Depth is 0 where there is no reading."""
    drop = (np.arange(camera.height)[:, None] - (camera.height - 1) / 2) / camera.focal_px
    height_m = camera.elevation_m - depth_m * drop
    rows, columns = np.nonzero((depth_m > 0) & (height_m > body.climb_m) & (height_m < body.height_m))
    return from_above(depth_m[rows, columns], columns, camera, pose)


def from_above(ahead: np.ndarray, columns: np.ndarray, camera: Camera, pose: Pose) -> np.ndarray:
    """The (n, 2) places of the points at those depths in those columns of an image."""
    left = ahead * ((camera.width - 1) / 2 - columns) / camera.focal_px
    sin, cos = math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))
    return np.column_stack([pose.x + ahead * sin + left * cos, pose.z + ahead * cos - left * sin])


class ObstacleMap:
    """A grid of obstacles, with rows along X and columns along Z. Unseen cells count as free."""

    def __init__(self, radius_m: float, more_layers: int = 0) -> None:
        self._radius_m = radius_m
        self._first = np.zeros(2, int)
        self._keep(np.zeros((3 + more_layers, 1, 1), np.uint8))

    def _keep(self, layers: np.ndarray) -> None:
        self._layers = layers
        self._seen, self._bumps, self._trail, *self._more = layers

    def points(self, rows: ArrayLike, columns: ArrayLike) -> np.ndarray:
        """The inverse of `cells`."""
        return (np.stack([rows, columns], axis=-1) + self._first) * CELL_M

    def cells(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """(..., 2) points as an index into the grid. It holds until the grid next grows."""
        cells = np.round(np.asarray(points) / CELL_M).astype(int) - self._first
        return cells[..., 0], cells[..., 1]

    def cover(self, points: ArrayLike) -> None:
        """Grow to hold (n, 2) points, with room to walk round them."""
        cells, border = np.column_stack(self.cells(points)), round(_BORDER_M / CELL_M)
        before = np.maximum(border - cells.min(axis=0), 0)
        after = np.maximum(cells.max(axis=0) + border + 1 - self._seen.shape, 0)
        if before.any() or after.any():
            self._keep(np.pad(self._layers, [(0, 0), *zip(before, after)]))
            self._first -= before

    def add_sighting(self, points: np.ndarray) -> None:
        if len(points):
            self.cover(points)
            self._seen[self.cells(points)] = 1

    def add_move(self, stepped_from: Pose | None, end: Point, step_m: float) -> bool:
        """Note the last action, and whether a step fell short. A level camera misses low things nearby."""
        start = stepped_from.point if stepped_from else end
        self.cover([start, end])
        self._trail[self.cells(np.linspace(start, end, 8))] = 1
        intended = advance(start, stepped_from.yaw, step_m) if stepped_from else end
        if bumped := math.dist(intended, end) > _SLIP_M:
            self._add_bump(end, intended)
        return bumped

    def _add_bump(self, end: Point, intended: Point) -> None:
        """A step that slides along a surface loses its part at right angles to it, which gives the normal."""
        normal = np.subtract(intended, end) / math.dist(intended, end)
        across = np.linspace(-_BUMP_HALF_WIDTH_M, _BUMP_HALF_WIDTH_M, 9)[:, None, None]
        beyond = np.linspace(CELL_M, 3 * CELL_M, 5)[:, None]
        cells = self.cells(end + beyond * normal + across * (normal[1], -normal[0]))
        self._bumps[cells] = np.minimum(self._bumps[cells], 100) + 1

    def costs(self) -> np.ndarray:
        """The cost of each cell: 1 in the open, more beside obstacles, and `BLOCKED` or more in them."""
        room_m = np.minimum(_distance_m(self._seen) - self._radius_m, _distance_m(self._bumps))
        costs = 1 + _WARY_COST * np.clip(1 - room_m / _WARY_M, 0, 1) ** 2
        blocked = (room_m < CELL_M / 10) & (self._trail == 0)
        costs[blocked] = BLOCKED * (1.0 + self._bumps[blocked])
        return costs


def _distance_m(marks: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((marks == 0).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5) * CELL_M
