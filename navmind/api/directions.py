"""From a plan to a route: where it begins, its waypoints and its instructions."""

from __future__ import annotations

import math

from navmind.api.ground import Ground
from navmind.api.instructions import instructions
from navmind.api.route import Route, RouteStep
from navmind.core.geometry import Point, bearing_deg
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, CognitiveMap, Plan, Pose


def starting_point(plan: Plan, ground: Ground) -> Point:
    """The standing place at the plan's start that is nearest to its first stop."""
    stop = ground.stop(plan.steps[0])
    return _tidy(min(ground.beside(plan.start.bbox), key=lambda point: math.dist(point, stop)))


def to_route(plan: Plan, start: Pose | Point | None, cognitive_map: CognitiveMap, ground: Ground) -> Route:
    """With no pose there is no heading, so the route opens by giving one: away from the start.

    With no point either, it begins at the `starting_point`.
    """
    stops = [_tidy(ground.stop(step)) for step in plan.steps]
    if isinstance(start, Pose):
        origin, yaw_deg = start.point, start.yaw
    else:
        origin = start or starting_point(plan, ground)
        yaw_deg = bearing_deg(plan.start.bbox.nearest(origin), origin)
    legs = [[here, *ground.corners(here, stop), stop] for here, stop in zip([origin, *stops], stops)]
    doorways = [landmark.bbox for landmark in cognitive_map.landmarks if canonical(landmark.label) == DOORWAY]
    words = instructions(yaw_deg, plan.steps, legs, doorways)
    if not isinstance(start, Pose):
        words[0] = f"Stand with your back to the {plan.start.label or 'start'}. {words[0]}"
    steps = [
        RouteStep(**dict(step), waypoint=leg[-1], via=leg[1:-1], instruction=sentence)
        for step, leg, sentence in zip(plan.steps, legs, words)
    ]
    return Route(start=plan.start, goal=plan.goal, origin=origin, steps=steps)


def _tidy(point: Point) -> Point:
    return round(point[0], 3) + 0.0, round(point[1], 3) + 0.0
