"""From a plan to a route: where it begins, its waypoints and its instructions."""

from __future__ import annotations

import math
from collections.abc import Callable

from navmind.core.geometry import BEARINGS, Box, Point, bearing_deg, waypoint
from navmind.core.records import Plan, Pose
from navmind.vln.instructions import instructions
from navmind.vln.route import Route, RouteStep


def nearest_side(box: Box, point: Point) -> int:
    """The ``rel`` whose waypoint is nearest to the point."""
    return min(BEARINGS, key=lambda rel: math.dist(waypoint(box, rel), point))


def to_route(plan: Plan, pose: Pose | None, snap: Callable[[Point], Point]) -> Route:
    """With no pose there is no heading, so the route opens by giving one: away from the start."""
    stops = [_tidy(snap(waypoint(step.bbox, step.rel))) for step in plan.steps]
    if pose:
        origin, yaw_deg = pose.point, pose.yaw
    else:
        box = plan.start.bbox
        origin = _tidy(snap(waypoint(box, nearest_side(box, stops[0]))))
        yaw_deg = bearing_deg(box.nearest(origin), origin)
    words = instructions(origin, yaw_deg, plan.steps, stops)
    if not pose:
        words[0] = f"Stand with your back to the {plan.start.label or 'start'}. {words[0]}"
    steps = [
        RouteStep(**dict(step), waypoint=stop, instruction=sentence)
        for step, stop, sentence in zip(plan.steps, stops, words)
    ]
    return Route(start=plan.start, goal=plan.goal, origin=origin, steps=steps)


def _tidy(point: Point) -> Point:
    return round(point[0], 3) + 0.0, round(point[1], 3) + 0.0
