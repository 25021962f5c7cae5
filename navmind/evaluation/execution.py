"""Walking a plan: its steps become waypoints, and a point navigator visits them in order (paper §3.3)."""

from __future__ import annotations

import math
from dataclasses import dataclass

from navmind.core.floor import geodesic_m
from navmind.core.geometry import Point, waypoint
from navmind.core.records import Episode, Plan
from navmind.sim.base import Navigator

SUCCESS_M = 1.0
STRICT_LEG_M = 6.0
_STRICT_RATIO, _STRICT_SLACK_M = 1.5, 0.5


@dataclass(frozen=True)
class Execution:
    waypoints: list[Point]
    """As the plan gives them, before snapping."""
    walked: list[Point]
    failure: str | None
    """Why the lenient rule is not met."""
    strict_failure: str | None

    @property
    def success(self) -> bool:
        return self.failure is None

    @property
    def strict_success(self) -> bool:
        return self.strict_failure is None


def execute(plan: Plan, episode: Episode, navigator: Navigator) -> Execution:
    """Only the steps' own ``bbox`` and ``rel`` steer. The episode gives the start and the verdict."""
    waypoints = [waypoint(step.bbox, step.rel) for step in plan.steps]
    previous = navigator.snap(episode.start_pose.point)
    if previous is None:
        return Execution(waypoints, [episode.start_pose.point], *["the start is off the floor"] * 2)
    walked, yaw_deg = [previous], episode.start_pose.yaw
    failure = bad_leg = None
    for number, point in enumerate(waypoints, start=1):
        target = navigator.snap(point)
        if target is None:
            failure = f"step {number} is off the floor"
            break
        bad_leg = bad_leg or _judge_leg(
            number, math.dist(previous, target), geodesic_m(navigator, previous, [target])
        )
        walk = navigator.walk(walked[-1], yaw_deg, target)
        walked += walk.points[1:]
        yaw_deg, previous = walk.yaw_deg, target
        if not walk.arrived:
            failure = f"step {number} cannot be reached"
            break

    miss_m = episode.plan.goal.bbox.distance(walked[-1])
    if failure is None and miss_m > SUCCESS_M:
        failure = f"stopped {miss_m:.1f} m from the goal"
    strict_failure = failure or bad_leg
    if strict_failure is None:
        places = [place for place in map(navigator.snap, episode.goal_places) if place]
        if geodesic_m(navigator, walked[-1], places) > SUCCESS_M:
            strict_failure = f"stopped near the goal, but over {SUCCESS_M:g} m on foot from it"
    return Execution(waypoints, walked, failure, strict_failure)


def _judge_leg(number: int, straight_m: float, on_foot_m: float) -> str | None:
    if on_foot_m > _STRICT_RATIO * straight_m + _STRICT_SLACK_M:
        return f"leg {number} is blocked: {on_foot_m:.1f} m on foot for {straight_m:.1f} m in a straight line"
    if on_foot_m > STRICT_LEG_M:
        return f"leg {number} is too long: {on_foot_m:.1f} m"
    return None
