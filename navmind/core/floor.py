"""One storey's free space, and the mapping between the world and its floor plan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
import shapely
from numpy.typing import ArrayLike

from navmind.core.geometry import Box, Point, path_length
from navmind.core.records import Record

MAX_SNAP_M = 1.0


class PlanView(Record):
    """A top-down image: columns run along +X and rows along +Z, from the top left corner at ``origin``."""

    origin: Point
    pixels_per_m: float
    width: int
    height: int

    @classmethod
    def covering(cls, shape: shapely.Geometry, margin_m: float, pixels_per_m: float) -> PlanView:
        xmin, zmin, xmax, zmax = shape.bounds
        return cls(
            origin=(round(xmin - margin_m, 2), round(zmin - margin_m, 2)),
            pixels_per_m=pixels_per_m,
            width=math.ceil((xmax - xmin + 2 * margin_m) * pixels_per_m),
            height=math.ceil((zmax - zmin + 2 * margin_m) * pixels_per_m),
        )

    def to_pixels(self, points: ArrayLike) -> np.ndarray:
        """(..., 2) world points as (column, row). The centre of the first pixel is (0.5, 0.5)."""
        return (np.asarray(points) - self.origin) * self.pixels_per_m

    def to_world(self, pixels: ArrayLike) -> np.ndarray:
        return np.asarray(pixels) / self.pixels_per_m + self.origin


class Floor(Record):
    """Where the agent's centre can be on one storey: a single connected polygon with holes."""

    height: float
    outline: list[Point]
    holes: list[list[Point]] = []

    @classmethod
    def from_polygon(cls, polygon: shapely.Polygon, height: float) -> Floor:
        """Make a floor, rounded to the millimetre so that it reads back from disk unchanged."""
        parts = shapely.get_parts(shapely.set_precision(polygon, 0.001))
        rings = shapely.get_rings(shapely.normalize(max(parts, key=lambda part: part.area)))
        outline, *holes = (shapely.get_coordinates(ring)[:-1].round(3).tolist() for ring in rings)
        return cls(height=round(height, 3) + 0.0, outline=outline, holes=holes)

    @cached_property
    def polygon(self) -> shapely.Polygon:
        polygon = shapely.Polygon(self.outline, self.holes)
        shapely.prepare(polygon)
        return polygon

    @cached_property
    def view(self) -> PlanView:
        """The floor plan's extent, with room for the furniture that stands beyond the free space."""
        xmin, zmin, xmax, zmax = self.polygon.bounds
        pixels_per_m = min(60, math.floor(2000 / max(xmax - xmin, zmax - zmin)) or 1)
        return PlanView.covering(self.polygon, 1.2, pixels_per_m)

    def nearest(self, point: Point) -> Point:
        if shapely.intersects_xy(self.polygon, *point):
            return point
        x, z = shapely.shortest_line(self.polygon, shapely.Point(point)).coords[0]
        return x, z

    def clearance(self, points: ArrayLike) -> np.ndarray:
        """The distance from each of (n, 2) points to the edge of the free space."""
        return shapely.distance(shapely.points(points), self.polygon.boundary)


class Paths(Protocol):
    """Shortest paths on a floor."""

    @property
    def floor(self) -> Floor: ...

    def snap(self, point: Point) -> Point | None:
        """The nearest point of the floor; ``None`` if that is over `MAX_SNAP_M` away."""

    def shortest_path(
        self, start: Point, goals: Sequence[Point], within_m: float = math.inf
    ) -> list[Point] | None:
        """The corners of the path to the nearest goal, ends included. All points are on the floor.

        A path longer than ``within_m`` counts as none, which spares a search of the whole floor.
        """


def geodesic_m(paths: Paths, start: Point, goals: Sequence[Point], within_m: float = math.inf) -> float:
    """The distance on foot to the nearest goal; infinite if none can be reached ``within_m``."""
    path = paths.shortest_path(start, goals, within_m)
    return path_length(path) if path else math.inf


def box_shape(box: Box) -> shapely.Polygon:
    return shapely.box(box.xmin, box.zmin, box.xmax, box.zmax)
