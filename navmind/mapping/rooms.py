"""Rooms: the parts into which the doorways cut the floor, and the map whose regions they are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import shapely

from navmind.core.floor import Floor, box_shape
from navmind.core.geometry import Box
from navmind.core.records import DOORWAY, CognitiveMap, Region
from navmind.mapping.regions import name_region

_SMALLEST_ROOM_M2 = 1.0
_TOUCHING_M = 0.01


def _parts(floor: Floor, doorways: Sequence[Box]) -> np.ndarray:
    return shapely.get_parts(floor.polygon.difference(shapely.union_all(list(map(box_shape, doorways)))))


def rooms_map(
    cognitive_map: CognitiveMap, floor: Floor, footprint: Callable[[Box], shapely.Polygon] = box_shape
) -> CognitiveMap:
    """The same landmarks, with rooms as their regions. A doorway that parts no two rooms is left out.

    ``footprint`` gives the shape of the furniture that has a box, if that box may reach into other rooms.
    """
    doorways = [one for one in cognitive_map.landmarks if one.label == DOORWAY]
    parts = _parts(floor, [one.bbox for one in doorways])
    areas = shapely.area(parts)
    sides = {}
    for doorway in doorways:
        (touching,) = shapely.dwithin(parts, box_shape(doorway.bbox), _TOUCHING_M).nonzero()
        sides[doorway.id] = touching[np.argsort(-areas[touching], kind="stable")[:2]].tolist()
    # However small, a part between two doorways is on the way from one room to another.
    exits = Counter(part for pair in sides.values() if len(pair) == 2 for part in pair)
    is_large = areas >= min(_SMALLEST_ROOM_M2, areas.max(initial=0))
    landmarks = []
    for landmark in cognitive_map.landmarks:
        if landmark.id in sides:
            rooms = [part for part in sides[landmark.id] if is_large[part] or exits[part] > 1]
        else:
            gaps_m = shapely.distance(parts, footprint(landmark.bbox))
            rooms = [int(np.where(is_large, gaps_m, np.inf).argmin())] if len(parts) else [0]
        if landmark.id not in sides or len(rooms) == 2:
            landmarks.append(landmark.model_copy(update={"rooms": rooms}))

    labels = [(one.id, one.label) for one in landmarks]
    labels += [(one.landmark, one.label) for one in cognitive_map.objects]
    regions = []
    for room in dict.fromkeys(room for landmark in landmarks for room in landmark.rooms):
        members = [one.id for one in landmarks if one.rooms[0] == room]
        name = name_region(label for id, label in labels if id in members)
        is_hall = name == "room" and exits[room] > 1
        regions.append(Region(id=room, label="hall" if is_hall else name, landmarks=members))
    return CognitiveMap(regions=regions, landmarks=landmarks, objects=cognitive_map.objects)
