"""The embedded simulator: PyPI packages only, no GL, no display."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import shapely

from navmind.core.embodiment import Agent, Camera
from navmind.core.floor import Floor, PlanView
from navmind.core.records import Pose, SceneObject
from navmind.mapping.outlines import standing_room
from navmind.navigation.navigator import Navigator
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.scenes.layout import SceneFiles
from navmind.scenes.mesh import SceneMesh
from navmind.scenes.reading import read_scene
from navmind.sim.base import MAX_DEPTH_M, Observation
from navmind.sim.rasteriser import TOP_DOWN_DISTANCE_M, Rasteriser
from navmind.sim.storeys import (
    MIN_AREA_M2,
    MIN_PATCH_M2,
    Coverage,
    coverage_of,
    furnished,
    triangle_areas,
    triangle_levels,
)

_CELLS_PER_M = 100
_SUBPIXEL_BITS = 4
_TOLERANCE_M = 0.015


class MeshFloors:
    """The storeys of a mesh, which need no renderer."""

    def __init__(self, mesh: SceneMesh, agent: Agent, portable: bool = False) -> None:
        self._mesh, self._agent, self._portable = mesh, agent, portable

    @cached_property
    def _floors(self) -> list[Floor]:
        return walkable_floors(self._mesh, self._agent, self._portable)

    def storeys(self) -> list[Navigator]:
        return [PolygonNavigator(floor, self._agent) for floor in furnished(self._floors, self._mesh.objects)]

    def coverage(self) -> Coverage:
        return coverage_of(self._floors, self._mesh.objects)


class EmbeddedSimulator(MeshFloors):
    def __init__(self, files: SceneFiles, camera: Camera, agent: Agent, portable: bool = False) -> None:
        super().__init__(read_scene(files), agent, portable)
        self._rasteriser = Rasteriser(self._mesh, portable)
        self._camera = camera

    def objects(self) -> list[SceneObject]:
        return self._mesh.objects

    def observe(self, pose: Pose) -> Observation:
        return self._rasteriser.first_person(self._camera, pose)

    def top_down(self, view: PlanView, cut_height: float, depth_m: float = MAX_DEPTH_M) -> np.ndarray:
        image = self._rasteriser.top_down(view, cut_height)
        return image.rgb * (image.depth <= TOP_DOWN_DISTANCE_M + depth_m)[..., None]

    def save_navmesh(self, path: Path) -> None:
        """The floor's polygon is all that this simulator's navigator needs."""

    def close(self) -> None:
        """Nothing is held but memory."""


def walkable_floors(mesh: SceneMesh, agent: Agent, portable: bool = False) -> list[Floor]:
    """Every connected walkable surface of some size, roofs included: our counterpart of a navmesh."""
    triangles = mesh.vertices[mesh.faces].astype(float)
    low, high = triangles[:, :, 1].min(axis=1), triangles[:, :, 1].max(axis=1)
    flat = (triangle_areas(triangles) > 0) & (high - low < 0.05)
    floors = []
    for height in triangle_levels(triangles[flat], MIN_AREA_M2, agent.climb_m):
        ground = triangles[flat & (abs(high - height) <= agent.climb_m)]
        obstacles = triangles[(high > height + agent.climb_m) & (low < height + agent.height_m)]
        free = _free_space(ground[:, :, ::2], obstacles[:, :, ::2], agent.radius_m, portable)
        for part in shapely.get_parts(free):
            if part.area >= MIN_PATCH_M2:
                floors.append(Floor.from_polygon(part, height))
    return floors


def _free_space(
    ground: np.ndarray, obstacles: np.ndarray, radius_m: float, portable: bool
) -> shapely.Geometry:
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

    return standing_room(free, view, radius_m, _TOLERANCE_M, portable)
