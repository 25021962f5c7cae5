"""Where to stand at a thing that a tour saw: on a side from which it was seen."""

from __future__ import annotations

import math
from collections.abc import Sequence

import shapely

from navmind.core.floor import Paths, geodesic_m
from navmind.core.geometry import STAND_OFF_M, Box, Point, advance, bearing_deg, nearest_bearing
from navmind.mapping.stops import standing_places
from navmind.mapping.walls import Walls
from navmind.world2mind.reconstruction.scene import Instance, Sighting

_STRAIGHT, _ROUND_FURNITURE = 1.1, 1.6  # a walk's length, against the straight line's
_SLACK_M = 0.1
_FARTHEST_M = 2.0
_IN_DOORWAY_M = 0.2


def seen_side_places(
    thing: Instance, paths: Paths, walls: Walls, doorways: Sequence[Box]
) -> dict[int, Point]:
    """By ``rel``, those of its standing places that lie a straight walk from a line of sight to it.

    A wall that no frame saw is not among ``walls``, but no line of sight crosses it, and neither does the
    floor. Of a thing seen across a bed, the place with the least detour serves; and failing that, the nearest
    point of the floor from which it was seen.
    """
    places = standing_places(thing.box, paths, walls)
    ends = [end for sighting in thing.seen_from if (end := _last_on_the_floor(sighting, paths))]
    if not ends:
        return places
    detours = {rel: min(_detour(end, place, paths) for end in ends) for rel, place in places.items()}
    if seen := {rel: places[rel] for rel, detour in detours.items() if detour <= _STRAIGHT}:
        # From a doorway, the jamb may hide most of it.
        return {rel: place for rel, place in seen.items() if not _is_in(doorways, place)} or seen
    if min(detours.values(), default=math.inf) <= _ROUND_FURNITURE:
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
    return moved if _detour(place, moved, paths) <= _STRAIGHT else place


def _last_on_the_floor(sighting: Sighting, paths: Paths) -> Point | None:
    crossed = shapely.get_coordinates(paths.floor.polygon.intersection(shapely.LineString(sighting)))
    return min(map(tuple, crossed.tolist()), key=lambda point: math.dist(point, sighting.point), default=None)


def _detour(start: Point, end: Point, paths: Paths) -> float:
    return geodesic_m(paths, start, [end]) / (math.dist(start, end) + _SLACK_M)


def _is_in(doorways: Sequence[Box], place: Point) -> bool:
    return any(doorway.distance(place) < _IN_DOORWAY_M for doorway in doorways)
