"""The Region–Landmark–Object map of one storey."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from navmind.core.errors import InputError
from navmind.core.geometry import Box
from navmind.core.records import DOORWAY, MAX_COORDINATE_M, CognitiveMap, Landmark, Region, SceneObject
from navmind.mapping.cleaning import foreground, is_plausible
from navmind.mapping.landmarks import attach, select_landmarks
from navmind.mapping.naming import is_nameable, is_underfoot, stays_put
from navmind.mapping.regions import cluster, fits_its_room, name_region

_OVERHEAD_M = 1.8


@dataclass(frozen=True)
class Entity:
    """A landmark or an object of the map, with the true box that the map keeps only for landmarks."""

    thing: SceneObject
    landmark: int
    is_landmark: bool
    dist_m: float
    """The distance from its landmark's centre."""


def build_map(
    objects: Sequence[SceneObject],
    floor_height: float,
    doorways: Sequence[Box],
    max_landmarks: int,
    is_scan: bool = False,
) -> tuple[CognitiveMap, list[Entity]]:
    """Map the tidy ``objects`` of one storey. Doorways are numbered last, and do not count to the limit.

    A scan's map holds only what a person would name, and its landmarks stay put.
    """
    objects = [t for t in foreground(objects) if is_plausible(t) and t.ymin - floor_height <= _OVERHEAD_M]
    if is_scan:
        named = [obj for obj in objects if is_nameable(obj) and fits_its_room(obj, objects)]
        objects = [obj for obj in named if not is_underfoot(obj, floor_height)]
    anchors = select_landmarks(
        [t for t in objects if not is_scan or stays_put(t)], floor_height, max_landmarks
    )
    if not anchors:
        return CognitiveMap(landmarks=[]), []
    boxes = [(anchor.label, anchor.box) for anchor in anchors] + [(DOORWAY, box) for box in doorways]
    _check_near_origin(boxes)
    anchored = set(anchors)
    others = [(attach(obj, anchors), obj) for obj in objects if obj not in anchored]
    others.sort(key=lambda pair: (pair[0].landmark, pair[0].dist, pair[1].id))
    entities = [Entity(anchor, index, True, 0.0) for index, anchor in enumerate(anchors)]
    entities += [Entity(obj, relation.landmark, False, relation.dist) for relation, obj in others]

    cognitive_map = CognitiveMap(
        regions=_regions(anchors, entities, doorways),
        landmarks=[Landmark(id=index, label=label, bbox=box) for index, (label, box) in enumerate(boxes)],
        objects=[relation for relation, _ in others],
    )
    return cognitive_map, entities


def _check_near_origin(boxes: Sequence[tuple[str, Box]]) -> None:
    for label, box in boxes:
        if max(map(abs, box)) > MAX_COORDINATE_M:
            raise InputError(
                f"the {label} at x = {box.xmin:.10g}, z = {box.zmin:.10g} is over {MAX_COORDINATE_M} m from "
                "the origin. Give metres, from an origin nearby."
            )


def _regions(anchors: list[SceneObject], entities: list[Entity], doorways: Sequence[Box]) -> list[Region]:
    centres = [anchor.box.centre for anchor in anchors]
    rooms = {anchor.room for anchor in anchors} - {None}
    region_of = cluster(centres, len(rooms) or None)
    # Doorways stand between rooms and would blur the clusters, so each joins its nearest landmark's.
    for box in doorways:
        region_of.append(region_of[min(range(len(centres)), key=lambda i: math.dist(centres[i], box.centre))])
    return [
        Region(
            id=region,
            label=name_region(
                entity.thing.label
                for entity in entities
                if region_of[entity.landmark] == region and entity.thing.room == anchors[entity.landmark].room
            ),
            landmarks=[index for index, its_region in enumerate(region_of) if its_region == region],
        )
        for region in range(max(region_of) + 1)
    ]
