"""Exact distance, size and direction, on oriented footprints."""

from __future__ import annotations

import math
from typing import NamedTuple

from navmind.core.geometry import Point, bearing_deg, left_turn_deg
from navmind.world2mind.tree.hierarchy import Node

_BEHIND_DEG = 135


def gap_m(one: Node, other: Node) -> float:
    """Between the closest points of two things, each its footprint raised from its bottom to its top."""
    a, b = one.instance, other.instance
    return math.hypot(one.footprint.distance(other.footprint), max(a.ymin - b.ymax, b.ymin - a.ymax, 0))


def dimensions_m(node: Node) -> tuple[float, float, float]:
    """Length, width and height."""
    return node.box.length, node.box.width, node.instance.ymax - node.instance.ymin


class Direction(NamedTuple):
    left_deg: float
    """The turn that would face the target: negative to the right."""

    @classmethod
    def towards(cls, target: Point, origin: Point, yaw_deg: float) -> Direction:
        return cls(left_turn_deg(yaw_deg, bearing_deg(origin, target)))

    @property
    def side(self) -> str:
        return "left" if self.left_deg > 0 else "right"

    @property
    def quadrant(self) -> str:
        return f"{'front' if abs(self.left_deg) < 90 else 'back'}-{self.side}"

    @property
    def sector(self) -> str:
        """Front, left, right or back, each 90° wide."""
        turn = abs(self.left_deg)
        return "back" if turn >= _BEHIND_DEG else "front" if turn < 180 - _BEHIND_DEG else self.side
