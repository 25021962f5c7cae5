"""Rooms, where nobody annotated any: the parts into which the doorways cut the floor."""

from __future__ import annotations

from collections.abc import Sequence

import shapely

from navmind.core.floor import Floor, box_shape
from navmind.core.geometry import Box
from navmind.mapping.cleaning import T

_SMALLEST_ROOM_M2 = 1.0


def with_rooms(objects: Sequence[T], floor: Floor, doorways: Sequence[Box]) -> list[T]:
    """Give each object the room whose free space is nearest: a wall keeps the next room's farther off."""
    parts = shapely.get_parts(
        floor.polygon.difference(shapely.union_all([box_shape(box) for box in doorways]))
    )
    rooms = parts[shapely.area(parts) >= _SMALLEST_ROOM_M2]
    if not len(rooms):
        return list(objects)
    return [
        obj.model_copy(update={"room": str(shapely.distance(rooms, box_shape(obj.box)).argmin())})
        for obj in objects
    ]
