"""Plain-English descriptions that fit exactly one object, with a margin."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from navmind.core.records import SceneObject
from navmind.mapping.landmarks import MIN_FOOTPRINT_M2, rests_on
from navmind.mapping.referents import called

_MARGIN_M = 0.5
_MARGIN_RATIO = 1.15
_SIZE_RATIO = 1.4
_NEAR_M = 5.0
_MAX_DESCRIPTIONS = 4

_QUERIES = (
    "Go from {start} to {goal}.",
    "How do I get from {start} to {goal}?",
    "Start at {start} and walk to {goal}.",
    "I am at {start}. Take me to {goal}.",
    "Plan a route from {start} to {goal}.",
    "You are standing by {start}. Find your way to {goal}.",
    "What is the way to {goal}, starting from {start}?",
    "Head to {goal}. You begin at {start}.",
)


def phrase_query(start: str, goal: str, rng: np.random.Generator) -> str:
    return _QUERIES[rng.integers(len(_QUERIES))].format(start=start, goal=goal)


def describe(
    mapped: Sequence[SceneObject], seen: Sequence[SceneObject], only: Sequence[SceneObject] = ()
) -> dict[int, list[str]]:
    """The descriptions of each mapped object, or ``only`` those, by id, plainest first. Some have none.

    ``seen`` holds all that the tour saw, since an object left off the map can be mistaken for one on it.
    """
    anchors = [obj for obj in mapped if len(called(obj.label, seen)) == 1]
    descriptions = {}
    for obj in only or mapped:
        # People point to something in the same room if they can.
        nearby = [anchor for anchor in anchors if anchor.room == obj.room]
        for choice in (nearby, anchors):
            descriptions[obj.id] = list(islice(_descriptions(obj, seen, choice), _MAX_DESCRIPTIONS))
            if descriptions[obj.id]:
                break
    return descriptions


def _descriptions(obj: SceneObject, seen: Sequence[SceneObject], anchors: list[SceneObject]) -> Iterator[str]:
    rivals = [other for other in called(obj.label, seen) if other.id != obj.id]
    if not rivals:
        yield f"the {obj.label}"
        return

    for label in sorted({support.label for support in seen if rests_on(obj, support)}):
        if not any(rests_on(rival, support) for rival in rivals for support in called(label, seen)):
            yield f"the {obj.label} on the {label}"

    lone = len(rivals) == 1
    if all(_larger(obj, rival) for rival in rivals):
        yield f"the {'larger' if lone else 'largest'} {obj.label}"
    if all(_larger(rival, obj) for rival in rivals):
        yield f"the {'smaller' if lone else 'smallest'} {obj.label}"

    rival_ids = {rival.id for rival in rivals}
    anchors = sorted(
        (a for a in anchors if a.id not in rival_ids), key=lambda anchor: anchor.box.gap(obj.box)
    )
    for anchor in anchors:
        if anchor.box.gap(obj.box) <= _NEAR_M and all(_nearer(obj, rival, anchor) for rival in rivals):
            yield f"the {obj.label} nearest the {anchor.label}"
    for anchor in sorted(anchors, key=lambda anchor: -anchor.box.area):
        if anchor.box.area >= MIN_FOOTPRINT_M2 and all(_nearer(rival, obj, anchor) for rival in rivals):
            yield f"the {obj.label} farthest from the {anchor.label}"
            break


def _larger(a: SceneObject, b: SceneObject) -> bool:
    """Whether ``a`` is clearly larger than ``b``, by footprint and by volume alike."""
    volume_a, volume_b = (obj.box.area * (obj.ymax - obj.ymin) for obj in (a, b))
    return a.box.area > _SIZE_RATIO * b.box.area and volume_a > _SIZE_RATIO * volume_b


def _nearer(a: SceneObject, b: SceneObject, anchor: SceneObject) -> bool:
    """Whether ``a`` is clearly nearer the anchor than ``b``, centre to centre and edge to edge alike."""
    centres = [math.dist(obj.box.centre, anchor.box.centre) for obj in (a, b)]
    edges = [obj.box.gap(anchor.box) for obj in (a, b)]
    return all(far >= max(near + _MARGIN_M, near * _MARGIN_RATIO) for near, far in (centres, edges))
