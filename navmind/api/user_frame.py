"""Routes, maps and poses in the user's frame. With Z up, the floor's two coordinates are x and y."""

from __future__ import annotations

from dataclasses import dataclass

from navmind.core.axes import Up, heading_from, heading_to, point_from, point_to
from navmind.core.errors import NoRoute
from navmind.core.geometry import Point, nearest_bearing
from navmind.core.records import Pose
from navmind.core.transforms import FloorTransform


def pose_from(up: Up, pose: Pose) -> Pose:
    x, y, z = point_from(up, (pose.x, pose.y, pose.z))
    return Pose(x=x, y=y, z=z, yaw=heading_from(up, pose.yaw))


def pose_to(up: Up, pose: Pose) -> Pose:
    x, y, z = point_to(up, (pose.x, pose.y, pose.z))
    return Pose(x=x, y=y, z=z, yaw=heading_to(up, pose.yaw))


def on_floor(up: Up, point: Point) -> Point:
    """From NavMind's (x, z) to the user's two coordinates, and equally back."""
    x, y, z = point_to(up, (point[0], 0.0, point[1]))
    return (x, z) if up == "y" else (x, y)


@dataclass(frozen=True)
class UserFrame(FloorTransform):
    """Converts from NavMind's frame to the user's. Points and boxes convert back in the same way."""

    up: Up

    def point(self, point: Point) -> Point:
        return on_floor(self.up, point)

    def bearing(self, angle_deg: int) -> int:
        return nearest_bearing(heading_to(self.up, angle_deg))


def refusal_to(up: Up, refusal: NoRoute) -> NoRoute:
    """Convert a refusal's positions to the user's frame."""
    return UserFrame(up).refusal(refusal, "z" if up == "y" else "y")
