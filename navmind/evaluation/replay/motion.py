"""A walked path as a camera's smooth motion."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navmind.core.geometry import Point, bearing_deg, left_turn_deg

_WALK_M_PER_S = 1.25
_TURN_DEG_PER_S = 120.0
# The navigator zigzags by its 10° turns. Taken in stride, they do not make the video stutter.
_TURN_IN_STRIDE_DEG = 25.0
_OPENING_S, _WAYPOINT_PAUSE_S, _CLOSING_S = 1.0, 0.3, 2.5


class Moment(NamedTuple):
    point: Point
    yaw_deg: float
    walked_m: float
    legs_done: int
    finished: bool
    """Whether the walk is over, and the verdict due."""


def moments(
    legs: Sequence[Sequence[Point]], start: Point, yaw_deg: float, look_at: Point | None, fps: int
) -> list[Moment]:
    """The camera's state in each frame. ``legs`` join end to end, and it turns to ``look_at`` last."""
    point, walked_m = start, 0.0
    keys = [(0.0, *point, yaw_deg, walked_m)]

    def after(seconds: float) -> float:
        keys.append((keys[-1][0] + seconds, *point, yaw_deg, walked_m))
        return keys[-1][0]

    after(_OPENING_S)
    leg_ends_s = []
    for leg in legs:
        for target in leg[1:]:
            if target == point:
                continue
            turn_deg = left_turn_deg(yaw_deg, bearing_deg(point, target))
            yaw_deg += turn_deg  # never wrapped, so that it interpolates the short way round
            if abs(turn_deg) > _TURN_IN_STRIDE_DEG:
                after(abs(turn_deg) / _TURN_DEG_PER_S)
            step_m = math.dist(point, target)
            point, walked_m = target, walked_m + step_m
            after(step_m / _WALK_M_PER_S)
        leg_ends_s.append(after(_WAYPOINT_PAUSE_S))
    end_s = keys[-1][0]
    if look_at and look_at != point:
        turn_deg = left_turn_deg(yaw_deg, bearing_deg(point, look_at))
        yaw_deg += turn_deg
        after(abs(turn_deg) / _TURN_DEG_PER_S)

    times_s = np.arange(math.ceil(after(_CLOSING_S) * fps)) / fps
    key_times_s, *columns = zip(*keys)
    rows = np.column_stack([times_s, *(np.interp(times_s, key_times_s, column) for column in columns)])
    return [
        Moment((x, z), yaw % 360, metres, sum(time_s >= end for end in leg_ends_s), time_s >= end_s)
        for time_s, x, z, yaw, metres in rows.tolist()
    ]
