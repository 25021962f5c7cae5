"""A pose in words, taken from a model's own map, since a model is asked in words."""

from __future__ import annotations

from navmind.core.errors import NoRoute
from navmind.core.geometry import Box, Point, advance
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, CognitiveMap, Landmark, SceneObject
from navmind.mapping.descriptions import describe

_WORTH_A_DETOUR_M = 1.0  # to a landmark that can be told from its like
_OBJECT_HALF_M = 0.1


def whereabouts(cognitive_map: CognitiveMap, point: Point) -> tuple[Landmark, str]:
    """A landmark near the point, and words for it. A map has no walls, so near is as the crow flies."""
    landmarks = [landmark for landmark in cognitive_map.landmarks if canonical(landmark.label) != DOORWAY]
    if not landmarks:
        raise NoRoute("the model's map has no landmark by which to tell it where a pose is")
    landmarks.sort(key=lambda landmark: landmark.bbox.distance(point))
    centres = {landmark.id: landmark.bbox.centre for landmark in landmarks}
    boxes = [(landmark.label, landmark.bbox) for landmark in landmarks] + [
        (o.label, Box.around(advance(centres[o.landmark], o.dir, o.dist), _OBJECT_HALF_M, _OBJECT_HALF_M))
        for o in cognitive_map.objects
        if o.landmark in centres
    ]
    things = [
        SceneObject(id=index, label=label, ymin=0, ymax=1, **box._asdict())
        for index, (label, box) in enumerate(boxes)
    ]
    descriptions = describe(things[: len(landmarks)], things)
    reach_m = landmarks[0].bbox.distance(point) + _WORTH_A_DETOUR_M
    for index, landmark in enumerate(landmarks):
        if descriptions[index] and landmark.bbox.distance(point) <= reach_m:
            return landmark, descriptions[index][0]
    return landmarks[0], f"the {landmarks[0].label}"
