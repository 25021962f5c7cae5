"""A pose in words, taken from a model's own map, since a model is asked in words."""

from __future__ import annotations

from navmind.core.errors import NoRoute
from navmind.core.geometry import Point
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, CognitiveMap, Landmark
from navmind.mapping.descriptions import describe
from navmind.mapping.landmarks import things_on

_WORTH_A_DETOUR_M = 1.0  # to a landmark that can be told from its like


def whereabouts(cognitive_map: CognitiveMap, point: Point) -> tuple[Landmark, str]:
    """A landmark near the point, and words for it. A map has no walls, so near is as the crow flies."""
    landmarks = [landmark for landmark in cognitive_map.landmarks if canonical(landmark.label) != DOORWAY]
    if not landmarks:
        raise NoRoute("the model's map has no landmark by which to tell it where a pose is")
    landmarks.sort(key=lambda landmark: landmark.bbox.distance(point))
    things = [thing for thing, _ in things_on(cognitive_map.model_copy(update={"landmarks": landmarks}))]
    descriptions = describe(things[: len(landmarks)], things)
    reach_m = landmarks[0].bbox.distance(point) + _WORTH_A_DETOUR_M
    for index, landmark in enumerate(landmarks):
        if descriptions[index] and landmark.bbox.distance(point) <= reach_m:
            return landmark, descriptions[index][0]
    return landmarks[0], f"the {landmarks[0].label}"
