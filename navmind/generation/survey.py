"""Finding a storey's objects and walls: by filming a tour, or with no rendering, from the scene's mesh."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import cv2
import numpy as np
import shapely

from navmind.core.csv_files import write_csv
from navmind.core.files import write_bytes
from navmind.core.floor import Floor, box_shape
from navmind.core.labels import is_wall
from navmind.core.records import SceneObject, TourPose
from navmind.core.seeds import stream
from navmind.core.storeys import on_storey
from navmind.formats.dataset import POSE_COLUMNS, Manifest, Tour
from navmind.generation.filming import WALL_RGB, draw_floorplan, film
from navmind.generation.walk import plan_walk
from navmind.mapping.cleaning import foreground
from navmind.mapping.walls import SPACING_M, Walls
from navmind.navigation.navigator import Navigator
from navmind.reporting.floor_plan import wall_mask
from navmind.scenes.mesh import SceneMesh
from navmind.sim.base import Simulator
from navmind.sim.embedded import MeshFloors
from navmind.sim.storeys import Coverage

_IN_REACH_M = 2.0  # of the floor. Anything farther off is in a room that cannot be entered.
_FLOOR_GREY, _OBJECT_GREY, _OUTLINE_GREY = 235, 200, 140


class Survey(NamedTuple):
    objects: list[SceneObject]
    walls: Walls
    poses: list[TourPose]


class Surveyor(Protocol):
    """One loaded scene."""

    def storeys(self) -> list[Navigator]: ...

    def coverage(self) -> Coverage: ...

    def survey(self, navigator: Navigator, tour: Tour) -> Survey:
        """Survey a storey, and write its floor plan and whatever was recorded."""

    def close(self) -> None: ...


class CameraSurveyor:
    def __init__(self, simulator: Simulator, manifest: Manifest) -> None:
        self._simulator, self._manifest = simulator, manifest
        self.storeys, self.coverage, self.close = simulator.storeys, simulator.coverage, simulator.close

    def survey(self, navigator: Navigator, tour: Tour) -> Survey:
        simulator, manifest = self._simulator, self._manifest
        rng = stream("walk", manifest.seed, tour.id)
        poses = plan_walk(navigator, manifest.agent, manifest.fps, rng, manifest.is_portable)
        objects, walls = film(simulator, manifest.camera, poses, manifest.fps, tour, manifest.has_depth)
        write_csv(tour.folder / "poses.csv", poses, POSE_COLUMNS)
        draw_floorplan(simulator, navigator.floor, walls, tour.floorplan)
        simulator.save_navmesh(tour.navmesh)
        return Survey(objects, walls, poses)


class MeshSurveyor(MeshFloors):
    def __init__(self, mesh: SceneMesh, manifest: Manifest) -> None:
        super().__init__(mesh, manifest.agent, manifest.is_portable)
        self._manifest = manifest

    def survey(self, navigator: Navigator, tour: Tour) -> Survey:
        floor, every = navigator.floor, self._mesh.objects
        near = shapely.dwithin(floor.polygon, [box_shape(obj.box) for obj in every], _IN_REACH_M)
        objects = [obj for obj, is_near in zip(every, near) if is_near and on_storey(obj, floor.height)]
        walls = walls_at(self._mesh, floor.height + self._manifest.camera.elevation_m)
        write_bytes(tour.floorplan, _diagram(floor, objects, walls))
        return Survey(objects, walls, [])

    def close(self) -> None:
        """Nothing is held but memory."""


def walls_at(mesh: SceneMesh, height: float) -> Walls:
    """Where the walls' triangles cross a level plane."""
    of_walls = np.isin(mesh.face_objects, [obj.id for obj in mesh.objects if is_wall(obj.label)])
    triangles = mesh.vertices[mesh.faces[of_walls]].astype(float)
    ends = np.roll(triangles, 1, axis=1)
    crosses = (triangles[..., 1] > height) != (ends[..., 1] > height)  # two sides of a triangle, or none
    a, b = triangles[crosses], ends[crosses]
    points = (a + (b - a) * (height - a[:, 1:2]) / (b - a)[:, 1:2])[:, ::2]
    lines = shapely.linestrings(points.reshape(-1, 2, 2))
    lines = shapely.segmentize(lines[shapely.length(lines) > 0], SPACING_M)
    return Walls(shapely.get_coordinates(lines))


def _diagram(floor: Floor, objects: list[SceneObject], walls: Walls) -> bytes:
    """A floor plan of boxes, as PNG."""
    view = floor.view
    image = np.full((view.height, view.width, 3), 255, np.uint8)
    rings = [view.to_pixels(ring).astype(np.int32) for ring in (floor.outline, *floor.holes)]
    cv2.fillPoly(image, rings, (_FLOOR_GREY,) * 3)
    for obj in sorted(foreground(objects), key=lambda obj: -obj.box.area):
        low, high = view.to_pixels([obj.box[::2], obj.box[1::2]]).astype(int).tolist()
        cv2.rectangle(image, low, high, (_OBJECT_GREY,) * 3, cv2.FILLED)
        cv2.rectangle(image, low, high, (_OUTLINE_GREY,) * 3)
    image[wall_mask(walls.points, view)] = WALL_RGB[::-1]
    return cv2.imencode(".png", image)[1].tobytes()
