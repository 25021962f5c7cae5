"""Every step that a chain can take on a map."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from navmind.core.floor import Paths
from navmind.core.geometry import Box, Point, bearing_deg, nearest_bearing
from navmind.core.objects import SceneObject
from navmind.core.records import DOORWAY, CognitiveMap, Step
from navmind.mapping.chains import LANDMARK_COST_M, OBJECT_COST_M, Stop, make_stop
from navmind.mapping.cognitive_map import Entity
from navmind.mapping.places import standing_places
from navmind.mapping.walls import Walls

MAX_OBJECT_DISTANCE_M = 2.0


class MapStops:
    """A map's stops. ``places_at`` gives an object's standing places by id, if its box should not decide."""

    def __init__(
        self,
        cognitive_map: CognitiveMap,
        entities: Sequence[Entity],
        paths: Paths,
        walls: Walls,
        places_at: Callable[[int], dict[int, Point]] | None = None,
    ) -> None:
        self._paths, self._walls, self._places_at = paths, walls, places_at
        self.landmarks: list[Stop] = []
        self.objects: list[Stop] = []
        """The stops at objects that are near their landmark."""
        self.thing: dict[int, list[Stop]] = {}
        """The stops at each object, by its id."""
        for doorway in cognitive_map.landmarks:
            if doorway.label == DOORWAY:
                self.landmarks += self._at(doorway.id, DOORWAY, doorway.bbox, LANDMARK_COST_M)
        for entity in entities:
            stops = self.add(
                entity.thing, entity.landmark, LANDMARK_COST_M if entity.is_landmark else OBJECT_COST_M
            )
            if entity.dist_m <= MAX_OBJECT_DISTANCE_M:
                (self.landmarks if entity.is_landmark else self.objects).extend(stops)

    def add(self, obj: SceneObject, landmark: int, cost_m: float = OBJECT_COST_M) -> list[Stop]:
        """Add the stops at an object, which need not be on the map. They are kept in `thing`."""
        self.thing[obj.id] = self._at(landmark, obj.label, obj.box, cost_m, obj.id)
        return self.thing[obj.id]

    def add_nearest(self, obj: SceneObject, landmark: int) -> list[Stop]:
        """Add a stop on the nearest floor, whatever is between, for an object with no standing place."""
        point = self._paths.floor.nearest(obj.box.centre)
        rel = nearest_bearing(bearing_deg(obj.box.centre, point))
        step = Step(lm=landmark, sem=obj.label, rel=rel, bbox=obj.box)
        self.thing[obj.id] = [make_stop(step, point, OBJECT_COST_M, self._paths)]
        return self.thing[obj.id]

    def _at(self, lm: int, label: str, box: Box, cost_m: float, id: int | None = None) -> list[Stop]:
        own = self._places_at(id) if self._places_at and id is not None else None
        places = standing_places(box, self._paths, self._walls) if own is None else own
        return [
            make_stop(Step(lm=lm, sem=label, rel=rel, bbox=box), at, cost_m, self._paths)
            for rel, at in places.items()
        ]


def roomiest(stops: Sequence[Stop], paths: Paths) -> Point:
    """The standing place with most clearance, which is where an agent "at" an object starts."""
    x, z = stops[int(paths.floor.clearance([stop.point for stop in stops]).round(3).argmax())].point
    return round(x, 3), round(z, 3)
