"""Telling a building's storeys from its other walkable surfaces: roofs, bed tops, rooms that are cut off."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor, box_shape
from navmind.core.records import Record, SceneObject
from navmind.core.storeys import MAX_LIFT_M, STOREY_BAND_M, STOREY_GAP_M, is_level, levels, stands_on
from navmind.mapping.cleaning import foreground

MIN_AREA_M2 = 5.0
"""The smallest floor that is toured."""
MIN_PATCH_M2 = 1.0
"""The smallest surface that counts as floor at all."""
_MIN_FURNITURE = 2
_BESIDE_M = 0.5
_LOWEST_WALL_M = 1.0


class Coverage(Record):
    """How much of a scene's free floor is toured."""

    toured_m2: float
    left_out_m2: float
    """Floor that is cut off from its storey's tour, or is too small or too bare for one of its own."""
    replaced_navmesh: Agent | None = None
    """The agent for which the scene's navmesh was baked, if it was another. A new one was baked instead."""

    @property
    def is_notable(self) -> bool:
        return bool(self.left_out_m2 or self.replaced_navmesh)


def triangle_areas(triangles: np.ndarray) -> np.ndarray:
    """The areas of (n, 3, 3) triangles seen from above; negative for those that face down."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 1] / 2


def triangle_levels(triangles: np.ndarray, least_m2: float, spacing_m: float = STOREY_BAND_M) -> list[float]:
    """The heights at which walkable (n, 3, 3) triangles gather, the largest surface first."""
    return levels(triangles[:, :, 1].mean(axis=1), abs(triangle_areas(triangles)), least_m2, spacing_m)


def furnished(candidates: Iterable[Floor], objects: Sequence[SceneObject]) -> list[Floor]:
    """The floors on which furniture stands, one for each storey, from the lowest up."""
    furniture = foreground(objects)

    def standing_on(floor: Floor) -> int:
        return sum(stands_on(obj, floor.height) and _is_beside(obj, floor) for obj in furniture)

    # Furniture decides before area, or a yard would beat the house in it.
    floors = [(standing_on(floor), floor) for floor in candidates if floor.polygon.area >= MIN_AREA_M2]
    storeys: list[Floor] = []
    for count, floor in sorted(floors, key=lambda pair: (-pair[0], -pair[1].polygon.area)):
        if count >= _MIN_FURNITURE and not any(_is_part_of(floor, storey) for storey in storeys):
            storeys.append(floor)
    return sorted(storeys, key=lambda floor: floor.height)


def coverage_of(candidates: Sequence[Floor], objects: Sequence[SceneObject]) -> Coverage:
    """Measure the `furnished` floors against the rest. Roofs and the tops of furniture are no loss."""
    storeys = furnished(candidates, objects)
    rest = [floor for floor in candidates if floor not in storeys and _is_ground(floor, objects)]
    floors, areas_m2 = [*storeys, *rest], []
    for index, floor in enumerate(floors):
        # Two levels share the ground that is level with both.
        counted = [
            one.polygon for one in floors[:index] if abs(one.height - floor.height) <= 2 * STOREY_BAND_M
        ]
        areas_m2.append(floor.polygon.difference(shapely.union_all(counted)).area)
    toured_m2, left_out_m2 = sum(areas_m2[: len(storeys)]), sum(areas_m2[len(storeys) :])
    return Coverage(toured_m2=round(toured_m2, 1), left_out_m2=round(left_out_m2, 1))


def _is_beside(obj: SceneObject, floor: Floor) -> bool:
    return floor.polygon.distance(box_shape(obj.box)) <= _BESIDE_M


def _is_ground(floor: Floor, objects: Sequence[SceneObject]) -> bool:
    """Whether a surface is neither a roof, beside which nothing rises, nor on or in furniture."""
    height = floor.height
    if not any(obj.ymax > height + _LOWEST_WALL_M and _is_beside(obj, floor) for obj in objects):
        return False
    around = [obj for obj in foreground(objects) if obj.ymin - MAX_LIFT_M <= height <= obj.ymax + MAX_LIFT_M]
    covered = floor.polygon.intersection(shapely.union_all([box_shape(obj.box) for obj in around]))
    return covered.area < floor.polygon.area / 2


def _is_part_of(floor: Floor, storey: Floor) -> bool:
    """Whether a floor is level with a storey, or a low surface within it. A half-level beside it is not."""
    within = floor.polygon.intersection(storey.polygon.convex_hull).area > floor.polygon.area / 2
    is_low = abs(floor.height - storey.height) < STOREY_GAP_M
    return is_level(floor.height, storey.height) or (within and is_low)
