"""Routes in a World2Mind scene: it becomes a NavMind map, and a graph search gives the chain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import shapely

from navmind.core.errors import NoRoute
from navmind.core.geometry import Box, Point, waypoint
from navmind.core.labels import is_structure
from navmind.core.records import CognitiveMap, Endpoint, Plan, Pose, Region, SceneObject, Step
from navmind.core.storeys import on_storey
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import foreground
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import find_doorways
from navmind.mapping.landmarks import attach
from navmind.mapping.numbering import renumbered
from navmind.mapping.paths import PolygonPaths
from navmind.mapping.rooms import rooms_map
from navmind.mapping.stops import LANDMARK_COST_M, MapStops, Stop, roomiest, standing_places
from navmind.mapping.walls import Walls
from navmind.planners.approaches import nearer, seen_side_places
from navmind.planners.given_frame import GivenFrame
from navmind.planners.itinerary import Ground, Option, Way, points_in, surroundings, walk
from navmind.planners.paths import PlannedPath, nearest, planned_path
from navmind.planners.requests.looks import Looks
from navmind.planners.requests.reader import RequestReader
from navmind.planners.requests.table import PlaceTable
from navmind.planners.requests.wording import Reading
from navmind.world2mind.recognition.matching import EmbedTexts, Matcher
from navmind.world2mind.reconstruction.colours import ColourCloud
from navmind.world2mind.reconstruction.scene import Scene
from navmind.world2mind.rooms.scene_rooms import with_rooms

if TYPE_CHECKING:
    from navmind.models.chat import Chat

HERE = "here"
_THRESHOLD_M = 0.15
_MOST_CUES = 1000


class RouteFinder:
    """The map of one scene, and routes on it. One thread at a time: GEOS crashes on a shared polygon.

    It works in the scene's frame. `given_map`, `answer` and its messages are in that of the tour's poses.
    """

    def __init__(
        self,
        scene: Scene,
        max_landmarks: int = 30,
        chat: Chat | None = None,
        embed: EmbedTexts | None = None,
        cloud: ColourCloud | None = None,
    ) -> None:
        floor = scene.floor
        if floor is None:
            raise NoRoute("the depth images show no floor to walk on")
        walls = Walls(np.reshape(scene.walls, (-1, 2)))
        doorways = find_doorways(floor, walls)
        has_rooms = scene.rooms and {one.room for one in scene.instances} <= {
            str(one.id) for one in scene.rooms
        }
        self.scene = scene = scene if has_rooms else with_rooms(scene, doorways=doorways)
        self.frame, self._error_m = GivenFrame(scene), scene.error_m
        here = [thing for thing in scene.instances if on_storey(thing, floor.height)]
        things = foreground(thing for thing in here if thing.is_on_the_map)
        self.map, entities = build_map(things, floor.height, doorways, max_landmarks)
        self._object_boxes = [one.thing.box for one in entities if not one.is_landmark]
        self._anchors = [entity.thing for entity in entities if entity.is_landmark]

        named = [thing for thing in here if thing.label_scores or not is_structure(thing.label)]
        table = PlaceTable(named, self.map.landmarks[len(self._anchors) :], scene.rooms, walls, floor.height)
        matcher = Matcher(named, partial(embed, scene.encoder) if embed and scene.encoder else None)
        self.reader = RequestReader(
            table, self._anchors, matcher, Looks(cloud, things, floor.height) if cloud else None, chat
        )

        self.paths = paths = PolygonPaths(floor)

        def places_at(id: int) -> dict[int, Point]:
            if id < 0:  # a doorway
                return standing_places(table.things[table.row_of[id]].box, paths, walls)
            return seen_side_places(named[table.row_of[id]], paths, walls, doorways)

        self._stops = MapStops(self.map, entities, paths, walls, places_at, _MOST_CUES)
        self._points = {stop.step: stop.point for stops in self._stops.thing.values() for stop in stops}
        self._in_rooms: dict[int, list[Stop]] = {}
        self._ground = Ground(paths, ChainFinder(self._stops.landmarks, self._stops.objects, paths))
        self._ground.chains.prepare()

    def given_paper_map(self) -> CognitiveMap:
        """The map with the paper's spectral regions."""
        return self.frame.map(self.map, self._object_boxes)

    def given_map(self) -> CognitiveMap:
        """The map whose regions are the scene's rooms. A doorway belongs to the first of its two."""
        table = self.reader.table
        rows = [table.row_of[thing.id] for thing in self._anchors]
        rows += [row for row, thing in enumerate(table.things) if thing.id < 0 and not table.is_room[row]]
        places = table.inside[rows].argmax(axis=1) if table.rooms else np.empty(0)
        regions = [
            Region(id=room.id, label=room.label, landmarks=np.flatnonzero(places == place).tolist())
            for place, room in enumerate(table.rooms)
        ]
        return self.given_paper_map().model_copy(update={"regions": regions})

    def given_rooms_map(self) -> CognitiveMap:
        """The map as ``generate --map rooms`` would give it."""
        return renumbered(self.frame.map(rooms_map(self.map, self.paths.floor), self._object_boxes))[0]

    def read(self, words: str, guess: bool = False) -> Reading:
        """As `RequestReader.read`. Any thread may ask."""
        try:
            return self.reader.read(words, guess)
        except NoRoute as refusal:
            raise self.frame.refusal(refusal) from None

    def choices(self, words: str, guess: bool = False) -> list[SceneObject]:
        """The one thing that is meant; or for "a sink", all that would do, the likeliest first."""
        return self.read(words, guess).goals

    def stop(self, step: Step) -> Point:
        """Where a step of one of its plans ends."""
        return self._points.get(step) or self.paths.floor.nearest(waypoint(step.bbox, step.rel))

    def places(self, thing: SceneObject) -> list[Point]:
        """Where a route to a thing may end."""
        return [stop.point for stop in self._stops_at(thing)]

    def plan(self, start: str | Point, goal: str, guess: bool = False) -> Plan:
        """Plan between descriptions. With ``guess``, the best candidate stands in for a refusal."""
        origin = self.choices(start, guess)[0] if isinstance(start, str) else start
        reading = self.read(goal, guess)
        for thing in origin, reading.goals[0]:
            if guess and isinstance(thing, SceneObject) and self._anchors and not self._stops_at(thing):
                (stop,) = self._stops.add_nearest(thing, attach(thing, self._anchors).landmark)
                self._points[stop.step] = stop.point
        return self._way(origin, reading).plan

    def path(self, start: SceneObject | Pose, reading: Reading) -> PlannedPath:
        """The plan for a request, with the corners of its legs."""
        origin: Pose | Point
        if isinstance(start, Pose):
            way, origin = self._way(start.point, reading), start
        else:
            # Planned again from the side where the route begins, or its first leg could lead backwards.
            first = self._way(start, reading)
            origin = nearest(self.places(start), first.points[0])
            way = self._way(origin, replace(reading, goals=first.reached[-1:]))
            way = replace(way, plan=way.plan.model_copy(update={"start": first.plan.start}))
        stops = self._nearer(way.plan, way.points)
        path = planned_path(way.plan, self.map, origin, stops, way.corners, way.paths.floor)
        return replace(
            path,
            reading=self.reader.wording.told(
                reading, way.reached, None if isinstance(start, Pose) else start
            ),
        )

    def answer(self, plan: Plan) -> Plan:
        """One of its plans as it is scored, in the given frame."""
        return self.frame.plan(plan, self._nearer(plan, list(map(self.stop, plan.steps))))

    def _way(self, start: SceneObject | Point, reading: Reading) -> Way:
        """The way by the things that are to be passed, to whichever goal is nearest on foot."""
        targets = reading.goals
        if isinstance(start, SceneObject):
            here = roomiest(self._at(start), self.paths)
            box = Box.around(here, 0, 0) if self._is_room(start) else start.box
            origin = Endpoint(label=start.label, bbox=box)
            targets = [target for target in targets if target.id != start.id] or targets
        elif np.isfinite(start).all() and (snapped := self.paths.snap(start)):
            origin, here = Endpoint(label=HERE, bbox=Box.around(start, 0.1, 0.1).rounded(2)), snapped
        else:
            x, z = self.frame.point(start)
            raise NoRoute(f"the start, at x {x:.1f}, z {z:.1f}, is off the floor that the tour saw")
        stages, avoided = [self._options(things) for things in (*reading.via, targets)], reading.avoid
        for ground in self._grounds(here, avoided):
            if way := walk(ground, origin, here, stages, reading.takes_farthest, self.stop):
                self._points[way.plan.steps[-1]] = way.points[-1]
                return way
        if avoided:
            names = " and ".join(dict.fromkeys(f"the {thing.label}" for thing in avoided))
            raise NoRoute(f"no way to the {targets[0].label} keeps away from {names}")
        raise NoRoute(f"no way to the {targets[0].label} was found on the floor that the tour saw")

    def _grounds(self, start: Point, avoided: Sequence[SceneObject]) -> Iterator[Ground]:
        """The floor that keeps well away; and then that which comes near only behind a wall."""
        if not avoided:
            yield self._ground
            return
        rooms = self.reader.table.shapes
        wide = [
            rooms[str(one.room)].buffer(_THRESHOLD_M) if self._is_room(one) else surroundings(one)
            for one in avoided
        ]
        narrow = [
            zone & rooms.get(str(one.room), zone).buffer(_THRESHOLD_M) for one, zone in zip(avoided, wide)
        ]
        for zones in (wide, narrow):
            yield from self._ground.without(shapely.union_all(zones), start, self._stops)

    def _options(self, things: Sequence[SceneObject]) -> list[Option]:
        self._at(next(filter(self._stops_at, things), things[0]))
        stops = {
            thing.id: self._room_stops(thing) if self._is_room(thing) else self._stops_at(thing)
            for thing in things
        }
        return [Option(thing, stop) for thing in things for stop in stops[thing.id]]

    def _nearer(self, plan: Plan, points: list[Point]) -> list[Point]:
        """Where each step ends. The last goes nearer its box by as much as that may be off."""
        *others, last = points
        if not self._error_m or not plan.goal.bbox.distance(last):
            return points
        return [*others, nearer(last, plan.goal.bbox, self._error_m, self.paths)]

    def _is_room(self, thing: SceneObject) -> bool:
        return bool(self.reader.table.is_room[self.reader.table.row_of[thing.id]])

    def _room_stops(self, room: SceneObject) -> list[Stop]:
        if room.id not in self._in_rooms:
            step = Step(sem=room.label, rel=0, bbox=room.box)
            points = points_in(self.reader.table.shapes[str(room.room)], self.paths.floor)
            self._in_rooms[room.id] = [Stop(step, point, LANDMARK_COST_M) for point in points]
        return self._in_rooms[room.id]

    def _stops_at(self, thing: SceneObject) -> list[Stop]:
        if self._is_room(thing):
            return self._room_stops(thing)[:1]
        if thing.id not in self._stops.thing and self._anchors:  # a door, say, or a thing of weak evidence
            stops = self._stops.add(thing, attach(thing, self._anchors).landmark)
            self._points.update((stop.step, stop.point) for stop in stops)
        return self._stops.thing.get(thing.id, [])

    def _at(self, thing: SceneObject) -> list[Stop]:
        if stops := self._stops_at(thing):
            return stops
        raise NoRoute(f"the tour saw no place to stand at {self.reader.wording.name(thing)}")
