"""A point navigator that does not know the floor: it maps what it sees, and hopes that the rest is free."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from navmind.core.embodiment import Agent, Camera
from navmind.core.geometry import Point
from navmind.core.records import Pose
from navmind.vln.observations import (
    DEPTH_RANGE_M,
    FORWARD,
    LEFT,
    ORIGIN,
    POINT_GOAL,
    RIGHT,
    STOP,
    Observations,
    depth_in_metres,
    goal_point,
    odometry_pose,
    sensor,
)
from navmind.vln.policies.cost_to_go import cost_to_go
from navmind.vln.policies.obstacle_map import BLOCKED, CELL_M, ObstacleMap, obstacle_points

_NAME = "The local navigator"
_ARRIVAL_M = 0.2  # habitat-lab's distance for success
_SIGHT_M = 6.0  # beyond this, a small image's points lie too far apart to make a wall
_HORIZON_M = 25.0  # a farther goal is aimed at from this far, which bounds the grid
_TURN_M = 0.08  # a turn is made if it saves this much walking
_RUN_STEPS, _SAMPLES = 3, 5
_SEARCH_SLACK_M = 1.0
_GOAL_SHIFT_M = 0.75
_BUMPS_AT_GOAL = 4


class LocalNavigator:
    """Walks to a point goal by ``depth``, ``gps``, ``compass`` and ``pointgoal_with_gps_compass``.

    It reads no words, keeps its grid for the episode, and stops within 0.2 m of the nearest free place.
    """

    def __init__(
        self,
        *,
        camera_height_m: float = 1.5,
        hfov_deg: float = 90.0,
        depth_range_m: tuple[float, float] | None = DEPTH_RANGE_M,
        step_m: float = 0.25,
        turn_deg: float = 30.0,
        radius_m: float = 0.1,
    ) -> None:
        """``depth_range_m`` is what depths of 0 and 1 stand for; ``None`` if they are in metres."""
        self._camera_height_m, self._hfov_deg, self._depth_range_m = camera_height_m, hfov_deg, depth_range_m
        self._body = Agent(radius_m=radius_m, step_m=step_m, turn_deg=turn_deg)
        self.reset()

    def reset(self) -> None:
        self._map = ObstacleMap(self._body.radius_m)
        self._stepped_from: Pose | None = None
        self.next_instruction()

    def next_instruction(self) -> None:
        """The map holds for the next leg too."""
        self._bumps_at_goal = 0

    def act(self, observations: Observations, info: Any = None, episode_id: Any = None) -> dict[str, int]:
        pose = odometry_pose(ORIGIN, observations, _NAME)
        distance_m, angle = sensor(observations, POINT_GOAL, _NAME)[:2]
        bumped = self._map.add_move(self._stepped_from, pose.point, self._body.step_m)
        self._look(depth_in_metres(observations, _NAME, self._depth_range_m), pose)
        self._bumps_at_goal += bumped and distance_m < _GOAL_SHIFT_M
        if distance_m < _ARRIVAL_M or self._bumps_at_goal >= _BUMPS_AT_GOAL:
            action = STOP
        else:
            action = self._steer(pose, goal_point(pose, np.array([min(distance_m, _HORIZON_M), angle])))
        self._stepped_from = pose if action == FORWARD else None
        return {"action": action}

    def _look(self, depth: np.ndarray, pose: Pose) -> None:
        height, width = depth.shape
        camera = Camera(
            width=width, height=height, hfov_deg=self._hfov_deg, elevation_m=self._camera_height_m
        )
        self._map.add_sighting(
            obstacle_points(np.where(depth < _SIGHT_M, depth, 0), camera, pose, self._body)
        )

    def _steer(self, pose: Pose, goal: Point) -> int:
        run_m = _RUN_STEPS * self._body.step_m
        self._map.cover(np.vstack([goal, np.add(pose.point, [[-run_m], [run_m]])]))
        costs = self._map.costs()
        goal = self._free_place(costs, goal)
        if math.dist(pose.point, goal) < _ARRIVAL_M:
            return STOP
        target, here = ((int(row), int(column)) for row, column in map(self._map.cells, (goal, pose.point)))
        field = cost_to_go(costs, target, here, _SEARCH_SLACK_M / CELL_M)
        turns = self._best_turns(pose, costs, field * CELL_M)
        return FORWARD if turns == 0 else LEFT if turns > 0 else RIGHT

    def _best_turns(self, pose: Pose, costs: np.ndarray, to_go_m: np.ndarray) -> int:
        """The number of left turns before the short straight run that wastes least for each step."""
        widest = round(180 / self._body.turn_deg)
        turns = np.array(sorted(range(1 - widest, widest + 1), key=abs))
        yaws = np.radians(pose.yaw + turns * self._body.turn_deg)
        sample_m = self._body.step_m / _SAMPLES
        reach_m = sample_m * np.arange(1, _RUN_STEPS * _SAMPLES + 1)[:, None, None]
        points = pose.point + reach_m * np.column_stack([np.sin(yaws), np.cos(yaws)])
        cells, ends = self._map.cells(points), slice(_SAMPLES - 1, None, _SAMPLES)
        gain_m = to_go_m[self._map.cells(pose.point)] - to_go_m[cells][ends]
        waste_m = sample_m * costs[cells].cumsum(axis=0)[ends] - gain_m + _TURN_M * abs(turns)
        waste_m = (waste_m / np.arange(1, _RUN_STEPS + 1)[:, None]).min(axis=0)
        # Steps that gain nothing come last, or the walker would pace before a gap that it dare not try.
        return turns[np.lexsort((waste_m, gain_m[0] <= 0))[0]]

    def _free_place(self, costs: np.ndarray, goal: Point) -> Point:
        """The nearest to ``goal`` that the body may fit, since a goal can lie in or against a thing."""
        offsets = np.arange(-_GOAL_SHIFT_M, _GOAL_SHIFT_M + CELL_M / 2, CELL_M)
        shifts = np.stack(np.meshgrid(offsets, offsets), axis=-1).reshape(-1, 2)
        shifts = shifts[costs[self._map.cells(goal + shifts)] < BLOCKED]
        return tuple(goal + shifts[np.hypot(*shifts.T).argmin()]) if len(shifts) else goal
