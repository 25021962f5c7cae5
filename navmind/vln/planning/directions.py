"""From a plan to a route: where it begins, its waypoints and its instructions."""

from __future__ import annotations

import math

from navmind.core.geometry import Point, bearing_deg
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, CognitiveMap, Plan, Pose
from navmind.vln.planning.ground import Ground
from navmind.vln.planning.instructions import instructions
from navmind.vln.route import Route, RouteStep


def to_route(plan: Plan, pose: Pose | None, cognitive_map: CognitiveMap, ground: Ground) -> Route:
    """With no pose there is no heading, so the route opens by giving one: away from the start."""
    stops = [_tidy(ground.stop(step)) for step in plan.steps]
    if pose:
        origin, yaw_deg = pose.point, pose.yaw
    else:
        box = plan.start.bbox
        origin = _tidy(min(ground.beside(box), key=lambda point: math.dist(point, stops[0])))
        yaw_deg = bearing_deg(box.nearest(origin), origin)
    legs = [[here, *ground.corners(here, stop), stop] for here, stop in zip([origin, *stops], stops)]
    doorways = [landmark.bbox for landmark in cognitive_map.landmarks if canonical(landmark.label) == DOORWAY]
    words = instructions(yaw_deg, plan.steps, legs, doorways)
    if not pose:
        words[0] = f"Stand with your back to the {plan.start.label or 'start'}. {words[0]}"
    steps = [
        RouteStep(**dict(step), waypoint=leg[-1], via=leg[1:-1], instruction=sentence)
        for step, leg, sentence in zip(plan.steps, legs, words)
    ]
    return Route(start=plan.start, goal=plan.goal, origin=origin, steps=steps)


def _tidy(point: Point) -> Point:
    return round(point[0], 3) + 0.0, round(point[1], 3) + 0.0
