"""The navmesh that habitat-lab uses for a scene, whole. No GL is needed."""

from __future__ import annotations

import math
from collections.abc import Sequence

import habitat_sim
import numpy as np
from magnum import Vector3

from navmind.core.errors import InputError
from navmind.core.geometry import advance
from navmind.formats.objectnav import Position
from navmind.navigation.navmesh import COLLISION_M, Body
from navmind.scenes.layout import SceneFiles


def bake(files: SceneFiles, body: Body) -> habitat_sim.PathFinder:
    """Load a scene as habitat-lab does: its own navmesh serves only if it was baked for this body."""
    wanted = habitat_sim.NavMeshSettings()
    wanted.set_defaults()
    wanted.agent_radius, wanted.agent_height, wanted.agent_max_climb, wanted.cell_height = body
    settings = habitat_sim.SimulatorConfiguration()
    settings.scene_id = str(files.stage.absolute())
    settings.scene_dataset_config_file = str(files.require_config().absolute())
    settings.enable_physics = settings.load_semantic_mesh = False
    settings.navmesh_settings = wanted
    blind = habitat_sim.AgentConfiguration(sensor_specifications=[])
    with habitat_sim.Simulator(habitat_sim.Configuration(settings, [blind])) as simulator:
        pathfinder = simulator.pathfinder
    if not pathfinder.is_loaded:
        raise InputError(f"{files.stage}: Habitat finds no walkable surface")
    return pathfinder


class HabitatNavMesh:
    def __init__(self, pathfinder: habitat_sim.PathFinder) -> None:
        self._pathfinder = pathfinder

    def snap(self, position: Position, origin: Position | None = None) -> Position | None:
        island = self._pathfinder.get_island(Vector3(origin)) if origin else -1
        point = self._pathfinder.snap_point(Vector3(position), island)
        return None if math.isnan(point.x) else (point.x, point.y, point.z)

    def step(self, start: Position, yaw_deg: float, distance_m: float) -> Position | None:
        x, z = advance(start[::2], yaw_deg, distance_m)
        end = self._pathfinder.try_step_no_sliding(Vector3(start), Vector3(x, start[1], z))
        return (end.x, end.y, end.z) if math.dist((end.x, end.z), (x, z)) < COLLISION_M else None

    def distance_m(self, start: Position, goals: Sequence[Position]) -> float:
        query = habitat_sim.MultiGoalShortestPath()
        query.requested_start, query.requested_ends = Vector3(start), np.array(goals, np.float32)
        self._pathfinder.find_path(query)
        return float(query.geodesic_distance)
