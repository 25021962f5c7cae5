"""A way that goes by some things, and keeps away from others."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import compress, zip_longest

import numpy as np
import shapely

from navmind.core.floor import Floor, box_shape, geodesic_m
from navmind.core.geometry import Point
from navmind.core.records import MAX_STEPS, Endpoint, Plan, SceneObject, Step
from navmind.mapping.chains import ChainFinder
from navmind.mapping.corners import SLACK_M
from navmind.mapping.paths import PolygonPaths
from navmind.mapping.stops import MapStops, Stop

KEEP_AWAY_M = 1.1
_WAYS_OUT, _WAY_OUT_M, _SLIVER_M2 = 3, 0.3, 0.01
_GRID_M, _ROOMY_M, _MOST_POINTS = 0.2, 0.45, 30


@dataclass(frozen=True)
class Option:
    """One stop at one of the things that would do."""

    thing: SceneObject
    stop: Stop


@dataclass(frozen=True)
class Ground:
    """A floor that may be walked, with its paths and its chains of landmarks."""

    paths: PolygonPaths
    chains: ChainFinder

    def without(self, zone: shapely.Geometry, start: Point, stops: MapStops) -> Iterator[Ground]:
        """What can be reached from the start outside a zone. From inside it, one for each nearest way out."""
        floor, here = self.paths.floor, shapely.Point(start)
        parts = shapely.get_parts(floor.polygon.difference(zone))
        parts = sorted(parts[shapely.area(parts) > _SLIVER_M2], key=here.distance)
        for part in parts[: _WAYS_OUT if zone.contains(here) else 1]:
            if out := self.paths.shortest_path(start, [shapely.shortest_line(part, here).coords[0]]):
                way_out = shapely.LineString(out).buffer(_WAY_OUT_M) & floor.polygon
                whole = part | way_out if zone.contains(here) else part
                paths = PolygonPaths(Floor.from_polygon(whole, floor.height))
                kept = (
                    list(compress(some, _lie_on(paths, some))) for some in (stops.landmarks, stops.objects)
                )
                if paths.floor.polygon.distance(here) <= SLACK_M:
                    yield Ground(paths, ChainFinder(next(kept), next(kept), paths))

    def nearest(self, start: Point, options: Sequence[Option]) -> Option | None:
        path = self.paths.shortest_path(start, [one.stop.point for one in options])
        return next(one for one in options if one.stop.point == path[-1]) if path else None

    def farthest(self, start: Point, options: Sequence[Option]) -> Option | None:
        things = {one.thing.id for one in options}
        each = [self.nearest(start, [one for one in options if one.thing.id == id]) for id in sorted(things)]
        return max(filter(None, each), key=lambda one: self._walk_m(start, [one]), default=None)

    def on_the_way(self, start: Point, options: Sequence[Option], onward: Sequence[Option]) -> Option | None:
        """The option with the least detour, between the start and the nearest of those that follow."""
        ahead = np.reshape([one.stop.point for one in onward], (-1, 2))

        def least_m(one: Option) -> float:
            after_m = np.linalg.norm(ahead - one.stop.point, axis=1).min(initial=math.inf)
            return math.dist(start, one.stop.point) + after_m

        best, best_m = None, math.inf
        for one in sorted(options, key=least_m):
            if least_m(one) >= best_m:
                break
            total_m = self._walk_m(start, [one]) + self._walk_m(one.stop.point, onward)
            best, best_m = (one, total_m) if total_m < best_m else (best, best_m)
        return best

    def _walk_m(self, start: Point, options: Sequence[Option]) -> float:
        return geodesic_m(self.paths, start, [one.stop.point for one in options])


@dataclass(frozen=True)
class Way:
    plan: Plan
    points: list[Point]
    """Where each step ends."""
    reached: list[SceneObject]
    """What it goes by, and last its goal."""
    paths: PolygonPaths

    def corners(self, start: Point, end: Point) -> list[Point]:
        """Where the shortest way between two points bends."""
        return (self.paths.shortest_path(self.paths.floor.nearest(start), [end]) or [])[1:-1]


def walk(
    ground: Ground,
    origin: Endpoint,
    here: Point,
    stages: Sequence[Sequence[Option]],
    takes_farthest: bool,
    stop_of: Callable[[Step], Point],
) -> Way | None:
    """The way that takes one option of each stage in turn, if the ground has one."""
    stages = [list(compress(stage, _lie_on(ground.paths, [one.stop for one in stage]))) for stage in stages]
    # A room is passed at any of its points, which share a step. As the goal, its first one serves.
    stages[-1] = list({one.stop.step: one for one in reversed(stages[-1])}.values())[::-1]
    steps: list[Step] = []
    points: list[Point] = []
    reached = []
    for stage, onward in zip_longest(stages, stages[1:]):
        if onward is None:
            chosen = (ground.farthest if takes_farthest else ground.nearest)(here, stage)
            stops = [one.stop for one in stage if chosen and one.thing.id == chosen.thing.id]
        else:
            chosen = ground.on_the_way(here, stage, onward)
            stops = [chosen.stop] if chosen else []
        path = ground.paths.shortest_path(here, [stop.point for stop in stops])
        if not (chosen and path and (chain := ground.chains.find(path, stops))):
            return None
        here = next(stop.point for stop in stops if stop.step == chain[-1])
        steps += [
            *chain[:-1],
            chain[-1].model_copy(update={"sem": chosen.thing.label}),
        ]  # as it was asked for
        points += [*(ground.paths.floor.nearest(stop_of(step)) for step in chain[:-1]), here]
        reached.append(chosen.thing)
    if len(steps) > MAX_STEPS:
        return None
    goal = Endpoint(label=reached[-1].label, bbox=reached[-1].box)
    return Way(Plan(start=origin, steps=steps, goal=goal), points, reached, ground.paths)


def _lie_on(paths: PolygonPaths, stops: Sequence[Stop]) -> np.ndarray:
    points = shapely.points(np.reshape([stop.point for stop in stops], (-1, 2)))
    return shapely.dwithin(paths.floor.polygon, points, SLACK_M)


def surroundings(thing: SceneObject) -> shapely.Geometry:
    """Where a way that keeps away from an object may not go."""
    return box_shape(thing.box).buffer(KEEP_AWAY_M, quad_segs=3)


def points_in(room: shapely.Geometry, floor: Floor) -> list[Point]:
    """Free points well inside a room, the nearest to its middle first."""
    room = copy(room)  # this one gets prepared, and threads may not share such a one
    xmin, zmin, xmax, zmax = room.bounds
    step_m = max(_GRID_M, math.sqrt(room.area) / _MOST_POINTS)
    grid = np.mgrid[xmin:xmax:step_m, zmin:zmax:step_m].reshape(2, -1).T.round(2)
    grid = grid[shapely.contains_xy(floor.polygon, *grid.T) & shapely.contains_xy(room, *grid.T)]
    room_m = np.minimum(floor.clearance(grid), shapely.distance(room.boundary, shapely.points(grid)) / 2)
    grid = grid[room_m >= min(_ROOMY_M, 0.8 * room_m.max(initial=0))]
    order = np.linalg.norm(grid - room.centroid.coords[0], axis=1).argsort(kind="stable")
    return [(x, z) for x, z in grid[order].tolist()]
