"""Plane geometry in Habitat's world frame: metres, right-handed, +Y up, points as ``(x, z)``."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]

BEARINGS = (0, 45, 90, 135, 180, 225, 270, 315)
STAND_OFF_M = 0.5


class Box(NamedTuple):
    xmin: float
    xmax: float
    zmin: float
    zmax: float

    @classmethod
    def around(cls, centre: Point, half_x: float, half_z: float) -> Box:
        return cls(centre[0] - half_x, centre[0] + half_x, centre[1] - half_z, centre[1] + half_z)

    @property
    def centre(self) -> Point:
        return (self.xmin + self.xmax) / 2, (self.zmin + self.zmax) / 2

    @property
    def size(self) -> Point:
        return self.xmax - self.xmin, self.zmax - self.zmin

    @property
    def area(self) -> float:
        return math.prod(self.size)

    def rounded(self, digits: int) -> Box:
        return Box(*(round(float(bound), digits) + 0.0 for bound in self))  # + 0.0 turns -0.0 into 0.0

    def nearest(self, point: Point) -> Point:
        """The point of the box closest to ``point``."""
        return min(max(point[0], self.xmin), self.xmax), min(max(point[1], self.zmin), self.zmax)

    def distance(self, point: Point) -> float:
        return math.dist(point, self.nearest(point))

    def gap(self, other: Box) -> float:
        """The shortest distance between two boxes."""
        return other.distance(self.nearest(other.centre))

    def overlap(self, other: Box) -> float:
        width = min(self.xmax, other.xmax) - max(self.xmin, other.xmin)
        depth = min(self.zmax, other.zmax) - max(self.zmin, other.zmin)
        return max(width, 0.0) * max(depth, 0.0)

    def iou(self, other: Box) -> float:
        shared = self.overlap(other)
        return shared / (self.area + other.area - shared) if shared else 0.0


def bearing_deg(origin: Point, target: Point) -> float:
    """The bearing from one point to another: 0 is +Z and 90 is +X."""
    return math.degrees(math.atan2(target[0] - origin[0], target[1] - origin[1])) % 360


def nearest_bearing(angle_deg: float) -> int:
    return round(angle_deg / 45) % 8 * 45


def left_turn_deg(yaw_deg: float, target_deg: float) -> float:
    """The shorter turn from a heading to a bearing: positive to the left, negative to the right.

    Someone facing +Z has +X on their left, so bearings grow leftwards.
    """
    return (target_deg - yaw_deg + 180) % 360 - 180


def advance(point: Point, yaw_deg: float, distance_m: float) -> Point:
    yaw = math.radians(yaw_deg)
    return point[0] + distance_m * math.sin(yaw), point[1] + distance_m * math.cos(yaw)


def turned(point: Point, angle_deg: float) -> Point:
    """A point turned about the origin, so that its bearing grows by the angle."""
    return advance(advance((0, 0), angle_deg, point[1]), angle_deg + 90, point[0])


def waypoint(box: Box, rel: int) -> Point:
    """Half a metre out from the side or corner of ``box`` that lies at the bearing ``rel``."""
    centre_x, centre_z = box.centre
    x = centre_x if rel % 180 == 0 else box.xmax if rel < 180 else box.xmin
    z = centre_z if rel % 180 == 90 else box.zmin if 90 < rel < 270 else box.zmax
    return advance((x, z), rel, STAND_OFF_M)


def path_length(points: Sequence[Point]) -> float:
    return sum(map(math.dist, points, points[1:]), 0.0)
