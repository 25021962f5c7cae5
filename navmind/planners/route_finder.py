"""Routes in a World2Mind scene: it becomes a NavMind map, and a graph search gives the chain."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from navmind.core.errors import NoRoute
from navmind.core.floor import geodesic_m
from navmind.core.geometry import Box, Point, waypoint
from navmind.core.records import MAX_STEPS, CognitiveMap, Endpoint, Plan, Pose, SceneObject, Step
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import foreground, on_storey
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.doorways import find_doorways
from navmind.mapping.landmarks import attach
from navmind.mapping.numbering import renumbered
from navmind.mapping.paths import PolygonPaths
from navmind.mapping.rooms import rooms_map, with_rooms
from navmind.mapping.stops import MapStops, Stop, roomiest
from navmind.mapping.walls import Walls
from navmind.planners.approaches import nearer, seen_side_places
from navmind.planners.given_frame import GivenFrame
from navmind.planners.naming import Names
from navmind.planners.paths import PlannedPath, nearest, planned_path
from navmind.world2mind.recognition.matching import EmbedTexts, Matcher
from navmind.world2mind.reconstruction.scene import Scene

if TYPE_CHECKING:
    from navmind.models.chat import Chat

HERE = "here"


class RouteFinder:
    """The map of one scene, and routes on it. One thread at a time: GEOS crashes on a shared polygon.

    It works in the scene's frame. `given_map`, `answer` and its messages are in that of the tour's poses.
    """

    def __init__(
        self, scene: Scene, max_landmarks: int = 30, chat: Chat | None = None, embed: EmbedTexts | None = None
    ) -> None:
        floor = scene.floor
        if floor is None:
            raise NoRoute("the depth images show no floor to walk on")
        self.frame, self._error_m = GivenFrame(scene), scene.error_m
        walls = Walls(np.reshape(scene.walls, (-1, 2)))
        doorways = find_doorways(floor, walls)
        here = [thing for thing in scene.instances if on_storey(thing, floor.height)]
        things = with_rooms(foreground(thing for thing in here if thing.is_on_the_map), floor, doorways)
        self.map, entities = build_map(things, floor.height, doorways, max_landmarks)
        self._object_boxes = [one.thing.box for one in entities if not one.is_landmark]
        self.given_map = self.frame.map(self.map, self._object_boxes)
        is_uncertain = scene.encoder or any(thing.label_scores for thing in here)
        embed_words = partial(embed, scene.encoder) if embed and scene.encoder else None
        matcher = Matcher(here, embed_words) if is_uncertain else None
        self.names = Names(self.map, entities, things, chat, matcher)
        self._anchors = [entity.thing for entity in entities if entity.is_landmark]
        self.paths = PolygonPaths(floor)
        by_id = {thing.id: thing for thing in scene.instances}
        self._stops = MapStops(
            self.map,
            entities,
            self.paths,
            walls,
            lambda id: seen_side_places(by_id[id], self.paths, walls, doorways),
        )
        self._points = {stop.step: stop.point for stops in self._stops.thing.values() for stop in stops}
        self._chains = ChainFinder(self._stops.landmarks, self._stops.objects, self.paths)
        self._chains.prepare()

    def given_rooms_map(self) -> CognitiveMap:
        return renumbered(self.frame.map(rooms_map(self.map, self.paths.floor), self._object_boxes))[0]

    def choices(self, words: str, guess: bool = False) -> list[SceneObject]:
        """As `Names.choices`. Any thread may ask."""
        try:
            return self.names.choices(words, guess)
        except NoRoute as failure:
            raise NoRoute(self.frame.message(str(failure))) from None

    def stop(self, step: Step) -> Point:
        """Where a step of one of its plans ends."""
        return self._points.get(step) or self.paths.floor.nearest(waypoint(step.bbox, step.rel))

    def places(self, box: Box) -> list[Point]:
        """The standing places of the thing with that box."""
        return [point for step, point in self._points.items() if step.bbox == box]

    def plan(self, start: str | Point, goal: str, guess: bool = False) -> Plan:
        """Plan between descriptions. With ``guess``, the best candidate stands in for a refusal."""
        origin = self.choices(start, guess)[0] if isinstance(start, str) else start
        targets = self.choices(goal, guess)
        for thing in origin, targets[0]:
            if guess and isinstance(thing, SceneObject) and self._anchors and not self._stops_at(thing):
                (stop,) = self._stops.add_nearest(thing, attach(thing, self._anchors).landmark)
                self._points[stop.step] = stop.point
        return self.between(origin, targets)

    def between(self, start: SceneObject | Point, targets: Sequence[SceneObject]) -> Plan:
        """The plan to whichever target is nearest on foot."""
        if isinstance(start, SceneObject):
            origin, here = Endpoint(label=start.label, bbox=start.box), roomiest(self._at(start), self.paths)
            targets = [target for target in targets if target.id != start.id] or targets
        elif np.isfinite(start).all() and (snapped := self.paths.snap(start)):
            origin, here = Endpoint(label=HERE, bbox=Box.around(start, 0.1, 0.1).rounded(2)), snapped
        else:
            x, z = self.frame.point(start)
            raise NoRoute(f"the start, at x {x:.1f}, z {z:.1f}, is off the floor that the tour saw")
        target = min(
            targets,
            key=lambda one: geodesic_m(self.paths, here, [stop.point for stop in self._stops_at(one)]),
        )
        goals = self._at(target)
        path = self.paths.shortest_path(here, [stop.point for stop in goals])
        steps = self._chains.find(path, goals) if path else None
        if not steps or len(steps) > MAX_STEPS:
            raise NoRoute(f"no way to the {target.label} was found on the floor that the tour saw")
        last = steps[-1].model_copy(update={"sem": target.label})  # as it was asked for
        self._points[last] = self.stop(steps[-1])
        return Plan(
            start=origin, steps=[*steps[:-1], last], goal=Endpoint(label=target.label, bbox=target.box)
        )

    def path(self, start: SceneObject | Pose, targets: Sequence[SceneObject]) -> PlannedPath:
        """The plan to the nearest target, with the corners of its legs."""
        origin: Pose | Point
        if isinstance(start, Pose):
            plan, origin = self.between(start.point, targets), start
        else:
            # Planned again from the side where the route begins, or its first leg could lead backwards.
            first = self.between(start, targets)
            origin = nearest(self.places(first.start.bbox), self.stop(first.steps[0]))
            goals = [one for one in targets if one.box == first.goal.bbox]
            plan = self.between(origin, goals).model_copy(update={"start": first.start})
        return planned_path(plan, self.map, origin, self._ends(plan), self.corners)

    def corners(self, start: Point, end: Point) -> list[Point]:
        """Where the shortest way between two points bends."""
        return (self.paths.shortest_path(self.paths.floor.nearest(start), [end]) or [])[1:-1]

    def answer(self, plan: Plan) -> Plan:
        """One of its plans as it is scored, in the given frame."""
        return self.frame.plan(plan, self._ends(plan))

    def _ends(self, plan: Plan) -> list[Point]:
        """Where each step ends. The last goes nearer its box by as much as that may be off."""
        *points, last = map(self.stop, plan.steps)
        return [*points, nearer(last, plan.goal.bbox, self._error_m, self.paths) if self._error_m else last]

    def _stops_at(self, thing: SceneObject) -> list[Stop]:
        if thing.id not in self._stops.thing and self._anchors:  # a door, say, or a thing of weak evidence
            stops = self._stops.add(thing, attach(thing, self._anchors).landmark)
            self._points.update((stop.step, stop.point) for stop in stops)
        return self._stops.thing.get(thing.id, [])

    def _at(self, thing: SceneObject) -> list[Stop]:
        if stops := self._stops_at(thing):
            return stops
        raise NoRoute(f"the tour saw no place to stand at the {thing.label} (#{thing.id})")
