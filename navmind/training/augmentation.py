"""Augmentation: the same tour, map and plans, told in a turned and shifted world frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from navmind.core.geometry import Box, Point
from navmind.core.records import CognitiveMap, Endpoint, Landmark, Plan, Step, TourPose

MAX_SHIFT_DM = 50
_DIGITS = 6  # finer than any stored coordinate, so rounding removes only the noise of the sum

Boxed = TypeVar("Boxed", Landmark, Endpoint, Step)


@dataclass(frozen=True)
class WorldShift:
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

    def box(self, box: Box) -> Box:
        xs, zs = zip(self.point((box.xmin, box.zmin)), self.point((box.xmax, box.zmax)))
        return Box(min(xs), max(xs), min(zs), max(zs))

    def pose(self, pose: TourPose) -> TourPose:
        x, z = self.point(pose.point)
        yaw = _clean((pose.yaw + 90 * self.quarter_turns) % 360) % 360  # rounding can reach 360
        return pose.model_copy(update={"x": x, "z": z, "yaw": yaw})

    def map(self, cognitive_map: CognitiveMap) -> CognitiveMap:
        landmarks = [self._moved(landmark) for landmark in cognitive_map.landmarks]
        objects = [
            thing.model_copy(update={"dir": self._bearing(thing.dir)}) for thing in cognitive_map.objects
        ]
        return cognitive_map.model_copy(update={"landmarks": landmarks, "objects": objects})

    def plan(self, plan: Plan) -> Plan:
        steps = [self._moved(step, rel=self._bearing(step.rel)) for step in plan.steps]
        return Plan(start=self._moved(plan.start), steps=steps, goal=self._moved(plan.goal))

    def _bearing(self, bearing_deg: int) -> int:
        return (bearing_deg + 90 * self.quarter_turns) % 360

    def _moved(self, record: Boxed, **changes: int) -> Boxed:
        return record.model_copy(update={"bbox": self.box(record.bbox), **changes})


def random_shift(rng: np.random.Generator) -> WorldShift:
    """Shifts are whole decimetres, the compact text's unit."""
    dx_dm, dz_dm = rng.integers(-MAX_SHIFT_DM, MAX_SHIFT_DM, size=2, endpoint=True).tolist()
    return WorldShift(int(rng.integers(4)), dx_dm / 10, dz_dm / 10)


def _clean(value: float) -> float:
    return round(value, _DIGITS) + 0.0  # + 0.0 turns -0.0 into 0.0
