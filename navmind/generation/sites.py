"""What a tour's questions can be about, and where its chains can stop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from navmind.core.floor import Paths
from navmind.core.geometry import Box, Point
from navmind.core.objects import SceneObject
from navmind.core.records import DOORWAY, CognitiveMap, Step
from navmind.mapping.chains import LANDMARK_COST_M, OBJECT_COST_M, Stop, make_stop
from navmind.mapping.cleaning import foreground
from navmind.mapping.cognitive_map import Entity
from navmind.mapping.descriptions import describe
from navmind.mapping.places import standing_places
from navmind.mapping.walls import Walls

_MAX_OBJECT_DISTANCE_M = 2.0


@dataclass(frozen=True)
class Site:
    """A thing that can be a start or a goal."""

    thing: SceneObject
    landmark: int
    descriptions: list[str]
    stops: list[Stop]
    start: Point
    """Its standing place with most clearance."""

    @property
    def places(self) -> list[Point]:
        return [stop.point for stop in self.stops]


@dataclass(frozen=True)
class Survey:
    sites: list[Site]
    landmark_stops: list[Stop]
    object_stops: list[Stop]
    unusable: Counter[str]
    """How many things of the map cannot be a start or a goal, by cause."""


def survey(
    cognitive_map: CognitiveMap,
    entities: Sequence[Entity],
    seen: Sequence[SceneObject],
    paths: Paths,
    walls: Walls,
) -> Survey:
    def stops_at(lm: int, label: str, box: Box, cost_m: float) -> list[Stop]:
        places = standing_places(box, paths, walls).items()
        return [make_stop(Step(lm=lm, sem=label, rel=rel, bbox=box), at, cost_m, paths) for rel, at in places]

    result = Survey([], [], [], Counter())
    for doorway in cognitive_map.landmarks:
        if doorway.label == DOORWAY:
            result.landmark_stops.extend(stops_at(doorway.id, DOORWAY, doorway.bbox, LANDMARK_COST_M))
    descriptions = describe([entity.thing for entity in entities], foreground(seen))
    for entity in entities:
        thing = entity.thing
        if entity.dist_m > _MAX_OBJECT_DISTANCE_M:
            result.unusable["too far from its landmark"] += 1
            continue
        cost_m = LANDMARK_COST_M if entity.is_landmark else OBJECT_COST_M
        stops = stops_at(entity.landmark, thing.label, thing.box, cost_m)
        (result.landmark_stops if entity.is_landmark else result.object_stops).extend(stops)
        if not stops:
            result.unusable["no standing place"] += 1
        elif not descriptions[thing.id]:
            result.unusable["no unambiguous description"] += 1
        else:
            x, z = stops[paths.floor.clearance([stop.point for stop in stops]).round(3).argmax()].point
            start = round(x, 3), round(z, 3)
            result.sites.append(Site(thing, entity.landmark, descriptions[thing.id], stops, start))
    return result
