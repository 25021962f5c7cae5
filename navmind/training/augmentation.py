"""Augmentation: the same tour, map and plans, told in a turned and shifted world frame."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from navmind.core.geometry import Point
from navmind.core.records import TourPose
from navmind.core.transforms import FloorTransform

MAX_SHIFT_DM = 50
_DIGITS = 6  # finer than any stored coordinate, so rounding removes only the noise of the sum


@dataclass(frozen=True)
class WorldShift(FloorTransform):
    """Quarter turns about +Y through the origin, each adding 90° to every bearing, then a shift in metres.

    Quarter turns keep boxes axis-aligned.
    """

    quarter_turns: int
    dx: float
    dz: float
    mirrored: bool = False
    """Whether x is negated first."""
    numbering: int | None = None
    """The seed of new numbers for the regions and landmarks."""

    def inverse(self) -> WorldShift:
        """The way back for boxes and bearings."""
        back = WorldShift(self.quarter_turns if self.mirrored else -self.quarter_turns, 0, 0, self.mirrored)
        return WorldShift(back.quarter_turns, *back.point((-self.dx, -self.dz)), self.mirrored)

    def point(self, point: Point) -> Point:
        x, z = -point[0] if self.mirrored else point[0], point[1]
        for _ in range(self.quarter_turns % 4):
            x, z = z, -x
        return _clean(x + self.dx), _clean(z + self.dz)

    def pose(self, pose: TourPose) -> TourPose:
        x, z = self.point(pose.point)
        yaw = _clean((pose.yaw + 90 * self.quarter_turns) % 360) % 360  # rounding can reach 360
        return pose.model_copy(update={"x": x, "z": z, "yaw": yaw})

    def bearing(self, angle_deg: int) -> int:
        return ((-angle_deg if self.mirrored else angle_deg) + 90 * self.quarter_turns) % 360


def random_shift(rng: np.random.Generator, has_frames: bool = True) -> WorldShift:
    """Draw a turn, and a shift in whole decimetres, the compact text's unit.

    Frames would contradict a mirror, and their order decides the numbers, so those two need a run with none.
    """
    dx_dm, dz_dm = rng.integers(-MAX_SHIFT_DM, MAX_SHIFT_DM, size=2, endpoint=True).tolist()
    shift = WorldShift(int(rng.integers(4)), dx_dm / 10, dz_dm / 10)
    return (
        shift
        if has_frames
        else replace(shift, mirrored=rng.random() < 0.5, numbering=int(rng.integers(2**63)))
    )


def _clean(value: float) -> float:
    return round(value, _DIGITS) + 0.0  # + 0.0 turns -0.0 into 0.0
