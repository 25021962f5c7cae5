"""Landmarks, and the objects that attach to them (paper §3.2, steps 1 and 2)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

from navmind.core.geometry import Box, advance, bearing_deg, nearest_bearing
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, CognitiveMap, MapObject, SceneObject
from navmind.core.things import is_nameless, kind_of

MIN_FOOTPRINT_M2 = 0.25
_HIGHEST_BASE_M = 0.8
_OBJECT_HALF_M = 0.1


def rests_on(obj: SceneObject, support: SceneObject) -> bool:
    """Whether it is on or in the support, above its base: a book in a shelf, not a chair under a table."""
    if not (support.ymin + 0.2 < obj.ymin <= support.ymax + 0.15 and obj.box.area < support.box.area):
        return False
    return support.box.distance(obj.box.centre) == 0 and obj.box.overlap(support.box) >= obj.box.area / 2


def could_be_landmark(obj: SceneObject) -> bool:
    return obj.box.area >= MIN_FOOTPRINT_M2 and not is_nameless(obj.label) and kind_of(obj.label) != "fitting"


def select_landmarks(objects: Sequence[SceneObject], floor_height: float, limit: int) -> list[SceneObject]:
    """The largest whole things that neither hang overhead nor lie on another, in order of first sighting."""
    large = [obj for obj in objects if could_be_landmark(obj) and obj.ymin - floor_height <= _HIGHEST_BASE_M]
    large.sort(key=lambda obj: (-round(obj.box.area, 4), obj.id))
    standing = (obj for obj in large if not any(rests_on(obj, other) for other in large))
    return sorted(islice(standing, limit), key=lambda obj: (obj.first_frame or 0, obj.id))


def attach(obj: SceneObject, landmarks: Sequence[SceneObject]) -> MapObject:
    """Relate an object to the landmark under it, else the nearest in its room, else the nearest of all."""
    centre = obj.box.centre

    def remoteness(index: int) -> tuple[bool, bool, float]:
        landmark = landmarks[index]
        return not rests_on(obj, landmark), landmark.room != obj.room, landmark.box.distance(centre)

    index = min(range(len(landmarks)), key=remoteness)
    anchor = landmarks[index]
    return MapObject(
        label=obj.label,
        landmark=index,
        dir=nearest_bearing(bearing_deg(anchor.box.centre, centre)),
        h="on" if rests_on(obj, anchor) else "same",
        dist=round(math.dist(anchor.box.centre, centre), 2),
    )


def things_on(cognitive_map: CognitiveMap) -> list[tuple[SceneObject, int]]:
    """A map's furniture and then its objects, as far as it shows where they are, each with its landmark's id.

    An object is a small box. Heights say only what rests on what.
    """
    boxes = {one.id: one.bbox for one in cognitive_map.landmarks}
    furniture = [one for one in cognitive_map.landmarks if canonical(one.label) != DOORWAY]
    found = [(one.label, one.bbox, 0, one.id) for one in furniture]
    for one in cognitive_map.objects:
        if host := boxes.get(one.landmark):
            centre, is_on = advance(host.centre, one.dir, one.dist), one.h == "on"
            box = Box.around(host.nearest(centre) if is_on else centre, _OBJECT_HALF_M, _OBJECT_HALF_M)
            found.append((one.label, box, int(is_on), one.landmark))
    return [
        (SceneObject(id=id, label=label, ymin=base, ymax=base + 1, **box._asdict()), landmark)
        for id, (label, box, base, landmark) in enumerate(found)
    ]
