"""From a planner's path to a route, with an instruction for each leg."""

from __future__ import annotations

from navmind.api.instructions import instructions
from navmind.api.route import Route, RouteStep
from navmind.core.geometry import bearing_deg
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY
from navmind.planners.paths import PlannedPath


def to_route(path: PlannedPath) -> Route:
    """Write the route along a path. If the path has no heading, the route opens by giving one."""
    plan, legs, origin = path.plan, path.legs, path.legs[0][0]
    has_size = any(plan.start.bbox.size)  # plain waypoints begin at a point, with nothing to turn from
    away = bearing_deg(plan.start.bbox.nearest(origin), origin) if has_size else bearing_deg(*legs[0][:2])
    doorways = [landmark.bbox for landmark in path.map.landmarks if canonical(landmark.label) == DOORWAY]
    words = instructions(away if path.yaw_deg is None else path.yaw_deg, plan.steps, legs, doorways)
    if path.yaw_deg is None:
        stand = f"Stand with your back to the {plan.start.label or 'start'}."
        words[0] = f"{stand if has_size else 'Face the first waypoint.'} {words[0]}"
    steps = [
        RouteStep(**dict(step), waypoint=leg[-1], via=leg[1:-1], instruction=sentence)
        for step, leg, sentence in zip(plan.steps, legs, words)
    ]
    return Route(start=plan.start, goal=plan.goal, origin=origin, steps=steps)
