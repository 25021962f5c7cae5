"""Standing places: where an agent can stand at a thing."""

from __future__ import annotations

from navmind.core.floor import Paths
from navmind.core.geometry import BEARINGS, Box, Point, waypoint
from navmind.mapping.walls import Walls

REACH_M = 1.0


def standing_places(box: Box, paths: Paths, walls: Walls) -> dict[int, Point]:
    """By ``rel``, the box's snapped waypoints within reach of it that no wall separates from it."""
    snapped = {rel: paths.snap(waypoint(box, rel)) for rel in BEARINGS}
    return {
        rel: point
        for rel, point in snapped.items()
        if point and box.distance(point) <= REACH_M and not walls.separate(point, box)
    }
