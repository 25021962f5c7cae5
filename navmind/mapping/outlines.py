"""From a raster of free cells to the polygons in which an agent's centre can be."""

from __future__ import annotations

import math

import cv2
import numpy as np
import shapely

from navmind.core.floor import PlanView

# Recast's 5 cm cells close slits of about this width in the free space too.
_NARROWEST_M = 0.08


def standing_room(free: np.ndarray, view: PlanView, radius_m: float, tolerance_m: float) -> shapely.Geometry:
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
    return shapely.GeometryCollection(list(shapely.get_parts(shapely.simplify(grown, tolerance_m))))
