"""What a tour's questions can be about, and where its chains can stop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from navmind.core.floor import Paths
from navmind.core.geometry import Point
from navmind.core.objects import SceneObject
from navmind.core.records import CognitiveMap
from navmind.mapping.chains import Stop
from navmind.mapping.cleaning import foreground
from navmind.mapping.cognitive_map import Entity
from navmind.mapping.descriptions import describe
from navmind.mapping.stops import MAX_OBJECT_DISTANCE_M, MapStops, roomiest
from navmind.mapping.walls import Walls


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
class Sites:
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
) -> Sites:
    stops_of = MapStops(cognitive_map, entities, paths, walls)
    result = Sites([], stops_of.landmarks, stops_of.objects, Counter())
    descriptions = describe([entity.thing for entity in entities], foreground(seen))
    for entity in entities:
        thing = entity.thing
        if entity.dist_m > MAX_OBJECT_DISTANCE_M:
            result.unusable["too far from its landmark"] += 1
            continue
        stops = stops_of.thing[thing.id]
        if not stops:
            result.unusable["no standing place"] += 1
        elif not descriptions[thing.id]:
            result.unusable["no unambiguous description"] += 1
        else:
            start = roomiest(stops, paths)
            result.sites.append(Site(thing, entity.landmark, descriptions[thing.id], stops, start))
    return result
