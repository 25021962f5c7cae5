"""From a planner's path to a route in plain words. Left and right follow from the heading, not ``rel``."""

from __future__ import annotations

from collections.abc import Sequence

import shapely

from navmind.api.route import Route, RouteStep
from navmind.core.floor import box_shape
from navmind.core.geometry import Box, Point, bearing_deg, left_turn_deg
from navmind.core.labels import canonical
from navmind.core.records import DOORWAY, PASSAGE, Step
from navmind.planners.paths import PlannedPath

_SHORTEST_LEG_M = 0.25  # an agent's stride: anything less has no direction worth turning to
_STRETCH_M = 1.0  # a heading is taken over this much of a leg, since the floor's edge is ragged
_TURNS = ((20, "go straight on"), (60, "bear {} and walk"), (150, "turn {} and walk"))
_TURN_AROUND = "turn around and walk"
_SIDES = ((40, "ahead of you"), (140, "on your {}"))
_BEHIND = "behind you"


def instructions(
    yaw_deg: float, steps: Sequence[Step], legs: Sequence[Sequence[Point]], doorways: Sequence[Box]
) -> list[str]:
    """A sentence for each step. A leg is its corners, with both its ends."""
    sentences = []
    for step, leg in zip(steps, legs):
        line = shapely.LineString(leg)
        if line.length < _SHORTEST_LEG_M:
            words = f"you are at the {'spot' if canonical(step.sem) in (PASSAGE, '') else step.sem}"
        else:
            out, back = (line.interpolate(metres).coords[0] for metres in (_STRETCH_M, -_STRETCH_M))
            turn = _word(left_turn_deg(yaw_deg, bearing_deg(leg[0], out)), _TURNS, _TURN_AROUND)
            words = f"{turn} {line.length:.1f} m{_way(step, line, doorways)}"
            yaw_deg = bearing_deg(back, leg[-1])
        sentences.append(f"{words[0].upper()}{words[1:]}{_side(step, leg[-1], yaw_deg)}.")
    sentences[-1] += " Stop there."
    return sentences


def _word(left_deg: float, words: Sequence[tuple[int, str]], beyond: str) -> str:
    word = next((word for widest_deg, word in words if abs(left_deg) < widest_deg), beyond)
    return word.format("left" if left_deg > 0 else "right")


def _way(step: Step, line: shapely.LineString, doorways: Sequence[Box]) -> str:
    passed = [box for box in doorways if line.intersects(box_shape(box))]
    through = {0: "", 1: " through the doorway"}.get(len(passed), f" through {len(passed)} doorways")
    if canonical(step.sem) in (PASSAGE, "") or step.bbox in passed:
        return through
    return f"{through} to the {'next ' if passed and canonical(step.sem) == DOORWAY else ''}{step.sem}"


def _side(step: Step, stop: Point, yaw_deg: float) -> str:
    """Where the thing is on arrival."""
    nearest = step.bbox.nearest(stop)
    if canonical(step.sem) in (PASSAGE, DOORWAY, "") or nearest == stop:
        return ""
    return ", " + _word(left_turn_deg(yaw_deg, bearing_deg(stop, nearest)), _SIDES, _BEHIND)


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
    return Route(start=plan.start, goal=plan.goal, origin=origin, steps=steps, reading=path.reading)
