"""Houses that are not square to the world.

A box in the world's axes fits a turned object badly: a sofa's reaches through the wall behind it. So what is
large, near or on what is decided in the house's own frame, and only the records are in the world's.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from navmind.core.floor import Floor, Paths, box_shape
from navmind.core.geometry import BEARINGS, Box, Point, bearing_deg, nearest_bearing, turned, waypoint
from navmind.core.records import CognitiveMap, SceneObject
from navmind.core.seeds import stream
from navmind.formats.dataset import Queries
from navmind.generation.episodes import Site, find_sites
from navmind.mapping.cleaning import foreground
from navmind.mapping.cognitive_map import Entity, build_map
from navmind.mapping.referents import referents
from navmind.mapping.rooms import rooms_map
from navmind.mapping.stops import REACH_M, MapStops, Places
from navmind.mapping.walls import Walls
from navmind.scenes.mesh import SceneMesh, boxed_object

_LEAST_SLANT_DEG = 5


@dataclass(frozen=True)
class _TurnedSite(Site):
    own_places: Sequence[Point] = ()
    """Its standing places in a house that is not turned, where a planner that follows the walls stops."""

    @property
    def places(self) -> list[Point]:
        return list(dict.fromkeys([*super().places, *self.own_places]))


@dataclass(frozen=True)
class Turn:
    angle_deg: float
    """What is added to each bearing. The house turns about the world's origin."""
    own_boxes: Mapping[int, Box]
    """Each object's box before the turn, by id."""
    mesh: SceneMesh
    """The house after the turn."""

    def _unturned(self, objects: Sequence[SceneObject]) -> list[SceneObject]:
        return [obj.model_copy(update=self.own_boxes[obj.id]._asdict()) for obj in objects]

    def build_map(
        self, seen: Sequence[SceneObject], floor_height: float, doorways: Sequence[Box], max_landmarks: int
    ) -> tuple[CognitiveMap, list[Entity]]:
        """The map that the house has in its own frame, with the world's boxes and bearings."""
        own_doorways = [Box.around(turned(box.centre, -self.angle_deg), 0, 0) for box in doorways]
        own_map, entities = build_map(self._unturned(seen), floor_height, own_doorways, max_landmarks)
        by_id = {obj.id: obj for obj in seen}
        entities = [replace(entity, thing=by_id[entity.thing.id]) for entity in entities]
        boxes = [*(entity.thing.box for entity in entities if entity.is_landmark), *doorways]
        objects = []
        for obj, entity in zip(own_map.objects, (one for one in entities if not one.is_landmark)):
            ends = boxes[obj.landmark].centre, entity.thing.box.centre
            place = {"dir": nearest_bearing(bearing_deg(*ends)), "dist": round(math.dist(*ends), 2)}
            objects.append(obj.model_copy(update=place))
        landmarks = [one.model_copy(update={"bbox": boxes[one.id]}) for one in own_map.landmarks]
        return CognitiveMap(regions=own_map.regions, landmarks=landmarks, objects=objects), entities

    def rooms_map(
        self, cognitive_map: CognitiveMap, floor: Floor, entities: Sequence[Entity]
    ) -> CognitiveMap:
        own_boxes = {entity.thing.box: self.own_boxes[entity.thing.id] for entity in entities}

        def footprint(box: Box) -> shapely.Polygon:
            corners = box_shape(own_boxes[box]).exterior.coords
            return shapely.Polygon([turned(corner, self.angle_deg) for corner in corners])

        return rooms_map(cognitive_map, floor, footprint)

    def stops(
        self, cognitive_map: CognitiveMap, entities: Sequence[Entity], paths: Paths, walls: Walls
    ) -> MapStops:
        """The stops at those waypoints of each box from which the object itself is in reach."""
        things = {entity.thing.id: entity.thing for entity in entities}

        def places_at(id: int) -> Places:
            points = {rel: waypoint(things[id].box, rel) for rel in BEARINGS}
            return self._in_reach(things[id], points, paths, walls)

        return MapStops(cognitive_map, entities, paths, walls, places_at)

    def find_sites(
        self,
        entities: Sequence[Entity],
        seen: Sequence[SceneObject],
        stops: MapStops,
        paths: Paths,
        walls: Walls,
        queries: Queries,
    ) -> tuple[list[Site], Counter[str]]:
        """Sites with descriptions that are true of the house, and that the world's boxes bear out."""
        own_seen = {obj.id: obj for obj in self._unturned(seen)}
        own_entities = [replace(entity, thing=own_seen[entity.thing.id]) for entity in entities]
        own_sites, unusable = find_sites(own_entities, list(own_seen.values()), stops, paths, queries)
        by_id, rivals = {obj.id: obj for obj in seen}, foreground(seen)
        sites: list[Site] = []
        for site in own_sites:
            obj = by_id[site.object.id]
            if descriptions := [words for words in site.descriptions if referents(words, rivals) == [obj]]:
                points = {rel: turned(waypoint(site.object.box, rel), self.angle_deg) for rel in BEARINGS}
                places = list(self._in_reach(obj, points, paths, walls).values())
                in_world = replace(site, object=obj, descriptions=descriptions)
                sites.append(_TurnedSite(**vars(in_world), own_places=places))
            else:
                unusable["no unambiguous description"] += 1
        return sites, unusable

    def _in_reach(self, obj: SceneObject, points: Places, paths: Paths, walls: Walls) -> Places:
        places = {}
        for rel, point in points.items():
            if place := paths.snap(point):
                nearest = self.own_boxes[obj.id].nearest(turned(place, -self.angle_deg))
                touch = Box.around(turned(nearest, self.angle_deg), 0, 0)
                is_near = max(touch.distance(place), obj.box.distance(place)) <= REACH_M
                if is_near and not walls.separate(place, touch):
                    places[rel] = place
        return places


def turn_house(mesh: SceneMesh, seed: int, scene_id: str) -> Turn:
    """Turn a house by an angle of its own, at least `_LEAST_SLANT_DEG` from any right angle."""
    rng = stream("turn", seed, scene_id)
    slant_deg = rng.uniform(_LEAST_SLANT_DEG, 90 - _LEAST_SLANT_DEG)
    angle_deg = round(90 * int(rng.integers(4)) + slant_deg, 1)
    x, y, z = mesh.vertices.astype(float).T
    # Not a matrix product, whose last digit depends on the CPU.
    (xx, xz), (zx, zz) = turned((1, 0), angle_deg), turned((0, 1), angle_deg)
    vertices = np.column_stack([x * xx + z * zx, y, x * xz + z * zz]).astype(np.float32)
    objects = [
        boxed_object(obj.id, obj.label, obj.room, vertices[mesh.faces[mesh.face_objects == obj.id].ravel()])
        for obj in mesh.objects
    ]
    own_boxes = {obj.id: obj.box.rounded(2) for obj in mesh.objects}
    return Turn(angle_deg, own_boxes, replace(mesh, vertices=vertices, objects=objects))
