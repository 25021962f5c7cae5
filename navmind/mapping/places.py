"""Standing places: where an agent can stand at an object."""

from __future__ import annotations

from navmind.core.floor import Paths
from navmind.core.geometry import BEARINGS, Box, Point, waypoint
from navmind.mapping.walls import Walls

REACH_M = 1.0


def standing_places(box: Box, paths: Paths, walls: Walls) -> dict[int, Point]:
    """The box's snapped waypoints, by ``rel``, that are within reach of it with no wall between."""
    snapped = {rel: paths.snap(waypoint(box, rel)) for rel in BEARINGS}
    return {
        rel: point
        for rel, point in snapped.items()
        if point and box.distance(point) <= REACH_M and not walls.separate(point, box)
    }
