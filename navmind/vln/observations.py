"""habitat-lab's actions and sensors, to and from our world frame. Habitat itself is never imported."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from navmind.core.errors import InputError
from navmind.core.files import validated
from navmind.core.geometry import Point, advance, bearing_deg, left_turn_deg
from navmind.core.records import Pose

Observations = Mapping[str, Any]

STOP, FORWARD, LEFT, RIGHT = range(4)
POINT_GOAL = "pointgoal_with_gps_compass"
DEPTH_RANGE_M = (0.0, 10.0)  # what lab's depth sensor scales to 0..1 by default
ORIGIN = Pose(x=0, y=0, z=0, yaw=0)  # the start, in the frame of an agent that has only odometry

_ACTION_IDS = {"stop": STOP, "move_forward": FORWARD, "turn_left": LEFT, "turn_right": RIGHT}


def action_id(action: Any) -> int | None:
    """The id of an action given by id or name, bare or as ``{"action": ...}``. ``None`` if unknown."""
    if isinstance(action, Mapping):
        action = action.get("action")
    if isinstance(action, str):
        return _ACTION_IDS.get(action.lower())
    # An array or a tensor may hold the id, or a continuous action.
    number = action.item() if math.prod(getattr(action, "shape", [0])) == 1 else action
    return number if isinstance(number, int) and number in _ACTION_IDS.values() else None


def sensor(observations: Observations, name: str, reader: str) -> Any:
    if name not in observations:
        raise InputError(f"{reader} needs observations[{name!r}], and has only {', '.join(observations)}")
    return observations[name]


def depth_in_metres(
    observations: Observations, reader: str, range_m: tuple[float, float] | None = DEPTH_RANGE_M
) -> np.ndarray:
    """Lab's ``depth`` as (height, width), with 0 for no reading. With no range, it is in metres already."""
    depth = np.asarray(sensor(observations, "depth", reader))
    depth = depth.reshape(depth.shape[:2])
    if not range_m:
        return depth
    if (depth > 1).any():
        raise InputError(
            f"{reader} expects depth from 0 to 1, as habitat-lab scales it, and got more. "
            "For depth in metres, pass depth_range_m=None."
        )
    near_m, far_m = range_m
    # Lab clips to the range, so neither end is a reading.
    return np.where((depth > 0) & (depth < 1), near_m + depth * (far_m - near_m), 0)


def point_goal(pose: Pose, goal: Point) -> np.ndarray:
    """A goal in habitat-lab's default, polar form: metres, and radians to the left."""
    turn_deg = left_turn_deg(pose.yaw, bearing_deg(pose.point, goal))
    return np.array([math.dist(pose.point, goal), math.radians(turn_deg)], np.float32)


def goal_point(pose: Pose, polar: np.ndarray) -> Point:
    """The inverse of `point_goal`."""
    return advance(pose.point, pose.yaw + math.degrees(polar[1]), float(polar[0]))


def odometry(start: Pose, pose: Pose) -> dict[str, np.ndarray]:
    """Lab's ``gps``, in metres ahead and to the right of the start, and ``compass``, in radians left."""
    distance_m, angle = point_goal(start, pose.point)
    return {
        "gps": np.array([distance_m * math.cos(angle), -distance_m * math.sin(angle)], np.float32),
        "compass": np.array([math.radians(left_turn_deg(start.yaw, pose.yaw))], np.float32),
    }


def odometry_pose(start: Pose, observations: Observations, reader: str) -> Pose:
    """The inverse of `odometry`. A ``gps`` of three numbers is (right, up, back)."""
    gps = [float(value) for value in sensor(observations, "gps", reader)]
    ahead_m, right_m = gps if len(gps) == 2 else (-gps[2], gps[0])
    x, z = advance(advance(start.point, start.yaw, ahead_m), start.yaw - 90, right_m)
    turn_deg = math.degrees(np.ravel(sensor(observations, "compass", reader))[0])
    return Pose(x=x, y=start.y, z=z, yaw=(start.yaw + turn_deg) % 360)


def given_pose(pose: Any) -> Pose:
    """A `Pose`, or its four numbers."""
    if isinstance(pose, Pose):
        return pose
    if np.shape(pose) != (4,):
        raise InputError('observations["pose"] is a Pose, or four numbers: x, y, z and yaw')
    return validated(Pose, dict(zip(Pose.model_fields, pose)), 'observations["pose"]')


def habitat_pose(position: Any, rotation: Any) -> Pose:
    """Convert Habitat's pose. ``rotation`` is a quaternion, or a list of x, y, z and w."""
    i, j, k, w = (rotation.x, rotation.y, rotation.z, rotation.w) if hasattr(rotation, "w") else rotation
    facing = -2 * (i * k + w * j), i * i + j * j - k * k - w * w  # Habitat's agent looks along -Z
    x, y, z = map(float, position)
    return Pose(x=x, y=y, z=z, yaw=bearing_deg((0, 0), facing))
