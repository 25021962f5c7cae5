"""A user's own boxes, and ``navmind map``: a cognitive map from them, with no scene and no tour."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast

from navmind.core.csv_files import read_csv
from navmind.core.errors import InputError
from navmind.core.geometry import Box
from navmind.core.labels import head_word, is_background
from navmind.core.objects import SceneObject
from navmind.core.records import DOORWAY, CognitiveMap
from navmind.mapping.cleaning import foreground, is_plausible, on_storey, tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import APART_M, WIDTH_M
from navmind.mapping.landmarks import MIN_FOOTPRINT_M2

log = logging.getLogger(__name__)

T = TypeVar("T", bound=SceneObject)

MAX_OBJECTS = 20_000
_MAX_DOORWAYS = 500
_LOWEST_DOOR_M = 1.6


def _is_door(thing: SceneObject) -> bool:
    return thing.label == "door frame" or head_word(thing.label) in ("door", DOORWAY)


def _is_kept(thing: SceneObject) -> bool:
    return _is_door(thing) or head_word(thing.label) == "window" or not is_background(thing.label)


def _doorways(things: list[SceneObject]) -> list[Box]:
    """With no free space to search, a labelled door that a person fits through serves."""
    boxes: list[Box] = []
    for door in filter(_is_door, things):
        fits = max(door.box.size) >= WIDTH_M[0] and door.ymax - door.ymin >= _LOWEST_DOOR_M
        if fits and all(math.dist(door.box.centre, box.centre) >= APART_M for box in boxes):
            boxes.append(door.box)
            if len(boxes) == _MAX_DOORWAYS:
                break
    return boxes


def _warn(things: Sequence[SceneObject], why: str) -> None:
    if things:
        names = ", ".join(f"{thing.label} {thing.id}" for thing in things[:8]) + ", ..." * (len(things) > 8)
        log.warning("Dropped %d %s: %s", len(things), why, names)


def read_annotations(path: Path, row: type[T], max_rows: int = MAX_OBJECTS) -> list[T]:
    """The plausible furniture, doors and windows, tidied."""
    rows = read_csv(path, row, max_rows)
    repeated = [id for id, count in Counter(row.id for row in rows).items() if count > 1]
    if repeated:
        raise InputError(f"{path}: the id {repeated[0]} stands on several rows")
    things = [cast(T, thing) for thing in map(tidy, rows) if _is_kept(thing)]
    _warn([thing for thing in things if not is_plausible(thing)], "with an empty or implausible box")
    return [thing for thing in things if is_plausible(thing)]


def keep_storey(things: list[T], floor_height: float) -> list[T]:
    elsewhere = [thing for thing in things if not on_storey(thing, floor_height)]
    _warn(elsewhere, f"not on the storey at y = {floor_height:g} (see --floor-height)")
    return [thing for thing in things if on_storey(thing, floor_height)]


def map_annotations(path: Path, floor_height: float | None, max_landmarks: int) -> CognitiveMap:
    things = read_annotations(path, SceneObject)
    if floor_height is None:
        bases = [thing.ymin for thing in foreground(things) if thing.box.area >= MIN_FOOTPRINT_M2]
        floor_height = min(bases, default=0.0)
    things = keep_storey(things, floor_height)

    cognitive_map, _ = build_map(things, floor_height, _doorways(things), max_landmarks)
    if not cognitive_map.landmarks:
        raise InputError(
            f"{path}: no landmark, which needs a plausible footprint of {MIN_FOOTPRINT_M2} m² or "
            "more. Are the boxes in metres, with Y up?"
        )
    return cognitive_map
