"""Exact shortest paths in a floor's polygon."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import shapely

from navmind.core.floor import MAX_SNAP_M, Floor
from navmind.core.geometry import Point, path_length
from navmind.mapping.corner_graph import CornerSearch, CornerTable
from navmind.mapping.corners import Corners, edges

_MOST_TABLED = 500  # a house has about half as many
_TABLE_BYTES, _SEARCH_BYTES = 12, 2  # for a pair of corners


class PolygonPaths:
    """Shortest paths by the visibility graph of the reflex corners, which is built only as it is needed.

    A floor with up to ``most_tabled`` of them gets a table of all ways, and a larger one is searched.
    """

    def __init__(self, floor: Floor, most_tabled: float = _MOST_TABLED) -> None:
        self.floor = floor
        self._corners = Corners(floor.polygon)
        self._search = CornerSearch(self._corners) if len(self._corners.points) > most_tabled else None

    @property
    def working_bytes(self) -> int:
        """The most memory that the graph can grow to."""
        return (_SEARCH_BYTES if self._search else _TABLE_BYTES) * len(self._corners.points) ** 2

    def snap(self, point: Point) -> Point | None:
        nearest = self.floor.nearest(point)
        return nearest if math.dist(point, nearest) <= MAX_SNAP_M else None

    def last_on_floor(self, start: Point, end: Point) -> Point | None:
        """The point of a segment that is on the floor and nearest to its end."""
        if shapely.intersects_xy(self.floor.polygon, *end):
            return end
        line = shapely.linestrings([start, end])
        crossed = self._edges.geometries[self._edges.query(line, "intersects")]
        crossings = shapely.get_coordinates(shapely.intersection(crossed, line)).tolist()
        return min(map(tuple, crossings), key=lambda point: math.dist(point, end), default=None)

    def shortest_path(
        self, start: Point, goals: Sequence[Point], within_m: float = math.inf
    ) -> list[Point] | None:
        best, best_m = None, math.nextafter(within_m, math.inf)
        for goal in sorted(goals, key=lambda goal: math.dist(start, goal)):
            if math.dist(start, goal) >= best_m:
                break
            path = self._path(start, goal, best_m)
            if path and path_length(path) < best_m:
                best, best_m = path, path_length(path)
        return best

    def _path(self, start: Point, goal: Point, within_m: float = math.inf) -> list[Point] | None:
        """The shortest path. ``None`` may stand for one that is longer than ``within_m``."""
        if self._corners.clear([(start, goal)])[0]:
            return [start, goal]
        bends = self._search.bends(start, goal, within_m) if self._search else self._table.bends(start, goal)
        return bends and [start, *bends, goal]

    @cached_property
    def _edges(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.linestrings(edges(self.floor.polygon)))

    @cached_property
    def _table(self) -> CornerTable:
        return CornerTable(self._corners)
