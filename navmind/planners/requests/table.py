"""All that a request can name in a place, as rows of one table: objects, doorways and rooms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely

from navmind.core.geometry import Box
from navmind.core.records import DOORWAY, Landmark, Room, SceneObject
from navmind.mapping.doorways import either_side
from navmind.mapping.walls import Walls
from navmind.world2mind.reconstruction.scene import Instance

_DOOR_M, _TOUCHING_M, _AGAINST_M = 2.0, 0.1, 0.35
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])


class PlaceTable:
    """Doorways and rooms come after the objects, and have negative ids."""

    def __init__(
        self,
        objects: Sequence[Instance],
        doorways: Sequence[Landmark],
        rooms: Sequence[Room],
        walls: Walls,
        floor_y: float,
    ) -> None:
        self.objects, self.rooms, self.walls, self.floor_y = objects, rooms, walls, floor_y
        self.is_uncertain = any(thing.label_scores for thing in objects)
        self.shapes = {str(room.id): shapely.make_valid(shapely.Polygon(room.outline)) for room in rooms}
        others: list[tuple[str, Box, str, str | None]]
        others = [(DOORWAY, one.bbox, f"doorway #{one.id}", None) for one in doorways]
        for room in rooms:
            xmin, zmin, xmax, zmax = self.shapes[str(room.id)].bounds
            others.append((room.label, Box(xmin, xmax, zmin, zmax), f"room #{room.id}", str(room.id)))
        self.things: list[SceneObject] = [*objects] + [
            SceneObject(id=-id, label=label, ymin=floor_y, ymax=floor_y + _DOOR_M, room=room, **box._asdict())
            for id, (label, box, _, room) in enumerate(others, start=1)
        ]
        self.numbers = [f"#{thing.id}" for thing in objects] + [number for _, _, number, _ in others]
        """The words that name each row for certain."""
        self.row_of = {thing.id: row for row, thing in enumerate(self.things)}
        self.is_room = np.arange(len(self.things)) >= len(self.things) - len(rooms)
        self.boxes = np.reshape([thing.box for thing in self.things], (-1, 4))
        self.centres = (self.boxes[:, ::2] + self.boxes[:, 1::2]) / 2
        self.bottoms, self.tops = np.reshape([(one.ymin, one.ymax) for one in self.things], (-1, 2)).T
        self.inside = np.reshape(
            np.array([self._rooms_of(thing) for thing in self.things], bool), (len(self.things), len(rooms))
        )
        """(rows, rooms): whether each is in each room. A door is in the rooms on both its sides."""

    def gaps_m(self, row: int) -> np.ndarray:
        """(rows, 2): along each axis of the floor, how far each box is from that row's."""
        boxes = self.boxes
        return np.maximum(boxes[:, ::2] - boxes[row, 1::2], boxes[row, ::2] - boxes[:, 1::2]).clip(0)

    def shares_a_room(self, row: int) -> np.ndarray:
        return np.logical_or(self.inside[:, self.inside[row]].any(axis=1), not self.rooms)

    def facing(self, row: int) -> np.ndarray:
        """The way that an object faces: away from the wall at its back, or else to the middle of its room."""
        thing = self.things[row]
        if (room := self.shapes.get(thing.room or "")) is None:
            return _SIDES[0]
        sizes = np.array(thing.box.size)
        backs = shapely.points(self.centres[row] - _SIDES * sizes / 2)
        is_backed = (shapely.distance(room.boundary, backs) < _AGAINST_M) | ~shapely.contains(room, backs)
        inwards = _SIDES @ np.subtract(room.centroid.coords[0], self.centres[row])
        is_broadside = abs(_SIDES) @ sizes == sizes.min()
        return _SIDES[np.lexsort([inwards, is_broadside, is_backed & (inwards > 0)])[-1]]

    def room_label(self, thing: SceneObject) -> str:
        return next((room.label for room in self.rooms if str(room.id) == thing.room), "")

    def _rooms_of(self, thing: SceneObject) -> list[bool]:
        if thing.label in (DOORWAY, "door") and self.rooms:
            sides = shapely.points(either_side(thing.box))
            return shapely.dwithin(np.c_[list(self.shapes.values())], sides, _TOUCHING_M).any(axis=1).tolist()
        return [id == thing.room for id in self.shapes]
