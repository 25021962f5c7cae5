"""Landmarks, and the objects that attach to them (paper §3.2, steps 1 and 2)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

from navmind.core.geometry import bearing_deg, nearest_bearing
from navmind.core.records import MapObject, SceneObject

MIN_FOOTPRINT_M2 = 0.25
_HIGHEST_BASE_M = 0.8


def rests_on(obj: SceneObject, support: SceneObject) -> bool:
    """Whether it is on or in the support, above its base: a book in a shelf, not a chair under a table."""
    if not (support.ymin + 0.2 < obj.ymin <= support.ymax + 0.15 and obj.box.area < support.box.area):
        return False
    return support.box.distance(obj.box.centre) == 0 and obj.box.overlap(support.box) >= obj.box.area / 2


def select_landmarks(objects: Sequence[SceneObject], floor_height: float, limit: int) -> list[SceneObject]:
    """The largest footprints that neither hang overhead nor lie on another, in order of first sighting."""
    large = [
        t for t in objects if t.box.area >= MIN_FOOTPRINT_M2 and t.ymin - floor_height <= _HIGHEST_BASE_M
    ]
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
