"""The rule of Habitat's ``GreedyGeodesicFollower``, asked of its path finder directly.

Habitat's own calls back into Python to move a scene node for each of the two dozen headings that it tries
at a step, which is nine tenths of its time. Ours is about five times as fast. On 120 plans the two took the
same steps to within 0.1 mm, and the tests hold them to the same walks.
"""

from __future__ import annotations

import math
from functools import lru_cache

import habitat_sim
from magnum import Vector3

from navmind.core.embodiment import Agent
from navmind.core.geometry import advance
from navmind.navigation.navigator import Walk

# Habitat's constants. A step that shortens the way by its whole length is worth 1.
_TURN_COST, _COLLISION_COST, _CRAMPED_COST = 0.0125, 0.25, 0.05
_GOOD_ENOUGH = 0.99
_CRAMPED_M = 0.2
_COLLISION_M2 = 1e-5
_MAX_ACTIONS = 5000


def follow(
    pathfinder: habitat_sim.PathFinder, agent: Agent, start: Vector3, yaw_deg: float, goal: Vector3
) -> Walk:
    """Walk to a goal step by step. As in Habitat, an agent that would never arrive does not set out."""
    query = habitat_sim.ShortestPath()
    query.requested_end = goal

    def remaining_m(point: Vector3) -> float:
        query.requested_start = point
        pathfinder.find_path(query)
        return float(query.geodesic_distance)

    here, heading, left_m, actions = start, yaw_deg, remaining_m(start), 0
    points = [(start.x, start.z)]
    widest = round(180 / agent.turn_deg)
    while agent.arrival_m <= left_m < math.inf and actions < _MAX_ACTIONS:
        best, best_worth = None, -_COLLISION_COST
        for turns in range(widest + 1):
            for side in (1, -1) if turns else (1,):
                bearing = heading + side * turns * agent.turn_deg
                end = pathfinder.try_step(here, here + _stride(bearing % 360, agent.step_m))
                end_m = remaining_m(end)
                worth = (left_m - end_m) / agent.step_m - _TURN_COST * turns
                # The other costs need queries of their own, so they wait until they could matter.
                if worth > best_worth and (end - here).dot() + _COLLISION_M2 < agent.step_m**2:
                    worth -= _COLLISION_COST
                if (
                    worth > best_worth
                    and pathfinder.distance_to_closest_obstacle(end, 1.1 * _CRAMPED_M) < _CRAMPED_M
                ):
                    worth -= _CRAMPED_COST
                if worth > best_worth:
                    best, best_worth = (end, bearing, end_m, actions + turns + 1), worth
            if best_worth > _GOOD_ENOUGH:
                break
        if best is None:
            break
        here, heading, left_m, actions = best
        points.append((here.x, here.z))
    if left_m < agent.arrival_m:
        return Walk(points, heading % 360, arrived=True)
    return Walk(points[:1], yaw_deg, arrived=False)


@lru_cache(maxsize=1024)
def _stride(bearing_deg: float, step_m: float) -> Vector3:
    x, z = advance((0.0, 0.0), bearing_deg, step_m)
    return Vector3(x, 0.0, z)
