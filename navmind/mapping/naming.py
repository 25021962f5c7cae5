"""Finding, among a scan's raw annotations, the things that a person would name and could see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
from scipy.sparse.csgraph import connected_components

from navmind.core.labels import head_word, is_background
from navmind.core.records import SceneObject
from navmind.core.things import kind_of, owner_of
from navmind.mapping.cleaning import T

_LEAST_FACE_M = 0.2
_LEAST_HEIGHT_M = {"wardrobe": 1.5, "closet": 1.5}  # a lower one is something else, mislabelled
_TOUCHING_M = 0.25
_MAX_IN_A_ROOM = 500  # of one kind, since all pairs are compared
# The parts that give a thing its shape. A tap or a hose only hangs on it.
_BODY = {"door", "drawer", "frame", "glass", "panel", "seat", "top", "base"}
_SHOWER_BODY = _BODY | {"wall", "floor", "tray", "screen", "curtain"}


def has_raw_labels(objects: Iterable[SceneObject]) -> bool:
    """Whether some labels name no known thing, as in every scan. A generated house has none."""
    return any(
        obj.label == "unknown" or not (is_background(obj.label) or kind_of(obj.label)) for obj in objects
    )


def is_nameable(obj: SceneObject) -> bool:
    """Whether its label names a known thing, and enough of it was scanned to make it out.

    The list of things is English, so a label in another script is taken on trust.
    """
    kind, height_m = kind_of(obj.label), round(obj.ymax - obj.ymin, 2)
    if kind == "fitting" or (kind is None and obj.label.isascii()):
        return False
    is_tall_enough = height_m > _LEAST_HEIGHT_M.get(head_word(obj.label), 0)
    return is_tall_enough and min(largest_face_m(obj)) >= _LEAST_FACE_M


def largest_face_m(obj: SceneObject) -> list[float]:
    """The two longest sides of its box."""
    return sorted(round(side, 2) for side in (*obj.box.size, obj.ymax - obj.ymin))[1:]


def stays_put(obj: SceneObject) -> bool:
    """Whether one could steer by it."""
    return kind_of(obj.label) != "belonging"


def is_underfoot(obj: SceneObject, floor_height: float) -> bool:
    """Whether it is a belonging that lies flat on the floor, where one would overlook it."""
    return not stays_put(obj) and obj.ymax - floor_height < _LEAST_FACE_M


def whole_of(label: str) -> str | None:
    """The thing to which a part with this label gives its shape: "shower" for "shower wall"."""
    owner = owner_of(label) or ""
    is_body = head_word(label) in (_SHOWER_BODY if owner == "shower" else _BODY)
    return owner if is_body and kind_of(owner) else None


def join_parts(objects: Sequence[SceneObject]) -> list[SceneObject]:
    """The tidy objects, with each of their `wholes` in the place of its largest part."""
    by_id = {whole.id: whole for whole, _ in wholes(objects)}
    return [by_id.get(obj.id, obj) for obj in objects]


def wholes(objects: Sequence[T]) -> Iterator[tuple[T, list[T]]]:
    """The things that are labelled only in parts, each with those, and with the id of the largest.

    A shower's walls, floor and door make a shower, and a row of cabinet doors a cabinet.
    """
    parts, by_noun = defaultdict(list), defaultdict(list)
    for obj in objects:
        by_noun[head_word(obj.label), obj.room].append(obj)
        if owner := whole_of(obj.label):
            parts[owner, obj.room].append(obj)
    for (owner, room), pieces in parts.items():
        annotated = by_noun[head_word(owner), room]
        if owner == "shower":  # its walls may be those around a bath
            annotated = annotated + by_noun["bathtub", room]
        for group in _touching_groups(pieces[:_MAX_IN_A_ROOM]):
            whole = _whole(owner, group)
            if not any(_is_at(whole, obj) for obj in annotated[:_MAX_IN_A_ROOM]):
                yield whole, group


def _is_at(whole: SceneObject, obj: SceneObject) -> bool:
    rise_m = max(whole.ymin - obj.ymax, obj.ymin - whole.ymax)
    return max(rise_m, obj.box.distance(whole.box.centre)) <= _TOUCHING_M


def _bounds(objects: Sequence[SceneObject]) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest corners, each (n, 3)."""
    bounds = np.array([(one.xmin, one.ymin, one.zmin, one.xmax, one.ymax, one.zmax) for one in objects])
    return bounds[:, :3], bounds[:, 3:]


def _touching_groups(objects: Sequence[T]) -> list[list[T]]:
    low, high = _bounds(objects)
    reaches = np.all([low[:, None, axis] <= high[:, axis] + _TOUCHING_M for axis in range(3)], axis=0)
    count, group_of = connected_components(reaches & reaches.T)
    return [list(compress(objects, group_of == group)) for group in range(count)]


def _whole(label: str, parts: Sequence[T]) -> T:
    low, high = _bounds(parts)
    names = ("xmin", "ymin", "zmin", "xmax", "ymax", "zmax")
    bounds = dict(zip(names, [*low.min(axis=0).tolist(), *high.max(axis=0).tolist()]))
    largest = parts[int(np.linalg.norm(high - low, axis=1).argmax())]
    return largest.model_copy(update={"label": label, **bounds})
