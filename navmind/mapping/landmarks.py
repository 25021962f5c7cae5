"""Landmarks, and the objects that attach to them (paper §3.2, steps 1 and 2)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice

from navmind.core.geometry import bearing_deg, nearest_bearing
from navmind.core.objects import SceneObject
from navmind.core.records import MapObject

MIN_FOOTPRINT_M2 = 0.25
_HIGHEST_BASE_M = 0.8


def rests_on(thing: SceneObject, support: SceneObject) -> bool:
    """Raised off the support's base, so a book in a shelf counts and a chair under a table does not."""
    if not (support.ymin + 0.2 < thing.ymin <= support.ymax + 0.15 and thing.box.area < support.box.area):
        return False
    return (
        support.box.distance(thing.box.centre) == 0 and thing.box.overlap(support.box) >= thing.box.area / 2
    )


def select_landmarks(things: Sequence[SceneObject], floor_height: float, limit: int) -> list[SceneObject]:
    """The largest footprints that neither hang overhead nor lie on another, in order of first sighting."""
    large = [t for t in things if t.box.area >= MIN_FOOTPRINT_M2 and t.ymin - floor_height <= _HIGHEST_BASE_M]
    large.sort(key=lambda thing: (-round(thing.box.area, 4), thing.id))
    standing = (thing for thing in large if not any(rests_on(thing, other) for other in large))
    return sorted(islice(standing, limit), key=lambda thing: (thing.first_frame or 0, thing.id))


def attach(thing: SceneObject, landmarks: Sequence[SceneObject]) -> MapObject:
    """Relate a thing to the landmark under it, else the nearest in its room, else the nearest of all."""
    centre = thing.box.centre

    def remoteness(index: int) -> tuple[bool, bool, float]:
        landmark = landmarks[index]
        return not rests_on(thing, landmark), landmark.room != thing.room, landmark.box.distance(centre)

    index = min(range(len(landmarks)), key=remoteness)
    anchor = landmarks[index]
    return MapObject(
        label=thing.label,
        landmark=index,
        dir=nearest_bearing(bearing_deg(anchor.box.centre, centre)),
        h="on" if rests_on(thing, anchor) else "same",
        dist=round(math.dist(anchor.box.centre, centre), 2),
    )
