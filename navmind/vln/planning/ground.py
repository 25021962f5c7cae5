"""What a planner knows of the floor between the things on its map."""

from __future__ import annotations

from typing import Protocol

from navmind.core.floor import Paths
from navmind.core.geometry import BEARINGS, Box, Point, waypoint
from navmind.mapping.places import standing_places
from navmind.mapping.walls import Walls


class Ground(Protocol):
    def snap(self, point: Point) -> Point:
        """The nearest place to stand."""

    def corners(self, start: Point, end: Point) -> list[Point]:
        """Where the shortest way between two points bends."""

    def beside(self, box: Box) -> list[Point]:
        """Places to stand at a thing; at least one."""


class OpenGround:
    """A model's map has no floor and no walls."""

    def snap(self, point: Point) -> Point:
        return point

    def corners(self, start: Point, end: Point) -> list[Point]:
        return []

    def beside(self, box: Box) -> list[Point]:
        return [waypoint(box, rel) for rel in BEARINGS]


class SeenGround:
    def __init__(self, paths: Paths, walls: Walls) -> None:
        self._paths, self._walls = paths, walls

    def snap(self, point: Point) -> Point:
        return self._paths.floor.nearest(point)

    def corners(self, start: Point, end: Point) -> list[Point]:
        return (self._paths.shortest_path(self.snap(start), [end]) or [])[1:-1]

    def beside(self, box: Box) -> list[Point]:
        return list(standing_places(box, self._paths, self._walls).values()) or [self.snap(box.centre)]
