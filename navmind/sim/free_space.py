"""The embedded simulator's counterpart of a navmesh: where an agent can stand in a mesh."""

from __future__ import annotations

import math

import cv2
import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor, PlanView
from navmind.scenes.mesh import SceneMesh
from navmind.sim.storeys import MIN_AREA_M2, levels, triangle_areas

_CELLS_PER_M = 100
_SUBPIXEL_BITS = 4
# Recast's 5 cm cells close slits of about this width in the free space too.
_NARROWEST_M = 0.08


def walkable_floors(mesh: SceneMesh, agent: Agent) -> list[Floor]:
    """Every connected walkable surface of some size, roofs included."""
    triangles = mesh.vertices[mesh.faces].astype(float)
    low, high = triangles[:, :, 1].min(axis=1), triangles[:, :, 1].max(axis=1)
    flat = (triangle_areas(triangles) > 0) & (high - low < 0.05)
    floors = []
    for height in levels(triangles[flat], agent.climb_m):
        ground = triangles[flat & (abs(high - height) <= agent.climb_m)]
        obstacles = triangles[(high > height + agent.climb_m) & (low < height + agent.height_m)]
        for part in shapely.get_parts(_free_space(ground[:, :, ::2], obstacles[:, :, ::2], agent.radius_m)):
            if part.area >= MIN_AREA_M2:
                floors.append(Floor.from_polygon(part, height))
    return floors


def _free_space(ground: np.ndarray, obstacles: np.ndarray, radius_m: float) -> shapely.Geometry:
    """(n, 3, 2) ground triangles less the obstacles, shrunk by the agent's radius.

    The union is taken in a 1 cm raster, where its cost barely depends on the number of triangles.
    """
    view = PlanView.covering(
        shapely.box(*ground.min(axis=(0, 1)), *ground.max(axis=(0, 1))), 0.1, _CELLS_PER_M
    )
    free = np.zeros((view.height, view.width), np.uint8)
    for triangles, value in ((ground, 1), (obstacles, 0)):
        corners = np.round((view.to_pixels(triangles) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        for triangle in corners:  # one by one, as fillPoly leaves overlaps unfilled
            cv2.fillConvexPoly(free, triangle, (value,), cv2.LINE_4, _SUBPIXEL_BITS)

    # Outlines pass through the centres of free cells, about one cell from the obstacles.
    shrink = round((radius_m + _NARROWEST_M / 2) * _CELLS_PER_M) - 1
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
    return shapely.GeometryCollection(list(shapely.get_parts(shapely.simplify(grown, 0.015))))
