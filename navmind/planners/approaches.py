"""Where to stand at a thing that a tour saw: on a side from which it was seen."""

from __future__ import annotations

import math

import shapely

from navmind.core.floor import Paths, geodesic_m
from navmind.core.geometry import Point, bearing_deg, nearest_bearing
from navmind.mapping.places import standing_places
from navmind.mapping.walls import Walls
from navmind.world2mind.scene import Instance, Sighting

_DETOUR, _SLACK_M = 1.1, 0.1
_FARTHEST_M = 2.0


def seen_side_places(thing: Instance, paths: Paths, walls: Walls) -> dict[int, Point]:
    """By ``rel``, those of its standing places that lie a nearly straight walk from a line of sight to it.

    A wall that no frame saw is not among ``walls``, but no line of sight crosses it, and neither does the
    floor. If no standing place is left, the nearest point of the floor from which it was seen is one.
    """
    places = standing_places(thing.box, paths, walls)
    ends = [end for sighting in thing.seen_from if (end := _last_on_the_floor(sighting, paths))]
    if not ends:
        return places
    seen = {
        rel: place for rel, place in places.items() if any(_is_straight(end, place, paths) for end in ends)
    }
    nearest = min(ends, key=thing.box.distance)
    if seen or thing.box.distance(nearest) > _FARTHEST_M:
        return seen
    return {nearest_bearing(bearing_deg(thing.box.centre, nearest)): nearest}


def _last_on_the_floor(sighting: Sighting, paths: Paths) -> Point | None:
    crossed = shapely.get_coordinates(paths.floor.polygon.intersection(shapely.LineString(sighting)))
    return min(map(tuple, crossed.tolist()), key=lambda point: math.dist(point, sighting.point), default=None)


def _is_straight(start: Point, end: Point, paths: Paths) -> bool:
    return geodesic_m(paths, start, [end]) <= _DETOUR * math.dist(start, end) + _SLACK_M
