"""The one definition of a storey: which heights, objects and points belong to a floor."""

from __future__ import annotations

import numpy as np
import shapely

from navmind.core.floor import Floor
from navmind.core.records import SceneObject

STOREY_BAND_M = 0.5
"""Ground this near a floor's height is level with it: a sunken room, or the first steps of the stairs."""
BUMP_M = 0.9
"""A small patch of a navmesh can stray this far from its level. Scans have such spikes, even in doorways."""
MAX_LIFT_M = 0.35
"""A navmesh floats up to this far above the ground."""
STOREY_GAP_M = 2.0
"""The least distance between a floor and the one above it. A camera is held lower."""

_HIGHEST_BASE_M = 2.3  # of an object under the ceiling
_SUNK_M = 0.2  # what does not rise to within this of a floor hangs from the ceiling below
_STANDING_M = 0.3
_OUTLINE_M = 0.01  # a floor's outline is rounded and simplified
_LEVEL_BIN_M = 0.1


def is_level(y: float, floor_height: float) -> bool:
    return abs(y - floor_height) <= STOREY_BAND_M


def on_storey(obj: SceneObject, floor_height: float) -> bool:
    """Whether an object is between a floor and its ceiling."""
    return obj.ymax > floor_height - _SUNK_M and -STOREY_BAND_M <= obj.ymin - floor_height <= _HIGHEST_BASE_M


def stands_on(obj: SceneObject, floor_height: float) -> bool:
    return abs(obj.ymin - floor_height) <= _STANDING_M


def on_floor(floor: Floor, x: float, y: float, z: float) -> bool:
    """Whether a point of a navmesh is level with a floor, or on a bump within it. NaN is not."""
    if is_level(y, floor.height):
        return True
    is_near = abs(y - floor.height) <= BUMP_M + MAX_LIFT_M
    return is_near and bool(shapely.dwithin(floor.polygon, shapely.Point(x, z), _OUTLINE_M))


def levels(
    heights: np.ndarray, areas: np.ndarray, least_m2: float, spacing_m: float = STOREY_BAND_M
) -> list[float]:
    """The heights at which surfaces gather, the fullest first.

    A level takes all that is left within ``spacing_m`` of it, and counts if that is ``least_m2`` or more.
    """
    found = []
    while areas.sum() >= least_m2:
        bins = np.round((heights - heights.min()) / _LEVEL_BIN_M).astype(int)
        peak = bins == np.bincount(bins, areas).argmax()
        height = float(np.average(heights[peak], weights=areas[peak]))
        near = abs(heights - height) <= spacing_m
        if areas[near].sum() >= least_m2:
            found.append(height)
        heights, areas = heights[~near], areas[~near]
    return found
