"""Where an agent can stand at an object, and so every step that a chain can take on a map."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from navmind.core.floor import Paths
from navmind.core.geometry import BEARINGS, Box, Point, bearing_deg, nearest_bearing, waypoint
from navmind.core.records import DOORWAY, CognitiveMap, SceneObject, Step
from navmind.formats.text_forms import in_decimetres
from navmind.mapping.walls import Walls

if TYPE_CHECKING:  # it loads scikit-learn, which the baselines do not need
    from navmind.mapping.cognitive_map import Entity

REACH_M = 1.0
MAX_OBJECT_DISTANCE_M = 2.0
# What a step costs, in metres of detour.
LANDMARK_COST_M, OBJECT_COST_M, PASSAGE_COST_M = 0.4, 1.4, 2.4
_SHAKY_COST_M = 5.0
_SNAP_COST = 2.0

Places = dict[int, Point]


def standing_places(box: Box, paths: Paths, walls: Walls) -> Places:
    """The box's snapped waypoints, by ``rel``, that are within reach of it with no wall between."""
    snapped = {rel: paths.snap(waypoint(box, rel)) for rel in BEARINGS}
    return {
        rel: point
        for rel, point in snapped.items()
        if point and box.distance(point) <= REACH_M and not walls.separate(point, box)
    }


@dataclass(frozen=True)
class Stop:
    """A step that a chain may take, and the snapped point where it puts the agent."""

    step: Step
    point: Point
    cost_m: float


def make_stop(step: Step, point: Point, cost_m: float, paths: Paths) -> Stop:
    """A stop with its cost, high if it is barely within reach or moves when its box is put in decimetres."""
    coarse = paths.snap(waypoint(Box(*(bound / 10 for bound in in_decimetres(step.bbox))), step.rel))
    steady = coarse and math.dist(coarse, point) <= 0.2 and step.bbox.distance(point) <= REACH_M - 0.28
    # A waypoint on open floor is a better lesson than one that needs snapping out of a wall.
    cost_m += _SNAP_COST * math.dist(waypoint(step.bbox, step.rel), point)
    return Stop(step, point, cost_m + (0 if steady else _SHAKY_COST_M))


class MapStops:
    """A map's stops. ``places_at`` gives an object's standing places by id, if its box should not decide.

    Of the objects near a landmark, the largest ``most_cues`` get their stops at once.
    """

    def __init__(
        self,
        cognitive_map: CognitiveMap,
        entities: Sequence[Entity],
        paths: Paths,
        walls: Walls,
        places_at: Callable[[int], Places] | None = None,
        most_cues: int | None = None,
    ) -> None:
        self._paths, self._walls, self._places_at = paths, walls, places_at
        self.landmarks: list[Stop] = []
        self.objects: list[Stop] = []
        """The stops at objects that are near their landmark."""
        self.thing: dict[int, list[Stop]] = {}
        """The stops at each object, by its id. One that is neither a landmark nor a cue has to be added."""
        for doorway in cognitive_map.landmarks:
            if doorway.label == DOORWAY:
                self.landmarks += self._at(doorway.id, DOORWAY, doorway.bbox, LANDMARK_COST_M)
        near = [one.thing for one in entities if not one.is_landmark and one.dist_m <= MAX_OBJECT_DISTANCE_M]
        cues = {thing.id for thing in sorted(near, key=lambda thing: -thing.box.area)[:most_cues]}
        for entity in entities:
            if entity.is_landmark or entity.thing.id in cues:
                cost_m = LANDMARK_COST_M if entity.is_landmark else OBJECT_COST_M
                stops = self.add(entity.thing, entity.landmark, cost_m)
                (self.landmarks if entity.is_landmark else self.objects).extend(stops)

    def add(self, obj: SceneObject, landmark: int, cost_m: float = OBJECT_COST_M) -> list[Stop]:
        """Add the stops at an object, which need not be on the map. They are kept in `thing`."""
        places = self._places_at(obj.id) if self._places_at else None
        self.thing[obj.id] = self._at(landmark, obj.label, obj.box, cost_m, places)
        return self.thing[obj.id]

    def add_nearest(self, obj: SceneObject, landmark: int) -> list[Stop]:
        """Add a stop on the nearest floor, whatever is between, for an object with no standing place."""
        point = self._paths.floor.nearest(obj.box.centre)
        rel = nearest_bearing(bearing_deg(obj.box.centre, point))
        self.thing[obj.id] = self._at(landmark, obj.label, obj.box, OBJECT_COST_M, {rel: point})
        return self.thing[obj.id]

    def _at(self, lm: int, label: str, box: Box, cost_m: float, places: Places | None = None) -> list[Stop]:
        if places is None:
            places = standing_places(box, self._paths, self._walls)
        return [
            make_stop(Step(lm=lm, sem=label, rel=rel, bbox=box), at, cost_m, self._paths)
            for rel, at in places.items()
        ]


def roomiest(stops: Sequence[Stop], paths: Paths) -> Point:
    """The standing place with most clearance, which is where an agent "at" an object starts."""
    x, z = stops[int(paths.floor.clearance([stop.point for stop in stops]).round(3).argmax())].point
    return round(x, 3), round(z, 3)
