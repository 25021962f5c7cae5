"""The spaces into which walls and doorways cut a storey, as a raster and as outlines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy import ndimage

from navmind.core.floor import Floor, PlanView, box_shape
from navmind.core.geometry import Box, Point
from navmind.reporting.floor_plan import closed, filled, square, wall_mask

_PIXELS_PER_M, _MAX_SIDE_PX = 20, 1200
_SMALLEST_M2 = 1.0
_CRACK_M, _NOOK_M, _DEEPEST_M = 0.35, 1.2, 2.0
_JAMB_M = 0.15
_TOLERANCE_M = 0.12


@dataclass(frozen=True)
class Spaces:
    view: PlanView
    cells: np.ndarray
    """Each cell's space, counted from 0, or -1."""

    def at(self, points: np.ndarray) -> np.ndarray:
        """The space at each of (n, 2) points, or -1."""
        columns, rows = self.view.to_pixels(points).clip(0, np.subtract(self.cells.shape[::-1], 1)).T
        return self.cells[rows.astype(int), columns.astype(int)]

    def outline(self, space: int) -> list[Point]:
        cells = (self.cells == space).astype(np.uint8)
        contours = cv2.findContours(cells, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        corners = self.view.to_world(max(contours, key=cv2.contourArea)[:, 0] + 0.5)
        whole = shapely.make_valid(shapely.Polygon(np.tile(corners, (4 if len(corners) < 4 else 1, 1))))
        grown = shapely.get_parts(whole.buffer(0.5 / self.view.pixels_per_m, join_style="mitre"))
        ring = max(grown, key=lambda part: part.area).simplify(_TOLERANCE_M).exterior
        return [(x, z) for x, z in shapely.get_coordinates(ring)[:-1].round(2).tolist()]


def find_spaces(floor: Floor, walls: np.ndarray, doorways: Sequence[Box], furniture: Sequence[Box]) -> Spaces:
    """Cut the free space at the doorways, and grow each part over its furniture until it meets a wall."""
    side_m = np.ptp(np.reshape(floor.polygon.bounds, (2, 2)), axis=0).max() + 2 * _DEEPEST_M
    view = PlanView.covering(floor.polygon, _DEEPEST_M, min(_PIXELS_PER_M, _MAX_SIDE_PX / side_m))
    per_m, free = view.pixels_per_m, filled([floor.polygon], view)
    shut = filled([_to_the_jambs(box) for box in doorways], view)

    parts, count = ndimage.label(free & ~shut)
    areas_m2 = np.bincount(parts.ravel(), minlength=count + 2)[1:] / per_m**2
    is_room = np.append(False, areas_m2 >= min(_SMALLEST_M2, max(areas_m2.max(), 1e-9)))
    seeds = (np.cumsum(is_room) * is_room)[parts].astype(np.uint16)

    solid = wall_mask(walls, view) & ~free | shut
    indoors = closed(free | solid | filled(list(map(box_shape, furniture)), view), _NOOK_M * per_m)
    # Without its slivers, so that a room does not seep through a crack in its wall.
    broad = cv2.morphologyEx((indoors & ~solid).astype(np.uint8), cv2.MORPH_OPEN, square(_CRACK_M * per_m))
    grown = grow(seeds, (broad > 0) | free & ~shut, _DEEPEST_M * per_m)
    # Neighbours meet in the middle of their wall.
    return Spaces(view, grow(grown, indoors, _JAMB_M * per_m).astype(int) - 1)


def grow(seeds: np.ndarray, allowed: np.ndarray, reach_px: float) -> np.ndarray:
    """Spread a raster's numbers over its allowed empty cells, all at the same pace."""
    for _ in range(round(reach_px)):
        seeds = np.where(allowed & (seeds == 0), cv2.dilate(seeds, square(3)), seeds)
    return seeds


def _to_the_jambs(doorway: Box) -> shapely.Geometry:
    """A doorway, made a little wider, so that nothing leaks round its ends."""
    half_x, half_z = (side / 2 + _JAMB_M * (side == max(doorway.size)) for side in doorway.size)
    return box_shape(Box.around(doorway.centre, half_x, half_z))
