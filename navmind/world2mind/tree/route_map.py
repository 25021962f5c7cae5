"""The route map: a square grid of passability, with the camera's track."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely
from numpy.typing import ArrayLike

from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.world2mind.reconstruction.scene import Scene
from navmind.world2mind.reconstruction.voxels import VOXEL_M
from navmind.world2mind.tree.hierarchy import Tree

_MARGIN_M = 0.25
_CLEARANCE_M = 0.15  # the free space ends an agent's radius short of what bounds it
_LOWEST_OBSTACLE_M, _HEADROOM_M = 0.1, 1.5
_NEIGHBOURS = (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])


class Cell(IntEnum):
    UNSEEN = 0
    BLOCKED = 1
    PASSABLE = 2


@dataclass(frozen=True)
class RouteMap:
    origin: Point
    """The corner of the first cell. Rows run along +Z and columns along +X."""
    cell_m: float
    cells: np.ndarray
    """(size, size) of `Cell`. The line between the centres of two passable neighbours is free."""
    track: list[Point]

    def locate(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns of (n, 2) points."""
        columns, rows = ((np.asarray(points) - self.origin) // self.cell_m).astype(int).T
        return rows, columns


def _passable(floor: Floor, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells whose centres are free; and those of them that stand for a wall thinner than a cell."""
    free = shapely.intersects_xy(floor.polygon, centres[..., 0], centres[..., 1])
    clearance = np.zeros(free.shape)
    clearance[free] = floor.clearance(centres[free])
    cut = np.zeros_like(free)
    for first, second in _NEIGHBOURS:
        lines = shapely.linestrings(np.stack([centres[first], centres[second]], axis=2))
        parted = (free & ~cut)[first] & (free & ~cut)[second] & ~shapely.covers(floor.polygon, lines)
        cut[first] |= parted & (clearance[first] <= clearance[second])
        cut[second] |= parted & (clearance[first] > clearance[second])
    return free, cut


def _walled_off(obstacles: shapely.STRtree, centres: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The cells behind a wall that runs through a free cell, which would otherwise look like a way out."""
    behind = np.zeros_like(free)
    for first, second in _NEIGHBOURS:
        edge = free[first] != free[second]
        lines = shapely.linestrings(np.stack([centres[first], centres[second]], axis=2))[edge]
        edge[edge] = np.isin(np.arange(len(lines)), obstacles.query(lines, "dwithin", VOXEL_M)[0])
        behind[first] |= edge
        behind[second] |= edge
    return behind & ~free


def _square(scene: Scene) -> tuple[np.ndarray, float]:
    """The corner and the side of a square that holds all of the scene."""
    points = [*scene.walls, *(pose.point for pose in scene.track)]
    points += [point for instance in scene.instances for point in instance.outline]
    points += scene.floor.outline if scene.floor else []
    low, high = np.min(points or [(0, 0)], axis=0), np.max(points or [(0, 0)], axis=0)
    side_m = (high - low).max() + 2 * _MARGIN_M
    return ((low + high - side_m) / 2).round(2), side_m


def route_map(tree: Tree, size: int) -> RouteMap:
    scene, floor_y = tree.scene, tree.scene.floor_y
    origin, side_m = _square(scene)
    cell_m = float(np.ceil(100 * side_m / size)) / 100
    steps = (np.arange(size) + 0.5) * cell_m
    centres = np.stack(np.meshgrid(steps, steps), axis=-1) + origin

    obstacles = [shapely.Point(point) for point in scene.walls] + [
        node.footprint
        for node in tree.nodes
        if node.instance.ymin - floor_y < _HEADROOM_M and node.instance.ymax - floor_y > _LOWEST_OBSTACLE_M
    ]
    reach_m = max(cell_m / 2, _CLEARANCE_M)
    squares = shapely.box(*(centres - reach_m).reshape(-1, 2).T, *(centres + reach_m).reshape(-1, 2).T)
    cells = np.full((size, size), Cell.UNSEEN, np.uint8)
    index = shapely.STRtree(obstacles)
    cells.flat[index.query(squares, "intersects")[0]] = Cell.BLOCKED
    if scene.floor:
        free, cut = _passable(scene.floor, centres)
        cells[free] = Cell.PASSABLE
        cells[cut | _walled_off(index, centres, free)] = Cell.BLOCKED
    return RouteMap((float(origin[0]), float(origin[1])), cell_m, cells, [pose.point for pose in scene.track])


def route_text(routes: RouteMap) -> str:
    signs = np.array(list("?#."))[routes.cells]
    legend = ". passable, # blocked, ? unseen"
    if Cell.PASSABLE not in routes.cells:
        legend += " (no free space is known)"
    if routes.track:
        if len(set(routes.track)) > 1:
            line = shapely.segmentize(shapely.LineString(routes.track), routes.cell_m / 4)
            signs[routes.locate(shapely.get_coordinates(line))] = "*"
        signs[routes.locate(routes.track[-1:])] = "E"
        signs[routes.locate(routes.track[:1])] = "S"
        legend += ", * the camera's track, from S to E"
    size, (x, z), cell_m = len(signs), routes.origin, routes.cell_m
    head = (
        f"{size} by {size} cells of {cell_m:g} m, seen from above. The top left corner is at x = {x:g}, "
        f"z = {z:g}; x grows to the right and z downwards. Each row starts with the z of its middle."
    )
    rows = [f"{z + (number + 0.5) * cell_m:6.2f} {''.join(row)}" for number, row in enumerate(signs)]
    return "\n".join([head, legend, *rows]) + "\n"
