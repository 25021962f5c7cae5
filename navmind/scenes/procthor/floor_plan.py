"""A ProcTHOR house's floor plan, checked: its rooms, its masonry and the openings in it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely

from navmind.core.errors import InputError
from navmind.core.geometry import Box, Point, advance, bearing_deg
from navmind.scenes.procthor import schema
from navmind.scenes.shapes import Colour, Span

HALF_WALL_M = 0.02
"""ProcTHOR's walls have no thickness, and its furniture stands about this far from them."""
MAX_AREA_M2 = 5000
_HEIGHTS_M = (2.2, 20)
_SMALLEST_HOLE_M = 0.2


@dataclass(frozen=True)
class Room:
    id: str
    kind: str
    outline: shapely.Polygon
    paint: Colour | None

    @property
    def box(self) -> Box:
        xmin, zmin, xmax, zmax = self.outline.bounds
        return Box(xmin, xmax, zmin, zmax)


@dataclass(frozen=True)
class Opening:
    kind: Literal["doorway", "door", "window"]
    """A doorway is open, and a door is shut."""
    room_id: str
    centre: Point
    inward_deg: int
    width: float
    heights: Span


@dataclass(frozen=True)
class FloorPlan:
    rooms: list[Room]
    outline: shapely.Geometry
    masonry: shapely.Geometry
    openings: list[Opening]
    height: float


def floor_plan(house: schema.House, place: str) -> FloorPlan:
    """Check a house and lay out its plan. ``place`` names the house in errors."""
    rooms = [_room(room, house.walls, f"{place}: rooms.{i}") for i, room in enumerate(house.rooms)]
    if sum(room.box.area for room in rooms) > MAX_AREA_M2:
        raise InputError(f"{place}: rooms: their boxes may cover at most {MAX_AREA_M2} m² in all")
    height = max(corner.y for wall in house.walls for corner in wall.polygon)
    if not _HEIGHTS_M[0] <= height <= _HEIGHTS_M[1]:
        raise InputError(
            f"{place}: walls: they must be {_HEIGHTS_M[0]} to {_HEIGHTS_M[1]} m high, not {height}"
        )
    solid = [shapely.LineString(wall.ends) for wall in house.walls if not wall.empty]
    walls, by_id = {wall.id: wall for wall in house.walls}, {room.id: room for room in rooms}
    openings = [
        _opening(hole, key, walls, by_id, f"{place}: {key}.{i}")
        for key, holes in (("doors", house.doors), ("windows", house.windows))
        for i, hole in enumerate(holes)
    ]
    return FloorPlan(
        rooms=rooms,
        outline=shapely.union_all([room.outline for room in rooms]),
        masonry=shapely.union_all(shapely.buffer(solid, HALF_WALL_M, cap_style="square"), grid_size=1e-4),
        openings=openings,
        height=height,
    )


def _room(room: schema.Room, walls: list[schema.Wall], place: str) -> Room:
    outline = shapely.Polygon([corner.point for corner in room.floor_polygon])
    square = (np.diff(shapely.get_coordinates(outline), axis=0) == 0).any(axis=1).all()
    if not (square and outline.is_valid):
        raise InputError(f"{place}.floorPolygon: its sides must run along X or Z, and must not cross")
    paints = (wall.material.color for wall in walls if wall.room_id == room.id and not _is_exterior(wall.id))
    paint = next(((255 * one.r, 255 * one.g, 255 * one.b) for one in paints if one), None)
    return Room(room.id, schema.plain_label(room.room_type), outline.simplify(0), paint)


def _is_exterior(wall_id: str | None) -> bool:
    return not wall_id or "exterior" in wall_id


def _opening(
    hole: schema.Hole, key: str, walls: dict[str, schema.Wall], rooms: dict[str, Room], place: str
) -> Opening:
    wall = walls.get(hole.wall0)
    if wall is None or wall.room_id not in rooms:
        raise InputError(f"{place}.wall0: no room has a wall {hole.wall0!r}")
    room, (start, end) = rooms[wall.room_id], wall.ends
    left, right = sorted(corner.x for corner in hole.hole_polygon)
    bottom, top = sorted(corner.y for corner in hole.hole_polygon)
    middle = (left + right) / 2
    if min(right - left, top - bottom) < _SMALLEST_HOLE_M or not 0 < middle < math.dist(start, end):
        raise InputError(
            f"{place}.holePolygon: it must lie in its wall and span at least {_SMALLEST_HOLE_M} m"
        )
    along_deg = round(bearing_deg(start, end))
    centre = advance(start, along_deg, middle)
    inward_deg = min(
        ((along_deg + turn) % 360 for turn in (90, 270)),
        key=lambda yaw_deg: room.outline.distance(shapely.Point(advance(centre, yaw_deg, 0.1))),
    )
    leads_outside = _is_exterior(hole.wall0) or _is_exterior(hole.wall1)
    return Opening(
        "window" if key == "windows" else "door" if leads_outside else "doorway",
        room.id,
        centre,
        inward_deg,
        right - left,
        (bottom, top),
    )
