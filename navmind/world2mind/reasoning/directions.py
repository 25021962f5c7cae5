"""Where a target lies for someone with a heading, in degrees and in words."""

from __future__ import annotations

from typing import NamedTuple

from navmind.core.geometry import Point, bearing_deg, left_turn_deg

_BEHIND_DEG = 135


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
