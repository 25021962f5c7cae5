"""A user's own boxes, and ``navmind map``: a cognitive map from them, with no scene and no tour."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from navmind.core.csv_files import read_csv
from navmind.core.errors import InputError
from navmind.core.geometry import Box
from navmind.core.labels import head_word, is_background, warn_of_cuts
from navmind.core.records import DOORWAY, CognitiveMap, SceneObject
from navmind.core.storeys import on_storey
from navmind.core.things import kind_of, owner_of
from navmind.mapping.cleaning import T, is_plausible, tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.config import MapConfig
from navmind.mapping.doorways import APART_M, WIDTH_M
from navmind.mapping.heights import floor_heights, looks_z_up
from navmind.mapping.landmarks import MIN_FOOTPRINT_M2
from navmind.mapping.naming import join_parts

log = logging.getLogger(__name__)

MAX_OBJECTS = 20_000
_MAX_DOORWAYS = 500
_MAX_STOREYS = 50
_LOWEST_DOOR_M = 1.6


def _is_door(obj: SceneObject) -> bool:
    """Whether it is a door of the building, and not of a wardrobe or a shower."""
    is_door = obj.label == "door frame" or head_word(obj.label) in ("door", DOORWAY)
    return is_door and not kind_of(owner_of(obj.label) or "")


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


def read_annotations(path: Path, row: type[T], max_rows: int) -> list[T]:
    """Read and tidy the plausible furniture, doors and windows of a CSV."""
    return _usable(_read_tidy(path, row, max_rows))


def _usable(objects: list[T]) -> list[T]:
    return _filter(list(filter(_is_kept, objects)), is_plausible, "with an empty or implausible box")


def _read_tidy(path: Path, row: type[T], max_rows: int) -> list[T]:
    rows = read_csv(path, row, max_rows)
    repeated = [id for id, count in Counter(row.id for row in rows).items() if count > 1]
    if repeated:
        raise InputError(f"{path}: the id {repeated[0]} is repeated on several rows")
    warn_of_cuts((row.label for row in rows), path)
    objects = list(map(tidy, rows))
    if looks_z_up(objects):
        log.warning(
            "%s looks Z-up: its furniture stands level in z, and not in y. NavMind reads Y as up, so the "
            "result will be wrong. Give each (x, y, z) as (x, z, -y).",
            path,
        )
    return objects


def keep_storey(objects: list[T], *heights: float) -> list[T]:
    why = f"not on the storey at y = {' or '.join(f'{y:g}' for y in heights)} (see --floor-height)"
    return _filter(objects, lambda obj: any(on_storey(obj, y) for y in heights), why)


class StoreyMap(NamedTuple):
    floor_height: float
    map: CognitiveMap


def storey_maps(config: MapConfig) -> dict[Path, StoreyMap]:
    """The maps by their files: the fullest storey's and then, if there are several, each from the lowest."""
    path, out = config.objects, config.out
    objects = _usable(join_parts(_read_tidy(path, SceneObject, MAX_OBJECTS)))
    heights = floor_heights(objects) if config.floor_height is None else [config.floor_height]
    if len(heights) > _MAX_STOREYS:
        raise InputError(f"{path}: more than {_MAX_STOREYS} storeys. Choose one with --floor-height.")
    objects = keep_storey(objects, *heights)

    storeys = []
    for height in heights:
        here = [obj for obj in objects if on_storey(obj, height)]
        cognitive_map, _ = build_map(here, height, _doorways(here), config.max_landmarks)
        if cognitive_map.landmarks:
            storeys.append(StoreyMap(height, cognitive_map))
    if not storeys:
        raise InputError(
            f"{path}: no landmark, which needs a plausible footprint of {MIN_FOOTPRINT_M2} m² or "
            "more. Are the boxes in metres, with Y up?"
        )
    fullest = max(storeys, key=lambda storey: len(storey.map.landmarks) + len(storey.map.objects))
    each = {out.with_stem(f"{out.stem}-f{index}"): storey for index, storey in enumerate(storeys)}
    return {out: fullest, **each} if len(storeys) > 1 else {out: fullest}
