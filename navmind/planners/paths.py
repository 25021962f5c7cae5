"""A plan with the way along it, from which a route's instructions are written."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from navmind.core.floor import Floor
from navmind.core.geometry import BEARINGS, STAND_OFF_M, Box, Point, waypoint
from navmind.core.records import PASSAGE, CognitiveMap, Plan, Pose, Step


@dataclass(frozen=True)
class PlannedPath:
    plan: Plan
    map: CognitiveMap
    legs: list[list[Point]]
    """For each step, the corners of its leg, with both ends."""
    yaw_deg: float | None
    """The agent's heading, if the path starts from a pose."""
    reading: str = ""
    """How the request was understood."""
    floor: Floor | None = None
    """What the legs keep to, if the planner knows it. The route that is told keeps clear of its edge."""


def planned_path(
    plan: Plan,
    cognitive_map: CognitiveMap,
    start: Pose | Point | None = None,
    stops: Sequence[Point] = (),
    corners: Callable[[Point, Point], list[Point]] = lambda start, end: [],
    floor: Floor | None = None,
) -> PlannedPath:
    """Join a plan's stops. By default they are its steps' waypoints, and the legs are straight."""
    stops = [in_millimetres(stop) for stop in stops or [waypoint(step.bbox, step.rel) for step in plan.steps]]
    if start is None:
        first = waypoint(plan.steps[0].bbox, plan.steps[0].rel)
        start = nearest([waypoint(plan.start.bbox, rel) for rel in BEARINGS], first)
    origin, yaw_deg = (start.point, start.yaw) if isinstance(start, Pose) else (start, None)
    legs = [[here, *corners(here, stop), stop] for here, stop in zip([origin, *stops], stops)]
    return PlannedPath(plan, cognitive_map, legs, yaw_deg, floor=floor)


def step_to(point: Point) -> Step:
    """The step in empty space whose waypoint this is, to the centimetre."""
    return Step(sem=PASSAGE, rel=0, bbox=Box.around((point[0], point[1] - STAND_OFF_M), 0, 0).rounded(2))


def nearest(places: Sequence[Point], target: Point) -> Point:
    return in_millimetres(min(places, key=lambda place: math.dist(place, target)))


def in_millimetres(point: Point) -> Point:
    return round(point[0], 3) + 0.0, round(point[1], 3) + 0.0
