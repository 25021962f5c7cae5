"""Habitat's navmesh, confined to one storey. No GL is needed."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import habitat_sim
import numpy as np
from magnum import Vector3

from navmind.core.embodiment import Agent
from navmind.core.errors import InputError
from navmind.core.floor import MAX_SNAP_M, Floor
from navmind.core.geometry import Point, advance
from navmind.core.storeys import on_floor
from navmind.navigation.navigator import Walk, continue_along
from navmind.sim.habitat_follower import follow

_OVER_M = 0.01
_PROBES_M = (0.3, -0.3, 0.6, -0.6, 0.9)  # Habitat counts as level what is within an agent's climb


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


def islands(pathfinder: habitat_sim.PathFinder) -> Iterator[np.ndarray]:
    """The (n, 3, 3) triangles of each connected part of a navmesh."""
    for island in range(pathfinder.num_islands):
        vertices = np.array([tuple(vertex) for vertex in pathfinder.build_navmesh_vertices(island)])
        if len(vertices):
            yield vertices[pathfinder.build_navmesh_vertex_indices(island)].reshape(-1, 3, 3)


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
        near = math.dist(point, (x, z)) <= MAX_SNAP_M and on_floor(self.floor, x, y, z)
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
                if all(on_floor(self.floor, *point) for point in points):
                    found.append((query.geodesic_distance, [(x, z) for x, _, z in points]))
        return min(found)[1] if found else None

    def step(self, start: Point, yaw_deg: float, distance_m: float) -> Point:
        here, (x, z) = self._lift(start), advance(start, yaw_deg, distance_m)
        end = self._pathfinder.try_step(here, Vector3(x, here.y, z))
        # Stairs are on the island too, and the agent keeps to its storey.
        return (end.x, end.z) if on_floor(self.floor, end.x, end.y, end.z) else start

    def walk(self, start: Point, yaw_deg: float, goal: Point) -> Walk:
        walk = follow(self._pathfinder, self._agent, self._lift(start), yaw_deg, self._lift(goal))
        path = None if walk.arrived else self.shortest_path(start, [goal])
        return continue_along(walk, path, self._agent) if path else walk

    def _on_navmesh(self, point: Point) -> Vector3:
        """Snap a point to this storey's island. Otherwise one beside a bed would snap onto the bed."""

        def snapped(rise_m: float) -> Vector3:
            probe = Vector3(point[0], self.floor.height + rise_m, point[1])
            return self._pathfinder.snap_point(probe, self._island)

        def is_over(end: Vector3) -> bool:
            return math.dist(point, (end.x, end.z)) <= _OVER_M and on_floor(self.floor, end.x, end.y, end.z)

        nearest = snapped(0)
        if is_over(nearest):
            return nearest
        # Habitat snaps in three dimensions, so a point on a bump or a step slides off it.
        return next(filter(is_over, map(snapped, _PROBES_M)), nearest)
