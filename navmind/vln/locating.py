"""Finding where in a toured place an agent stands, from its depth images and odometry."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
import shapely
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize

from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import NoRoute
from navmind.core.floor import Floor, PlanView
from navmind.core.geometry import Box, Point, turned
from navmind.core.records import Pose
from navmind.mapping.queries import split_query
from navmind.mapping.walls import thin
from navmind.reporting.floor_plan import filled
from navmind.vln.agent import GuidedAgent
from navmind.vln.observations import LEFT, ORIGIN, Observations, depth_in_metres, odometry_pose
from navmind.vln.policies.base import show
from navmind.vln.policies.obstacle_map import obstacle_points
from navmind.vln.views import eye_level, sized

_NAME = "The locating agent"
_SIGHT_M, _PIXELS_PER_M = 6.0, 20
_WORST_M = 0.4  # a point that is farther off counts no more, since it may be on something unmapped
_LATTICE_M, _COARSE_DEG, _TRIED = 0.25, 5, 12
_COARSE_SPACING_M, _FINE_SPACING_M = 0.3, 0.12
_AT_THE_START_M, _ELSEWHERE_M = 1.5, 0.04  # a place farther from the start's object must fit better by this
_REFINE_EVERY = 12  # actions

Scan = tuple[np.ndarray, np.ndarray]
"""In the frame of the agent's start, the (n, 2) points seen at eye level, and those of all obstacles."""


class ScanMatcher:
    """Fits scans to a map: points at eye level should lie on its walls, and no obstacle on its floor."""

    def __init__(self, floor: Floor, walls: Sequence[Point]) -> None:
        self._floor = floor
        view = self._view = PlanView.covering(floor.polygon, _SIGHT_M + 1, _PIXELS_PER_M)
        free = filled([floor.polygon], view).astype(np.uint8)
        no_wall = np.ones_like(free)
        columns, rows = view.to_pixels(np.reshape(walls, (-1, 2))).astype(int).T
        no_wall[rows.clip(0, view.height - 1), columns.clip(0, view.width - 1)] = 0
        self._misfits_m = [
            np.minimum(cv2.distanceTransform(one, cv2.DIST_L2, cv2.DIST_MASK_5) / _PIXELS_PER_M, _WORST_M)
            for one in (no_wall, free)
        ]

    def search(self, scan: Scan, start: Box | None = None) -> Pose:
        """The agent's first pose. ``start`` is the object at which it is said to be."""
        xmin, zmin, xmax, zmax = self._floor.polygon.bounds
        places = np.mgrid[xmin:xmax:_LATTICE_M, zmin:zmax:_LATTICE_M].reshape(2, -1).T
        places = places[shapely.dwithin(self._floor.polygon, shapely.points(places), _LATTICE_M / 2)]
        priors = np.array(
            [_ELSEWHERE_M * bool(start and start.distance(p) > _AT_THE_START_M) for p in places]
        )
        yaws, strides = np.arange(0, 360, _COARSE_DEG), np.array([1, self._view.width])
        cells = self._view.to_pixels(places).astype(int) @ strides
        misfits = np.tile(priors, (len(yaws), 1))
        for points, field in zip(scan, self._misfits_m):
            points = thin(points, _COARSE_SPACING_M)
            for row, yaw in enumerate(yaws.tolist() if len(points) else ()):
                offsets = np.rint(_turned(points, yaw) * _PIXELS_PER_M).astype(int) @ strides
                misfits[row] += field.take(cells + offsets[:, None], mode="clip").mean(axis=0)
        fits = []
        for _ in range(_TRIED):
            row, place = divmod(int(misfits.argmin()), len(places))
            (x, z), yaw = places[place], yaws[row]
            pose, misfit_m = self.refine(scan, Pose(x=x, y=self._floor.height, z=z, yaw=yaw))
            fits.append((misfit_m + priors[place], pose))
            is_alike = abs((yaws - yaw + 180) % 360 - 180) <= 2 * _COARSE_DEG
            misfits[np.ix_(is_alike, np.linalg.norm(places - (x, z), axis=1) < 2 * _LATTICE_M)] = math.inf
        return min(fits, key=lambda fit: fit[0])[1]

    def refine(self, scan: Scan, first: Pose) -> tuple[Pose, float]:
        """The best pose near ``first``, and its mean misfit in metres."""

        def misfit_m(pose: np.ndarray) -> float:
            total_m = 0.0
            for points, field in zip(scan, self._misfits_m):
                pixels = self._view.to_pixels(_turned(points, pose[2]) + pose[:2]) - 0.5
                total_m += map_coordinates(field, pixels.T[::-1], order=1, mode="nearest").sum() / (
                    len(points) or 1
                )
            return total_m

        given = np.array([first.x, first.z, first.yaw])
        simplex = given + np.vstack([np.zeros(3), np.diag([0.1, 0.1, 2])])
        options = {"initial_simplex": simplex, "xatol": 0.03, "fatol": 1e-3}
        best = minimize(misfit_m, given, method="Nelder-Mead", options=options)
        x, z, yaw = best.x.tolist()
        return Pose(x=x, y=first.y, z=z, yaw=yaw % 360), float(best.fun)


def _turned(points: np.ndarray, yaw_deg: float) -> np.ndarray:
    return points @ np.array([turned((1, 0), yaw_deg), turned((0, 1), yaw_deg)])


class LocatingAgent:
    """A guided agent that is not told its pose. It looks all round, and matches what it sees to the map.

    The request's words for the start count as a hint. The match is refined as it walks.
    """

    def __init__(self, agent: GuidedAgent, matcher: ScanMatcher, camera: Camera, body: Agent) -> None:
        self._agent, self._matcher, self._camera, self._body = agent, matcher, camera, body
        self._turns = math.ceil((360 - camera.hfov_deg) / body.turn_deg)
        self.reset()

    def reset(self) -> None:
        self._agent.reset()
        self.start: Pose | None = None
        """Where it takes itself to have started, in the tour's frame."""
        self._scan: Scan = np.empty((0, 2)), np.empty((0, 2))
        self._actions = 0

    def act(self, observations: Observations, info: Any = None, episode_id: Any = None) -> Any:
        self._add_view(observations)
        self._actions += 1
        if self._actions <= self._turns:
            show(self._agent.policy, observations, info, episode_id)
            return {"action": LEFT}
        if self.start is None:
            self.start = self._matcher.search(
                self._scan, self._said_start(observations["instruction"]["text"])
            )
        elif self._actions % _REFINE_EVERY == 0:
            self.start = self._matcher.refine(self._scan, self.start)[0]
        pose = odometry_pose(self.start, observations, _NAME)
        return self._agent.act({**observations, "pose": pose}, info, episode_id)

    def _add_view(self, observations: Observations) -> None:
        pose, depth = odometry_pose(ORIGIN, observations, _NAME), depth_in_metres(observations, _NAME)
        depth = np.where(depth < _SIGHT_M, depth, 0)
        sparse = depth[1::3, 1::3]
        level = np.vstack([self._scan[0], eye_level(depth, self._camera, pose)[1]])
        obstacles = np.vstack(
            [self._scan[1], obstacle_points(sparse, sized(self._camera, sparse), pose, self._body)]
        )
        self._scan = thin(level, _FINE_SPACING_M), thin(obstacles, _FINE_SPACING_M)

    def _said_start(self, query: str) -> Box | None:
        if (ends := split_query(query)) and self._agent.guide:
            with suppress(NoRoute):
                return self._agent.guide.route(*ends).start.bbox
        return None
