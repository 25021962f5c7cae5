"""Walking a plan: its steps become waypoints, and a point navigator visits them in order (paper §3.3)."""

from __future__ import annotations

import math
from dataclasses import dataclass

from navmind.core.embodiment import Agent
from navmind.core.floor import Paths, geodesic_m
from navmind.core.geometry import Point, waypoint
from navmind.core.records import Episode, PredictedPlan, Record
from navmind.navigation.navigator import Navigator

SUCCESS_M = 1.0
STRICT_LEG_M = 6.0
STRICT_RATIO, STRICT_SLACK_M = 1.5, 0.5
# Enough for the two simulators' floors to differ, and too little to carry a standing place through a wall.
_PLACE_SNAP_M = 0.25
_ARRIVAL_M = Agent().arrival_m


@dataclass(frozen=True)
class Violation:
    """A breach of the lenient or the strict rule."""

    reason: str
    step: int | None = None
    """The index of the step whose waypoint or leg breaks it; ``None`` for the start and the stop."""


class Leg(Record):
    """The walk towards one waypoint."""

    end: int
    """The index, in the walked path, of the point where it ends and the next leg begins."""
    straight_m: float
    """Between the snapped waypoints, as the strict rule measures it."""
    arrived: bool
    on_foot_m: float | None = None
    """The shortest way between them. ``None`` if there is none, and in results of protocol version 1."""


@dataclass(frozen=True)
class Execution:
    waypoints: list[Point]
    """As the plan gives them, before snapping."""
    walked: list[Point]
    legs: list[Leg]
    """One for each waypoint that the agent set out for. Only the last can have failed to arrive."""
    success: bool
    """Whether the lenient rule is met."""
    strict_violation: Violation | None
    """The first breach of the strict rule along the way."""

    @property
    def strict_success(self) -> bool:
        return self.strict_violation is None

    @property
    def strict_failure(self) -> str | None:
        return self.strict_violation.reason if self.strict_violation else None


def execute(plan: PredictedPlan, episode: Episode, navigator: Navigator) -> Execution:
    """Walk a plan and judge it. Only the steps' own ``bbox`` and ``rel`` steer.

    A waypoint on another island snaps to the start's if within 1 m. If the start is the goal, a plan that
    stays has an SPL of 100, and one that leaves and returns succeeds with 0. An unreachable goal fails the
    strict rule. Generated datasets contain neither case.
    """
    waypoints = [waypoint(step.bbox, step.rel) for step in plan.steps]
    previous = navigator.snap(episode.start_pose.point)
    if previous is None:
        stranded = Violation("the start is off the floor")
        return Execution(waypoints, [episode.start_pose.point], [], False, stranded)
    walked, yaw_deg = [previous], episode.start_pose.yaw
    legs: list[Leg] = []
    violation = bad_leg = None
    for index, point in enumerate(waypoints):
        target = navigator.snap(point)
        if target is None:
            violation = Violation(f"step {index + 1} is off the floor", index)
            break
        walk = navigator.walk(walked[-1], yaw_deg, target)
        walked += walk.points[1:]
        straight_m, on_foot_m = math.dist(previous, target), geodesic_m(navigator, previous, [target])
        finite_m = on_foot_m if on_foot_m < math.inf else None
        legs.append(Leg(end=len(walked) - 1, straight_m=straight_m, arrived=walk.arrived, on_foot_m=finite_m))
        if not walk.arrived:
            violation = Violation(f"step {index + 1} cannot be reached", index)
            break
        bad_leg = bad_leg or _judge_leg(index, straight_m, on_foot_m)
        yaw_deg, previous = walk.yaw_deg, target

    violation = violation or _judge_miss(walked[-1], episode)
    strict_violation = bad_leg or violation or _judge_stop(walked[-1], episode, navigator)
    return Execution(waypoints, walked, legs, violation is None, strict_violation)


def surely_succeeds(plan: PredictedPlan, episode: Episode, paths: Paths) -> bool:
    """Whether any walker that arrives at each waypoint meets the strict rule. Nothing is walked."""
    previous = episode.start_pose.point
    for index, step in enumerate(plan.steps):
        target = paths.snap(waypoint(step.bbox, step.rel))
        if not target or _judge_leg(
            index, math.dist(previous, target), geodesic_m(paths, previous, [target])
        ):
            return False
        previous = target
    miss_m = max(episode.plan.goal.bbox.distance(previous), geodesic_m(paths, previous, episode.goal_places))
    return miss_m + _ARRIVAL_M <= SUCCESS_M


def has_arrived(stop: Point, episode: Episode, navigator: Navigator) -> bool:
    """Whether the strict rule accepts a stop, however the agent came there."""
    return not (_judge_miss(stop, episode) or _judge_stop(stop, episode, navigator))


def _past(limit_m: float, length_m: float) -> str:
    """A length that is over its limit, in words that never read as the limit itself."""
    return f"{length_m:.1f} m" if round(length_m, 1) > limit_m else f"just over {limit_m:g} m"


def _judge_miss(stop: Point, episode: Episode) -> Violation | None:
    miss_m = episode.plan.goal.bbox.distance(stop)
    return Violation(f"stopped {_past(SUCCESS_M, miss_m)} from the goal") if miss_m > SUCCESS_M else None


def _judge_leg(index: int, straight_m: float, on_foot_m: float) -> Violation | None:
    if on_foot_m == math.inf:
        return Violation(f"leg {index + 1} leaves the storey", index)
    if on_foot_m > STRICT_RATIO * straight_m + STRICT_SLACK_M:
        detour = f"{on_foot_m:.1f} m on foot for {straight_m:.1f} m in a straight line"
        return Violation(f"leg {index + 1} is blocked: {detour}", index)
    if on_foot_m > STRICT_LEG_M:
        return Violation(f"leg {index + 1} is too long: {_past(STRICT_LEG_M, on_foot_m)}", index)
    return None


def _judge_stop(stop: Point, episode: Episode, navigator: Navigator) -> Violation | None:
    snapped = ((place, navigator.snap(place)) for place in episode.goal_places)
    places = [point for place, point in snapped if point and math.dist(place, point) <= _PLACE_SNAP_M]
    if not places:
        return Violation("stopped near the goal, which cannot be reached on foot")
    if geodesic_m(navigator, stop, places) > SUCCESS_M:
        return Violation(f"stopped near the goal, but over {SUCCESS_M:g} m on foot from it")
    return None
