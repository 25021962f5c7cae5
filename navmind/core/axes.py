"""Between a user's world frame and NavMind's, whose +Y is up. Both are right-handed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

Up = Literal["y", "z"]
PoseOf = Literal["optical", "opengl", "body", "base"]
Point3 = tuple[float, float, float]


def point_from(up: Up, point: Sequence[float]) -> Point3:
    """A user's (x, y, z) in NavMind's frame."""
    x, y, z = point
    return (x, y, z) if up == "y" else (x, z, 0.0 - y)


def point_to(up: Up, point: Sequence[float]) -> Point3:
    """NavMind's (x, y, z) in the user's frame."""
    x, y, z = point
    return (x, y, z) if up == "y" else (x, 0.0 - z, y)


def heading_from(up: Up, yaw_deg: float) -> float:
    """A user's yaw as a bearing. With Z up, it runs counter-clockwise from +X, as in ROS."""
    return (yaw_deg if up == "y" else yaw_deg + 90) % 360


def heading_to(up: Up, bearing_deg: float) -> float:
    """A bearing as the user's yaw: from 0 to 360 with Y up, and from -180 to 180 with Z up."""
    return bearing_deg % 360 if up == "y" else (bearing_deg + 90) % 360 - 180
