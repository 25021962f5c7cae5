"""ObjectNav's view points: where an agent stands within a metre of an object, and can see it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
import shapely

from navmind.core.embodiment import Camera
from navmind.core.floor import Floor, box_shape
from navmind.core.geometry import BEARINGS, Point, advance, bearing_deg
from navmind.core.records import Pose, SceneObject
from navmind.core.storeys import on_storey
from navmind.formats.objectnav import AgentState, Position, ViewPoint, rotation_of
from navmind.navigation.navmesh import BODIES, LIFT_M, NavMesh
from navmind.sim.base import Simulator

BODY = BODIES["locobot"]
# One wide image takes in what habitat-lab's camera sees by looking 30° up and down.
CAMERA = Camera(width=96, height=96, hfov_deg=120, elevation_m=BODY.height_m)

_REACH_M = 1.0
_GRID_M = 0.085  # as in Meta's episodes. No point is over 0.06 m from the grid, and success allows 0.1.
_BLOCK = 3  # grid points along a square that shares one image: too small to lie on both sides of a wall
_ON_MESH_M = 1e-3
_MOVES_M = (0.05, 0.1, 0.15, 0.2, 0.25)  # too short to carry a start through a wall
_CLEAR_M = 0.03


class ViewPoints:
    """Finds the view points on one floor. ``simulator`` has `CAMERA`; each point is given at each lift."""

    def __init__(
        self, simulator: Simulator, navmesh: NavMesh, floor: Floor, lifts_m: Sequence[float]
    ) -> None:
        self._simulator, self._navmesh, self._floor = simulator, navmesh, floor
        self._lifts_m, self._at = lifts_m, cache(self._grid_point)

    def of(self, thing: SceneObject) -> list[ViewPoint]:
        """The view points of an object, the best first."""
        if not on_storey(thing, self._floor.height):
            return []
        found = []
        for block in self._blocks(thing):
            middle = np.mean(block, axis=0)
            x, y, z = min(block, key=lambda point: math.dist(point, middle))
            view = self._simulator.observe(Pose(x=x, y=y, z=z, yaw=bearing_deg((x, z), thing.box.centre)))
            if share := float(np.mean(view.ids == thing.id)):
                found += [(share, (x, round(y + lift, 4), z)) for x, y, z in block for lift in self._lifts_m]
        return [_view_point(point, thing, share) for share, point in sorted(found, reverse=True)]

    def _blocks(self, thing: SceneObject) -> list[list[Position]]:
        """The grid's points on the navmesh within reach of the object's box, square by square."""
        near = box_shape(thing.box)
        low, high = (np.reshape(near.bounds, (2, 2)) + np.array([[-_REACH_M], [_REACH_M]])) / _GRID_M
        cells = np.mgrid[tuple(map(slice, np.floor(low).astype(int), np.ceil(high).astype(int) + 1))]
        cells = cells.reshape(2, -1).T
        cells = cells[shapely.contains_xy(self._floor.polygon, cells * _GRID_M)]
        blocks: dict[tuple[int, int], list[Position]] = {}
        for i, j in cells[shapely.dwithin(near, shapely.points(cells * _GRID_M), _REACH_M)].tolist():
            if point := self._at(i, j):
                blocks.setdefault((i // _BLOCK, j // _BLOCK), []).append(point)
        return list(blocks.values())

    def _grid_point(self, i: int, j: int) -> Position | None:
        return _standing_point(self._navmesh, self._floor, i * _GRID_M, j * _GRID_M)


def start_near(navmesh: NavMesh, floor: Floor, point: Point) -> Position | None:
    """The point itself, or one beside it if habitat-lab's wider agent would touch something there."""
    for way_m, yaw_deg in [(0.0, 0), *product(_MOVES_M, BEARINGS)]:
        start = _standing_point(navmesh, floor, *advance(point, yaw_deg, way_m))
        if start and all(navmesh.step(start, bearing, _CLEAR_M) for bearing in BEARINGS):
            return start
    return None


def _standing_point(navmesh: NavMesh, floor: Floor, x: float, z: float) -> Position | None:
    """The point of the navmesh above a point of the floor, if the agent fits there."""
    point = navmesh.snap((x, floor.height + LIFT_M, z))
    if point is None or math.dist(point[::2], (x, z)) > _ON_MESH_M:
        return None
    return round(point[0], 4), round(point[1], 4), round(point[2], 4)


def _view_point(position: Position, thing: SceneObject, share: float) -> ViewPoint:
    _, y, _, w = rotation_of(bearing_deg(position[::2], thing.box.centre))
    state = AgentState(position=position, rotation=(0, round(y, 5), 0, round(w, 5)))
    return ViewPoint(agent_state=state, iou=round(share, 5))
