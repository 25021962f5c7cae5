"""Movement as habitat-lab's ObjectNav has it: in three dimensions, and with no sliding along walls."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor, geodesic_m
from navmind.core.geometry import advance, bearing_deg
from navmind.core.storeys import is_level
from navmind.formats.objectnav import Position
from navmind.mapping.corners import SLACK_M
from navmind.navigation.polygon_navigator import PolygonNavigator

LIFT_M = 0.1
"""A navmesh floats up to one 0.2 m cell above the floor, and that height counts in Habitat's distances.
Where it is unknown, half a cell is never far off."""
COLLISION_M = 1e-4
"""A step that ends this far from where it was aimed has hit something."""
_SLIVER_M2 = 0.01


class Body(NamedTuple):
    """What a navmesh is baked for."""

    radius_m: float
    height_m: float
    climb_m: float
    cell_height_m: float


BODIES = {"locobot": Body(0.18, 0.88, 0.2, 0.2), "stretch": Body(0.17, 1.41, 0.1, 0.05)}


class NavMesh(Protocol):
    """Where one body can go in a scene."""

    def snap(self, position: Position, origin: Position | None = None) -> Position | None:
        """The nearest point of the mesh; with an ``origin``, of the part that can be reached from there."""

    def step(self, start: Position, yaw_deg: float, distance_m: float) -> Position | None:
        """Where a step ahead ends, or ``None`` if the agent would bump into something."""

    def distance_m(self, start: Position, goals: Sequence[Position]) -> float:
        """The distance on foot to the nearest goal; infinite if none can be reached."""


class PolygonNavMesh:
    """The embedded counterpart of a navmesh: one floor, narrowed by ``wider_m`` for a wider body."""

    def __init__(self, floor: Floor, wider_m: float) -> None:
        narrowed = floor.polygon.buffer(-wider_m, join_style="mitre", mitre_limit=1.2)
        self._height, self._y = floor.height, round(floor.height + LIFT_M, 3)
        parts = [part for part in shapely.get_parts(narrowed) if part.area >= _SLIVER_M2] or [floor.polygon]
        self._parts = [PolygonNavigator(Floor.from_polygon(part, floor.height), Agent()) for part in parts]

    def snap(self, position: Position, origin: Position | None = None) -> Position | None:
        x, z = self._part(origin or position).floor.nearest(position[::2])
        return x, self._y, z

    def step(self, start: Position, yaw_deg: float, distance_m: float) -> Position | None:
        part = self._part(start)
        x, z = end = advance(start[::2], yaw_deg, distance_m)
        here = part.floor.nearest(start[::2])
        reached = part.step(here, bearing_deg(here, end), math.dist(here, end))
        return (x, self._y, z) if math.dist(reached, end) < COLLISION_M else None

    def distance_m(self, start: Position, goals: Sequence[Position]) -> float:
        part = self._part(start)
        level = np.reshape([(x, z) for x, y, z in goals if is_level(y, self._height)], (-1, 2))
        ends = level[shapely.dwithin(part.floor.polygon, shapely.points(level), SLACK_M)]
        return geodesic_m(part, part.floor.nearest(start[::2]), [(x, z) for x, z in ends.tolist()])

    def _part(self, position: Position) -> PolygonNavigator:
        """The nearest of the parts into which narrow gaps cut the floor."""
        point = position[::2]
        inside = (part for part in self._parts if shapely.intersects_xy(part.floor.polygon, *point))
        return next(inside, None) or min(
            self._parts, key=lambda part: math.dist(point, part.floor.nearest(point))
        )
