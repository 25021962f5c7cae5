"""From a raster of free cells to the polygons in which an agent's centre can be."""

from __future__ import annotations

import math

import cv2
import numpy as np
import shapely

from navmind.core.floor import PlanView

# Recast's 5 cm cells close slits of about this width in the free space too.
_NARROWEST_M = 0.08


def standing_room(
    free: np.ndarray, view: PlanView, radius_m: float, tolerance_m: float, portable: bool = False
) -> shapely.Geometry:
    """The uint8 raster's free cells, shrunk by the radius, with outlines simplified to the tolerance."""
    # Outlines pass through the centres of free cells, about one cell from the obstacles.
    shrink = round((radius_m + _NARROWEST_M / 2) * view.pixels_per_m) - 1
    # Squared distances are whole numbers. OpenCV's roots are a little off, by an amount that can change from
    # run to run, so the threshold lies between two of them.
    distances = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    free = (distances > math.sqrt(shrink**2 + 0.5)).astype(np.uint8)
    contours, hierarchy = cv2.findContours(free, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return shapely.Polygon()
    rings = [view.to_world(contour[:, 0] + 0.5) for contour in contours]
    parents = hierarchy[0, :, 3]
    parts = [
        shapely.Polygon(rings[outer], [rings[hole] for hole in np.flatnonzero(parents == outer)])
        for outer in np.flatnonzero(parents < 0)
        if len(rings[outer]) >= 3
    ]
    # Each part grows alone, or two that a slit divides would join again.
    grown = shapely.buffer(shapely.make_valid(parts), _NARROWEST_M / 2, quad_segs=2)
    return shapely.GeometryCollection(list(simplified(grown, tolerance_m, portable)))


def simplified(shapes: shapely.Geometry | np.ndarray, tolerance_m: float, portable: bool) -> np.ndarray:
    """The shapes' polygons, with fewer corners.

    Which corners GEOS keeps depends on its version. A ``portable`` result is the same with any.
    """
    if not portable:
        return shapely.get_parts(shapely.simplify(shapes, tolerance_m))
    polygons = []
    for part in shapely.get_parts(shapes):
        rings = (np.rint(shapely.get_coordinates(ring)[:-1] * 1000) for ring in shapely.get_rings(part))
        kept = [_douglas_peucker(ring_mm, tolerance_m * 1000) / 1000 for ring_mm in rings]
        if kept and len(kept[0]) >= 3:
            polygons.append(shapely.Polygon(kept[0], [hole for hole in kept[1:] if len(hole) >= 3]))
    # Outlines cross only where a gap was narrower than the tolerance.
    parts = shapely.get_parts(shapely.get_parts(shapely.make_valid(polygons)))
    return parts[shapely.area(parts) > 0]


def _douglas_peucker(ring: np.ndarray, tolerance: float) -> np.ndarray:
    """The corners to keep of an (n, 2) ring of whole numbers, for which ties fall alike on every machine."""
    ring = np.roll(ring, -np.lexsort(ring.T)[0], axis=0)
    ring = np.vstack([ring, ring[:1]])
    kept, spans = [0], [(0, len(ring) - 1)]
    while spans:
        first, last = spans.pop()
        (x, z), (dx, dz) = (ring[first:last] - ring[first]).T, ring[last] - ring[first]
        squared = max(dx * dx + dz * dz, 1)
        along = x * dx + z * dz
        nearest = along.clip(0, squared)
        # The squared distance from the chord, times its squared length.
        off = (x * x + z * z) * squared - nearest * (2 * along - nearest)
        if off.max() > tolerance**2 * squared:
            kept.append(farthest := first + int(off.argmax()))
            spans += [(first, farthest), (farthest, last)]
    return ring[sorted(kept)]
