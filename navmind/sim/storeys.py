"""Telling a building's storeys from its other walkable surfaces: roofs, bed tops, landings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from navmind.core.floor import Floor, box_shape
from navmind.core.records import SceneObject
from navmind.mapping.cleaning import foreground

STOREY_BAND_M = 0.5
"""How far above or below its storey's height a point of it may lie."""
MIN_AREA_M2 = 5.0
_LEVEL_BIN_M = 0.1
_STOREY_GAP_M = 1.8
_MIN_FURNITURE = 2


def triangle_areas(triangles: np.ndarray) -> np.ndarray:
    """The areas of (n, 3, 3) triangles seen from above; negative for those that face down."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 1] / 2


def levels(triangles: np.ndarray, spacing_m: float) -> list[float]:
    """The heights at which walkable (n, 3, 3) triangles gather, the largest surface first."""
    heights, areas = triangles[:, :, 1].mean(axis=1), abs(triangle_areas(triangles))
    found = []
    while areas.sum() >= MIN_AREA_M2:
        bins = np.round((heights - heights.min()) / _LEVEL_BIN_M).astype(int)
        peak = bins == np.bincount(bins, areas).argmax()
        height = float(np.average(heights[peak], weights=areas[peak]))
        near = abs(heights - height) <= spacing_m
        if areas[near].sum() >= MIN_AREA_M2:
            found.append(height)
        heights, areas = heights[~near], areas[~near]
    return found


def furnished(candidates: Iterable[Floor], objects: Sequence[SceneObject]) -> list[Floor]:
    """The floors on which furniture stands, one for each storey, from the lowest up."""
    furniture = foreground(objects)

    def standing_on(floor: Floor) -> int:
        level = [obj.box for obj in furniture if abs(obj.ymin - floor.height) <= 0.3]
        return sum(floor.polygon.distance(box_shape(b)) <= 0.5 for b in level)

    # Furniture decides before area, or a yard would beat the house in it.
    floors = [(standing_on(floor), floor) for floor in candidates if floor.polygon.area >= MIN_AREA_M2]
    storeys: list[Floor] = []
    for count, floor in sorted(floors, key=lambda pair: (-pair[0], -pair[1].polygon.area)):
        if count >= _MIN_FURNITURE and not any(_is_part_of(floor, storey) for storey in storeys):
            storeys.append(floor)
    return sorted(storeys, key=lambda floor: floor.height)


def _is_part_of(floor: Floor, storey: Floor) -> bool:
    """Whether a floor is level with a storey, or a low surface within it. A half-level beside it is not."""
    rise_m = abs(floor.height - storey.height)
    within = floor.polygon.intersection(storey.polygon.convex_hull).area > floor.polygon.area / 2
    return rise_m <= STOREY_BAND_M or (within and rise_m < _STOREY_GAP_M)
