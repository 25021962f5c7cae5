"""Habitat's navmesh, confined to one storey. No GL is needed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import habitat_sim
import numpy as np
from magnum import Vector3

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.floor import MAX_SNAP_M, Floor
from navmind.core.geometry import Point, advance
from navmind.navigation.navigator import Walk
from navmind.sim.habitat_follower import follow
from navmind.sim.storeys import STOREY_BAND_M


def agent_state(x: float, y: float, z: float, yaw_deg: float) -> habitat_sim.AgentState:
    """A pose as Habitat's state. Its agent looks along -Z, so its rotation is our yaw less 180°."""
    half = math.radians(yaw_deg - 180) / 2
    return habitat_sim.AgentState(
        position=np.array([x, y, z], np.float32), rotation=np.array([0, math.sin(half), 0, math.cos(half)])
    )


def load_navmesh(path: Path) -> habitat_sim.PathFinder:
    pathfinder = habitat_sim.PathFinder()
    # A path finder with no navmesh would crash the process at its first query.
    if not pathfinder.load_nav_mesh(str(path)):
        raise InputError(f"{path}: Habitat cannot read this navmesh")
    return pathfinder


class HabitatNavigator:
    def __init__(self, pathfinder: habitat_sim.PathFinder, floor: Floor, agent: Agent) -> None:
        self.floor = floor
        self._pathfinder = pathfinder
        self._agent = agent
        inside = (floor.polygon.buffer(-0.2) or floor.polygon).representative_point()
        self._island = pathfinder.get_island(np.array([inside.x, floor.height, inside.y], np.float32))
        self._lift = lru_cache(maxsize=8192)(self._on_navmesh)

    def snap(self, point: Point) -> Point | None:
        # By way of the storey's outline, since the island also holds stairs and other storeys.
        lifted = self._lift(self.floor.nearest(point))
        x, y, z = lifted.x, lifted.y, lifted.z
        # Both tests fail for the NaN that marks a failed snap.
        near = math.dist(point, (x, z)) <= MAX_SNAP_M and abs(y - self.floor.height) <= STOREY_BAND_M
        return (x, z) if near else None

    def elevation(self, point: Point) -> float:
        return float(self._lift(point).y)

    def shortest_path(
        self, start: Point, goals: Sequence[Point], within_m: float = math.inf
    ) -> list[Point] | None:
        found = []
        for goal in goals:
            query = habitat_sim.ShortestPath()
            query.requested_start, query.requested_end = self._lift(start), self._lift(goal)
            if self._pathfinder.find_path(query) and query.geodesic_distance <= within_m:
                points = [(point[0], point[1], point[2]) for point in query.points]
                if all(abs(y - self.floor.height) <= STOREY_BAND_M for _, y, _ in points):
                    found.append((query.geodesic_distance, [(x, z) for x, _, z in points]))
        return min(found)[1] if found else None

    def step(self, start: Point, yaw_deg: float, distance_m: float) -> Point:
        here, (x, z) = self._lift(start), advance(start, yaw_deg, distance_m)
        end = self._pathfinder.try_step(here, Vector3(x, here.y, z))
        # Stairs are on the island too, and the agent keeps to its storey.
        return (end.x, end.z) if abs(end.y - self.floor.height) <= STOREY_BAND_M else start

    def walk(self, start: Point, yaw_deg: float, goal: Point) -> Walk:
        return follow(self._pathfinder, self._agent, self._lift(start), yaw_deg, self._lift(goal))

    def _on_navmesh(self, point: Point) -> Vector3:
        """Snap a point to this storey's island. Otherwise one beside a bed would snap onto the bed."""
        return self._pathfinder.snap_point(Vector3(point[0], self.floor.height, point[1]), self._island)
