"""The agent's body and its camera."""

from __future__ import annotations

import math

from navmind.core.records import Record


class Agent(Record):
    radius_m: float = 0.1
    height_m: float = 1.5
    climb_m: float = 0.2
    step_m: float = 0.25
    turn_deg: float = 10.0

    @property
    def arrival_m(self) -> float:
        """How near a point counts as reached: the default of Habitat's follower."""
        return 0.75 * self.step_m


class Camera(Record):
    """A level pinhole camera with square pixels."""

    width: int
    height: int
    hfov_deg: float = 90.0
    elevation_m: float = 1.5

    @property
    def focal_px(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.hfov_deg) / 2)
