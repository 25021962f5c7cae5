"""Turning waypoints into habitat-lab's actions."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from navmind.core.embodiment import Agent
from navmind.core.floor import MAX_SNAP_M
from navmind.core.geometry import Point, advance
from navmind.formats.objectnav import Position
from navmind.navigation.navmesh import NavMesh
from navmind.vln.observations import FORWARD, LEFT, RIGHT, STOP

MOVES = Agent(step_m=0.25, turn_deg=30)
MAX_ACTIONS = 500
LAST_ARRIVAL_M = 0.1  # habitat-lab's distance for success, so a route that ends on a view point succeeds

_TURNS = sorted(range(-5, 7), key=abs)  # to each heading; positive is left
_TURN_COST_M = 0.01
_GREED = 1.5  # the weight of the way that is left, against the way that is walked
_CELL_M, _MARGIN_M = 0.03, 0.005
_MOST_TRIES = 1000  # twice as many steps as an episode allows


class Trail(NamedTuple):
    """A walk so far."""

    path: tuple[Position, ...]
    """The start, and the position after each action."""
    yaw_deg: float
    actions: tuple[int, ...] = ()


def follow(navmesh: NavMesh, start: Position, yaw_deg: float, waypoints: Sequence[Point]) -> Trail:
    """Walk by each waypoint and stop at the last, if the actions suffice.

    A waypoint moves to the nearest point that the agent can reach, and is passed over if that is 1 m off.
    """
    trail = Trail((start,), yaw_deg)
    for number, (x, z) in enumerate(waypoints, start=1):
        here = trail.path[-1]
        target = navmesh.snap((x, here[1], z), here)
        if target and math.dist(target[::2], (x, z)) <= MAX_SNAP_M and len(trail.actions) < MAX_ACTIONS:
            within_m = LAST_ARRIVAL_M if number == len(waypoints) else MOVES.arrival_m
            trail = _approach(navmesh, trail, target, within_m)
    path, yaw_deg, actions = trail
    return Trail((*path, path[-1])[: MAX_ACTIONS + 1], yaw_deg, (*actions, STOP)[:MAX_ACTIONS])


def _approach(navmesh: NavMesh, trail: Trail, target: Position, within_m: float) -> Trail:
    """Search for whole steps to the target, by weighted A*. Failing that, go as near as was found.

    The navigators' greedy walkers will not do: they slide along walls, which ObjectNav forbids. This one
    touches none, so habitat-lab's agent takes the same path when it is given the same actions.
    """
    left_m, order = navmesh.distance_m(trail.path[-1], [target]), itertools.count()
    frontier = [(0.0, next(order), 0.0, left_m, trail)]
    nearest_m, nearest, seen = left_m, trail, {_cell(trail.path[-1])}
    for _ in range(_MOST_TRIES):
        if not frontier:
            break
        _, _, cost_m, left_m, trail = heapq.heappop(frontier)
        if cost_m and _grazes(navmesh, trail.path[-2], trail.yaw_deg):
            continue
        if left_m < within_m:
            return trail
        if left_m < nearest_m:
            nearest_m, nearest = left_m, trail
        here = trail.path[-1]
        # In Habitat even a turn puts the agent on the navmesh, and that rise counts as walking.
        turned_at = here if trail.actions else navmesh.snap(here) or here
        for turns in _TURNS:
            yaw_deg = (trail.yaw_deg + turns * MOVES.turn_deg) % 360
            end = navmesh.step(turned_at if turns else here, yaw_deg, MOVES.step_m)
            if end is None or _cell(end) in seen:
                continue
            seen.add(_cell(end))
            actions = (*trail.actions, *[LEFT if turns > 0 else RIGHT] * abs(turns), FORWARD)
            onward = Trail((*trail.path, *[turned_at] * abs(turns), end), yaw_deg, actions)
            spent_m = cost_m + MOVES.step_m + _TURN_COST_M * abs(turns)
            if (rest_m := navmesh.distance_m(end, [target])) < math.inf:
                worth_m = spent_m + _GREED * max(rest_m - within_m, 0)
                heapq.heappush(frontier, (worth_m, next(order), spent_m, rest_m, onward))
    return nearest


def _grazes(navmesh: NavMesh, start: Position, yaw_deg: float) -> bool:
    """Whether a step comes so near a wall that rounding in habitat-lab could make it a collision."""
    beside = (advance(start[::2], yaw_deg + side_deg, _MARGIN_M) for side_deg in (90, -90))
    return not all(navmesh.step((x, start[1], z), yaw_deg, MOVES.step_m + _MARGIN_M) for x, z in beside)


def _cell(position: Position) -> tuple[int, int, int]:
    x, y, z = position
    return round(x / _CELL_M), round(y), round(z / _CELL_M)
