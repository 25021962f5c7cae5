"""Plain-English descriptions that fit exactly one object, with a margin."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from navmind.core.labels import head_word
from navmind.core.records import SceneObject
from navmind.core.things import kind_of
from navmind.mapping.landmarks import MIN_FOOTPRINT_M2, rests_on
from navmind.mapping.naming import is_nameable, largest_face_m, stays_put
from navmind.mapping.referents import called

Objects = Sequence[SceneObject]

_MARGIN_M = 0.5
_MARGIN_RATIO = 1.15
_SIZE_RATIO = 1.4
_NEAR_M = 5.0
_BESIDE_M = 2.0
_MAX_DESCRIPTIONS = 4
_ANCHOR_FACE_M2 = 0.5
_SUNK_M = 0.15
_OVER_M = 0.6
# Things are put on top of the first, and lie in view below the top of the second.
_TOPS = {
    *("table", "desk", "counter", "island", "nightstand", "dresser", "sideboard", "vanity", "cabinet"),
    *("stand", "shelf", "bookshelf", "wardrobe", "chest", "bench", "ottoman", "bed", "fireplace", "piano"),
}
_OPEN = {"shelf", "bookshelf", "bed", "sofa", "armchair"}
_HUNG = {"picture", "mirror", "cabinet", "shelf"}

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
    mapped: Objects, seen: Objects, only: Objects = (), is_scan: bool = False
) -> dict[int, list[str]]:
    """The descriptions of each mapped object, or ``only`` those, by id, plainest first. Some have none.

    ``seen`` holds all that the tour saw, since an object left off the map can be mistaken for one on it.
    """
    anchors = [obj for obj in mapped if len(called(obj.label, seen)) == 1]
    descriptions = {}
    for obj in only or mapped:
        rivals = [other for other in called(obj.label, seen) if other.id != obj.id]
        # People point to something in the same room if they can.
        nearby = [anchor for anchor in anchors if anchor.room == obj.room]
        # A scan does not annotate every book, so even its only one is told by its place.
        if not rivals and (not is_scan or stays_put(obj)):
            found = [f"the {obj.label}"]
        elif is_scan:
            found = _in_scan(obj, rivals, seen, nearby)
        else:
            found = _first(_in_house(obj, rivals, seen, nearby)) or _first(
                _in_house(obj, rivals, seen, anchors)
            )
        descriptions[obj.id] = found
    return descriptions


def _first(descriptions: Iterator[str]) -> list[str]:
    return list(islice(descriptions, _MAX_DESCRIPTIONS))


def _in_house(obj: SceneObject, rivals: Objects, seen: Objects, anchors: Objects) -> Iterator[str]:
    yield from _by_support(obj, rivals, seen, seen)
    lone = len(rivals) == 1
    if all(_larger(obj, rival) for rival in rivals):
        yield f"the {'larger' if lone else 'largest'} {obj.label}"
    if all(_larger(rival, obj) for rival in rivals):
        yield f"the {'smaller' if lone else 'smallest'} {obj.label}"
    yield from _by_nearness(obj, rivals, anchors, _NEAR_M)
    yield from _by_farness(obj, rivals, anchors)


def _in_scan(obj: SceneObject, rivals: Objects, seen: Objects, anchors: Objects) -> list[str]:
    """The plainest kind of description that a person in the room could check at a glance.

    Sizes are left out, since a scan's box may hold half an object, or a slanting one.
    """
    if not stays_put(obj) and any(_shuts_in(one, obj) for one in seen):
        return []
    anchors = [one for one in anchors if _stands_out(one) and not rests_on(obj, one)]
    supports = [
        support
        for support in seen
        if _holds(support, obj)
        and not any(_is_over(rival, like) for like in called(support.label, seen) for rival in rivals)
    ]
    is_of_a_pair = kind_of(obj.label) == "furniture" and [rival.room for rival in rivals] == [obj.room]
    return (
        _first(_by_support(obj, rivals, seen, supports))
        or _first(_by_nearness(obj, rivals, anchors, _BESIDE_M))
        or _first(_by_farness(obj, rivals, anchors if is_of_a_pair else []))
    )


def _stands_out(obj: SceneObject) -> bool:
    return stays_put(obj) and math.prod(largest_face_m(obj)) >= _ANCHOR_FACE_M2


def _holds(support: SceneObject, obj: SceneObject) -> bool:
    """Whether one would say that the object is on it, and not in it, behind it or on the wall above it."""
    if kind_of(obj.label) == "furniture" or head_word(obj.label) in _HUNG or not is_nameable(support):
        return False
    if obj.ymin >= support.ymax - _SUNK_M:
        return head_word(support.label) in _TOPS
    return head_word(support.label) in _OPEN and not stays_put(obj)


def _shuts_in(holder: SceneObject, obj: SceneObject) -> bool:
    """Whether the object is in furniture that does not show what it holds, as a book in a wardrobe is."""
    is_inside = rests_on(obj, holder) and obj.ymin < holder.ymax - _SUNK_M
    return is_inside and is_nameable(holder) and head_word(holder.label) not in _OPEN


def _is_over(obj: SceneObject, support: SceneObject) -> bool:
    """Whether it may be on the support, though its box is not: a lamp's often holds only the shade."""
    return support.box.distance(obj.box.centre) == 0 and support.ymin < obj.ymin <= support.ymax + _OVER_M


def _by_support(obj: SceneObject, rivals: Objects, seen: Objects, supports: Objects) -> Iterator[str]:
    for label in sorted({support.label for support in supports if rests_on(obj, support)}):
        if not any(rests_on(rival, support) for rival in rivals for support in called(label, seen)):
            yield f"the {obj.label} on the {label}"


def _nearest_first(obj: SceneObject, rivals: Objects, anchors: Objects) -> list[SceneObject]:
    rival_ids = {rival.id for rival in rivals}
    return sorted((a for a in anchors if a.id not in rival_ids), key=lambda anchor: anchor.box.gap(obj.box))


def _by_nearness(obj: SceneObject, rivals: Objects, anchors: Objects, within_m: float) -> Iterator[str]:
    for anchor in _nearest_first(obj, rivals, anchors):
        if anchor.box.gap(obj.box) <= within_m and all(_nearer(obj, rival, anchor) for rival in rivals):
            yield f"the {obj.label} nearest the {anchor.label}"


def _by_farness(obj: SceneObject, rivals: Objects, anchors: Objects) -> Iterator[str]:
    for anchor in sorted(_nearest_first(obj, rivals, anchors), key=lambda anchor: -anchor.box.area):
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
