"""What a planner knows of the floor between the things on its map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from navmind.core.geometry import BEARINGS, Box, Point, waypoint
from navmind.core.records import Step

if TYPE_CHECKING:
    from navmind.planners.world2mind import RouteFinder


class Ground(Protocol):
    def stop(self, step: Step) -> Point:
        """Where a step ends."""

    def corners(self, start: Point, end: Point) -> list[Point]:
        """Where the shortest way between two points bends."""

    def beside(self, box: Box) -> list[Point]:
        """Places to stand at a thing; at least one."""


class OpenGround:
    """A model's map has no floor and no walls."""

    def stop(self, step: Step) -> Point:
        return waypoint(step.bbox, step.rel)

    def corners(self, start: Point, end: Point) -> list[Point]:
        return []

    def beside(self, box: Box) -> list[Point]:
        return [waypoint(box, rel) for rel in BEARINGS]


class SeenGround:
    def __init__(self, finder: RouteFinder) -> None:
        self._paths, self.stop, self.beside = finder.paths, finder.stop, finder.places

    def corners(self, start: Point, end: Point) -> list[Point]:
        return (self._paths.shortest_path(self._paths.floor.nearest(start), [end]) or [])[1:-1]
