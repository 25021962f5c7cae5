"""A user's own boxes, and ``navmind map``: a cognitive map from them, with no scene and no tour."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from navmind.core.csv_files import read_csv
from navmind.core.errors import InputError
from navmind.core.geometry import Box
from navmind.core.labels import head_word, is_background
from navmind.core.records import DOORWAY, CognitiveMap, SceneObject
from navmind.mapping.cleaning import T, foreground, is_plausible, on_storey, tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import APART_M, WIDTH_M
from navmind.mapping.landmarks import MIN_FOOTPRINT_M2

log = logging.getLogger(__name__)

MAX_OBJECTS = 20_000
_MAX_DOORWAYS = 500
_LOWEST_DOOR_M = 1.6


def _is_door(obj: SceneObject) -> bool:
    return obj.label == "door frame" or head_word(obj.label) in ("door", DOORWAY)


def _is_kept(obj: SceneObject) -> bool:
    return _is_door(obj) or head_word(obj.label) == "window" or not is_background(obj.label)


def _doorways(objects: list[SceneObject]) -> list[Box]:
    """The boxes of labelled doors that a person fits through, since there is no free space to search."""
    boxes: list[Box] = []
    for door in filter(_is_door, objects):
        fits = max(door.box.size) >= WIDTH_M[0] and door.ymax - door.ymin >= _LOWEST_DOOR_M
        if fits and all(math.dist(door.box.centre, box.centre) >= APART_M for box in boxes):
            boxes.append(door.box)
            if len(boxes) == _MAX_DOORWAYS:
                break
    return boxes


def _filter(objects: list[T], keep: Callable[[T], bool], why: str) -> list[T]:
    """The objects to keep. A warning names the others, and says ``why`` they are dropped."""
    if dropped := [f"{obj.label} {obj.id}" for obj in objects if not keep(obj)]:
        names = [*dropped[:8], "..."] if len(dropped) > 8 else dropped
        log.warning("Dropped %d %s: %s", len(dropped), why, ", ".join(names))
    return list(filter(keep, objects))


def read_annotations(path: Path, row: type[T], max_rows: int = MAX_OBJECTS) -> list[T]:
    """Read and tidy the plausible furniture, doors and windows of a CSV."""
    rows = read_csv(path, row, max_rows)
    repeated = [id for id, count in Counter(row.id for row in rows).items() if count > 1]
    if repeated:
        raise InputError(f"{path}: the id {repeated[0]} is repeated on several rows")
    objects = [obj for obj in map(tidy, rows) if _is_kept(obj)]
    return _filter(objects, is_plausible, "with an empty or implausible box")


def keep_storey(objects: list[T], floor_height: float) -> list[T]:
    why = f"not on the storey at y = {floor_height:g} (see --floor-height)"
    return _filter(objects, lambda obj: on_storey(obj, floor_height), why)


def map_annotations(path: Path, floor_height: float | None, max_landmarks: int) -> CognitiveMap:
    objects = read_annotations(path, SceneObject)
    if floor_height is None:
        bases = [obj.ymin for obj in foreground(objects) if obj.box.area >= MIN_FOOTPRINT_M2]
        floor_height = min(bases, default=0.0)
    objects = keep_storey(objects, floor_height)

    cognitive_map, _ = build_map(objects, floor_height, _doorways(objects), max_landmarks)
    if not cognitive_map.landmarks:
        raise InputError(
            f"{path}: no landmark, which needs a plausible footprint of {MIN_FOOTPRINT_M2} m² or "
            "more. Are the boxes in metres, with Y up?"
        )
    return cognitive_map
