"""A scored walk, cut back into its legs for those who show it."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from navmind.core.embodiment import Agent
from navmind.core.floor import MAX_SNAP_M, Floor
from navmind.core.geometry import Point
from navmind.evaluation.metrics import EpisodeResult

# Results are rounded to the millimetre, and a navmesh strays a little from the floor's outline.
_SLACK_M = 0.005


class Leg(NamedTuple):
    points: list[Point]
    """Where the agent stood before the leg, and after each of its steps."""
    straight_m: float
    """Between the snapped waypoints, as the strict rule measures it."""
    arrived: bool


def walked_legs(result: EpisodeResult, floor: Floor, agent: Agent) -> list[Leg]:
    """One for each waypoint that the agent set out for. Only the last can have failed to arrive."""
    legs, rest = [], result.walked_path
    if not rest:
        return []
    previous = rest[0]
    for number, waypoint in enumerate(result.waypoints, start=1):
        target = floor.nearest(waypoint)
        if math.dist(target, waypoint) > MAX_SNAP_M:
            break
        end = _arrival(rest, target, agent.arrival_m)
        points = rest if end is None or number == len(result.waypoints) else rest[: end + 1]
        legs.append(Leg(points, math.dist(previous, target), arrived=end is not None))
        if end is None:
            break
        rest, previous = rest[end:], target
    return legs


def _arrival(points: Sequence[Point], target: Point, within_m: float) -> int | None:
    for index, point in enumerate(points):
        if math.dist(point, target) < within_m + _SLACK_M:
            # From just outside the limit, the navigator will have taken one more step.
            pair = (
                i for i, p in enumerate(points[index : index + 2], index) if math.dist(p, target) < within_m
            )
            return next(pair, index)
    return None


def faulty_step(result: EpisodeResult) -> int | None:
    """The index of the step that the failure names. A model's own words come later in it, if at all."""
    named = re.search(r"\b(?:step|leg) (\d+)", result.failure or "") if result.waypoints else None
    return int(named[1]) - 1 if named else None
