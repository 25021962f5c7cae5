"""What an explorer has seen of the floor, and from where it would see most past the frontiers of that."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from navmind.core.embodiment import Agent, Camera
from navmind.core.geometry import Point
from navmind.core.records import Pose
from navmind.vln.policies.cost_to_go import cost_to_go
from navmind.vln.policies.obstacle_map import BLOCKED, CELL_M, ObstacleMap, obstacle_points
from navmind.vln.views import eye_level, sized

_SIGHT_M = 6.0
_SAME_SURFACE_M = 0.35  # between the points of neighbouring columns
_SHORT_M = 0.15  # a ray clears what was taken for a wall, up to this far from its end
_PLACES_EVERY = 6  # cells
_RAYS_A_TURN = 5
_PAST_THE_FRONTIER_M = 2.0  # how far unseen space is expected to go on
_DETOURS = 1.2  # actions for each step of a path, with its turns
_SETTING_OUT = 3.0  # actions that are added to every look, so that a small gain close by does not always win

Worth = Callable[[np.ndarray], np.ndarray]
"""From (..., 2) points to how much it matters, from 0 to 1, to see each."""


class Reach(NamedTuple):
    """Between which distances the camera makes out what is sought."""

    near_m: float
    far_m: float


class Look(NamedTuple):
    """A place, a heading, and what is to be gained there."""

    point: Point
    yaw: float
    gain_m2: float
    worth: Worth
    reach: Reach


class Ways(NamedTuple):
    """The cheapest ways from where the agent stands. It holds until the map next grows."""

    map: FrontierMap
    metres: np.ndarray
    """To each cell."""
    is_free: np.ndarray

    def places(self, every: int) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 2) points of a lattice at which the agent can stand, and the way to each in metres."""
        rows, columns = every * np.array(np.nonzero(self.is_free[::every, ::every]))
        return self.map.points(rows, columns), self.metres[rows, columns]

    def to(self, point: Point) -> np.ndarray:
        """The (n, 2) points of the way to one of the places."""
        padded = np.pad(self.metres, 2, constant_values=np.inf)
        cells = [np.array(self.map.cells(point))]
        while self.metres[tuple(cells[-1])] > 0:
            row, column = cells[-1]
            around = padded[row : row + 5, column : column + 5]
            cells.append(cells[-1] + np.divmod(around.argmin(), 5) - 2)
        return self.map.points(*np.transpose(cells[::-1]))


class FrontierMap(ObstacleMap):
    """An obstacle map that also knows where level rays passed, where they ended, and what was made out."""

    def __init__(self, camera: Camera, body: Agent, reaches: Sequence[Reach]) -> None:
        """What was made out is kept apart for each of the ``reaches``."""
        super().__init__(body.radius_m, more_layers=2 + len(reaches))
        self._camera, self._body, self._reaches = camera, body, reaches

    def add_view(self, depth: np.ndarray, pose: Pose) -> None:
        near = np.where(depth < _SIGHT_M, depth, 0)
        self.add_sighting(obstacle_points(near, sized(self._camera, depth), pose, self._body))
        columns, hits = eye_level(depth, self._camera, pose)
        if not len(columns):
            return
        rays = hits - pose.point
        lengths = np.linalg.norm(rays, axis=1, keepdims=True)

        def ends(metres: np.ndarray) -> np.ndarray:
            return pose.point + rays * metres / lengths

        in_sight = ends(np.minimum(lengths, _SIGHT_M))
        self.cover(in_sight)
        swept, tall = self._more[:2]
        self._fill(swept, 1, [pose.point], in_sight)
        self._fill(tall, 0, [pose.point], ends((lengths - _SHORT_M).clip(0, _SIGHT_M)))
        for reach in set(self._reaches):
            inner, outer = (ends(np.minimum(lengths, metres)) for metres in reach)
            self._fill(self._viewed(reach), 1, inner[::-1], outer)
        hits = hits[lengths[:, 0] < _SIGHT_M]
        breaks = np.flatnonzero(np.linalg.norm(np.diff(hits, axis=0), axis=1) > _SAME_SURFACE_M) + 1
        if len(hits):
            tall[self.cells(hits)] = 1
            cv2.polylines(tall, np.split(self._pixels(hits), breaks), False, (1,))

    def forget_views(self, reach: Reach) -> None:
        """Take all as unseen again, but keep the ways."""
        self._viewed(reach)[:] = 0

    def give_up(self, look: Look) -> None:
        """Take as seen what a look was to show, so that none is tried twice."""
        reach = look.reach
        self._gains(np.array([look.point]), look.yaw, self._unseen(reach), reach, self._viewed(reach))

    def ways(self, here: Point) -> Ways:
        costs, (swept, tall) = self.costs(), self._more[:2]
        known = (cv2.dilate(swept, np.ones((3, 3), np.uint8)) > self._thick(tall)) | (self._trail > 0)
        row, column = map(int, self.cells(here))
        start = row, column
        metres = cost_to_go(np.where(known, costs, np.inf), start, start, np.inf) * CELL_M
        return Ways(self, metres, np.isfinite(metres) & (costs < BLOCKED))

    def best_look(self, pose: Pose, ways: Ways, worth: Worth, reach: Reach, least_m2: float) -> Look | None:
        """The look that shows most for each action that it takes, of those that show at least so much."""
        points, metres = ways.places(_PLACES_EVERY)
        points, metres = np.vstack([pose.point, points]), np.append(0, metres)
        gains = self._gains(points, pose.yaw, self._unseen(reach, worth), reach)
        turn_deg = self._body.turn_deg
        yaws = pose.yaw + turn_deg * np.arange(gains.shape[1])
        bearings = np.where(metres > 0, np.degrees(np.arctan2(*(points - pose.point).T)), pose.yaw)[:, None]
        turns = abs((bearings - pose.yaw + 180) % 360 - 180) + abs((yaws - bearings + 180) % 360 - 180)
        actions = self.actions_for(metres)[:, None] + turns / turn_deg
        merits = gains * (gains >= least_m2) / (actions + _SETTING_OUT)
        place, heading = best = divmod(int(merits.argmax()), len(yaws))
        look = Look(tuple(points[place]), yaws[heading] % 360, gains[best], worth, reach)
        return look if merits[best] else None

    def gain_m2(self, look: Look) -> float:
        """What a look would show now."""
        unseen = self._unseen(look.reach, look.worth)
        return float(self._gains(np.array([look.point]), look.yaw, unseen, look.reach)[0, 0])

    def actions_for(self, metres: np.ndarray) -> np.ndarray:
        return _DETOURS * metres / self._body.step_m

    def _viewed(self, reach: Reach) -> np.ndarray:
        return self._more[2 + self._reaches.index(reach)]

    def _unseen(self, reach: Reach, worth: Worth | None = None) -> np.ndarray:
        """For each cell, the worth of seeing it; 0 if it has been seen, and -1 if it hides what is behind."""
        unseen = (self._viewed(reach) == 0).astype(np.float32)
        if worth:  # on a coarser grid, which is enough
            coarse = worth(self.points(*np.mgrid[: len(unseen) : 4, : unseen.shape[1] : 4]))
            unseen *= coarse.repeat(4, axis=0).repeat(4, axis=1)[: len(unseen), : unseen.shape[1]]
        unseen[self._thick(self._more[1]) > 0] = -1
        return unseen

    def _gains(
        self, points: np.ndarray, yaw: float, unseen: np.ndarray, reach: Reach, seen: np.ndarray | None = None
    ) -> np.ndarray:
        """(points, headings): the unseen area in view, for each number of left turns from ``yaw``.

        With ``seen``, that of the first heading is marked in it.
        """
        count = round(360 / self._body.turn_deg) * _RAYS_A_TURN
        half = int(self._camera.hfov_deg / 2 / 360 * count - 0.5)
        in_view = (np.arange(0, count, _RAYS_A_TURN)[:, None] + np.arange(-half, half + 1)) % count
        angles = np.radians(yaw) + np.arange(count) * math.tau / count
        cells = np.column_stack(self.cells(points))
        near, far, deepest = np.divide([reach.near_m, reach.far_m - _SHORT_M, _PAST_THE_FRONTIER_M], CELL_M)
        if seen is not None:
            return _cast(unseen, cells, angles[in_view[0]], near, far, deepest, seen)
        radii = _cast(unseen, cells, angles, near, far, deepest, np.zeros((0, 0), np.uint8))
        return radii[:, in_view].sum(axis=2) * math.tau / count * CELL_M**2

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        return np.column_stack(self.cells(points)[::-1]).astype(np.int32)

    def _fill(self, layer: np.ndarray, value: int, *outline: np.ndarray | list[Point]) -> None:
        cv2.fillPoly(layer, [self._pixels(np.vstack(outline))], (value,))

    @staticmethod
    def _thick(tall: np.ndarray) -> np.ndarray:
        """Too thick for a ray or a knight's move to slip through."""
        return cv2.dilate(tall, np.ones((3, 3), np.uint8))


@njit(cache=True)
def _cast(
    unseen: np.ndarray,
    cells: np.ndarray,
    angles: np.ndarray,
    near: float,
    far: float,
    deepest: float,
    seen: np.ndarray,
) -> np.ndarray:
    """(cells, angles): along each ray, the sum of distance times worth. It marks them in ``seen``, if any."""
    sums = np.zeros((len(cells), len(angles)))
    for ray in range(len(angles)):
        down, across = math.sin(angles[ray]), math.cos(angles[ray])
        for place in range(len(cells)):
            depth = 0
            for distance in range(2, int(far), 2):
                row = int(cells[place, 0] + distance * down + 0.5)
                column = int(cells[place, 1] + distance * across + 0.5)
                if not (0 <= row < unseen.shape[0] and 0 <= column < unseen.shape[1]):
                    break
                if unseen[row, column] < 0 or depth > deepest:
                    break
                if unseen[row, column] > 0 and distance >= near:
                    sums[place, ray] += 2 * distance * unseen[row, column]
                    depth += 2
                    if seen.size:
                        seen[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = 1
    return sums
