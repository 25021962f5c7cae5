"""Augmentation: the same tour, map and plans, told in a turned and shifted world frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmind.core.geometry import Point
from navmind.core.records import TourPose
from navmind.core.transforms import FloorTransform

MAX_SHIFT_DM = 50
_DIGITS = 6  # finer than any stored coordinate, so rounding removes only the noise of the sum


@dataclass(frozen=True)
class WorldShift(FloorTransform):
    """Quarter turns about +Y through the origin, each adding 90° to every bearing, then a shift in metres.

    Quarter turns keep boxes axis-aligned. There is no mirror, since the video would contradict it.
    """

    quarter_turns: int
    dx: float
    dz: float

    def point(self, point: Point) -> Point:
        x, z = point
        for _ in range(self.quarter_turns % 4):
            x, z = z, -x
        return _clean(x + self.dx), _clean(z + self.dz)

    def pose(self, pose: TourPose) -> TourPose:
        x, z = self.point(pose.point)
        yaw = _clean((pose.yaw + 90 * self.quarter_turns) % 360) % 360  # rounding can reach 360
        return pose.model_copy(update={"x": x, "z": z, "yaw": yaw})

    def bearing(self, angle_deg: int) -> int:
        return (angle_deg + 90 * self.quarter_turns) % 360


def random_shift(rng: np.random.Generator) -> WorldShift:
    """Draw a turn and a shift. Shifts are whole decimetres, the compact text's unit."""
    dx_dm, dz_dm = rng.integers(-MAX_SHIFT_DM, MAX_SHIFT_DM, size=2, endpoint=True).tolist()
    return WorldShift(int(rng.integers(4)), dx_dm / 10, dz_dm / 10)


def _clean(value: float) -> float:
    return round(value, _DIGITS) + 0.0  # + 0.0 turns -0.0 into 0.0
