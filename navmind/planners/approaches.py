"""Where to stand at a thing that a tour saw: on a side from which it was seen."""

from __future__ import annotations

import math
from collections.abc import Sequence

from navmind.core.floor import Paths, geodesic_m
from navmind.core.geometry import STAND_OFF_M, Box, Point, advance, bearing_deg, nearest_bearing
from navmind.mapping.paths import PolygonPaths
from navmind.mapping.stops import standing_places
from navmind.mapping.walls import Walls
from navmind.world2mind.reconstruction.scene import Instance

_STRAIGHT, _ROUND_FURNITURE = 1.1, 1.6  # a walk's length, against the straight line's
_SLACK_M = 0.1
_FARTHEST_M = 2.0
_IN_DOORWAY_M = 0.2


def seen_side_places(
    thing: Instance, paths: PolygonPaths, walls: Walls, doorways: Sequence[Box]
) -> dict[int, Point]:
    """By ``rel``, those of its standing places that lie a straight walk from a line of sight to it.

    A wall that no frame saw is not among ``walls``, but no line of sight crosses it, and neither does the
    floor. Of a thing seen across a bed, the place with the least detour serves; and failing that, the nearest
    point of the floor from which it was seen.
    """
    places = standing_places(thing.box, paths, walls)
    ends = [end for sighting in thing.seen_from if (end := paths.last_on_floor(*sighting))]
    if not ends:
        return places
    if seen := {rel: at for rel, at in places.items() if any(_is_straight(end, at, paths) for end in ends)}:
        # From a doorway, the jamb may hide most of it.
        return {rel: place for rel, place in seen.items() if not _is_in(doorways, place)} or seen
    detours = {
        rel: min(_detour(end, place, paths, _ROUND_FURNITURE) for end in ends)
        for rel, place in places.items()
    }
    if min(detours.values(), default=math.inf) < math.inf:
        rel = min(detours, key=detours.__getitem__)
        return {rel: places[rel]}
    nearest = min(ends, key=thing.box.distance)
    if thing.box.distance(nearest) > _FARTHEST_M:
        return {}
    return {nearest_bearing(bearing_deg(thing.box.centre, nearest)): nearest}


def nearer(place: Point, box: Box, error_m: float, paths: Paths) -> Point:
    """A standing place moved along the floor towards the box, until it is ``error_m`` nearer than usual."""
    way_m = max(box.distance(place) - max(STAND_OFF_M - error_m, 0), 0)
    wanted = advance(place, bearing_deg(place, box.centre), way_m)
    moved = paths.floor.nearest(wanted)
    return moved if _is_straight(place, moved, paths) else place


def _detour(start: Point, end: Point, paths: Paths, most: float) -> float:
    """A walk's length against the straight line's, or infinity if that is over ``most``."""
    straight_m = math.dist(start, end) + _SLACK_M
    return geodesic_m(paths, start, [end], most * straight_m) / straight_m


def _is_straight(start: Point, end: Point, paths: Paths) -> bool:
    return _detour(start, end, paths, _STRAIGHT) < math.inf


def _is_in(doorways: Sequence[Box], place: Point) -> bool:
    return any(doorway.distance(place) < _IN_DOORWAY_M for doorway in doorways)
