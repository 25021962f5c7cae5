"""Habitat-Sim, on scenes in the HM3D and MP3D layouts."""

from __future__ import annotations

import itertools
import json
import math
import os
import tempfile
from functools import cached_property
from pathlib import Path

import habitat_sim
import numpy as np

from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import InputError
from navmind.core.files import write_text
from navmind.core.floor import Floor, PlanView
from navmind.core.records import Pose, SceneObject
from navmind.core.storeys import MAX_LIFT_M
from navmind.navigation.navigator import Navigator
from navmind.scenes.layout import SceneFiles
from navmind.sim.base import MAX_DEPTH_M, NOTHING, Observation
from navmind.sim.habitat_navigator import HabitatNavigator, agent_state, islands
from navmind.sim.recast import baked_for, level_surfaces
from navmind.sim.storeys import MIN_AREA_M2, Coverage, coverage_of, furnished

_WALKER, _OVERHEAD = 0, 1  # agent ids
_UNIT_CORNERS = np.array(list(itertools.product((-1, 1), (-1, 1), (-1, 1), (1,))))


def _sensor(name: str, kind: habitat_sim.SensorType, width: int, height: int) -> habitat_sim.CameraSensorSpec:
    spec = habitat_sim.CameraSensorSpec()
    spec.uuid, spec.sensor_type, spec.resolution = name, kind, [height, width]
    return spec


def _walker(camera: Camera, agent: Agent) -> habitat_sim.AgentConfiguration:
    kinds = habitat_sim.SensorType
    # The colour sensor is needed even for boxes alone: without it HM3D's come out as zeros.
    sensors = [
        _sensor(name, kind, camera.width, camera.height)
        for name, kind in (("rgb", kinds.COLOR), ("depth", kinds.DEPTH), ("ids", kinds.SEMANTIC))
    ]
    for sensor in sensors:
        sensor.position, sensor.hfov = [0.0, camera.elevation_m, 0.0], camera.hfov_deg
    return habitat_sim.AgentConfiguration(agent.height_m, agent.radius_m, sensors)


def _unlit_metadata(settings: habitat_sim.SimulatorConfiguration) -> habitat_sim.metadata.MetadataMediator:
    """Metadata with no image-based lighting, which flat-shaded scans do not use.

    Habitat prepares it at every start, which takes a minute on a CPU, unless its maps cannot be found.
    The one way to name them is a file that it looks for under the working directory.
    """
    lighting = {"enable_ibl": False, "ibl_blut_filename": "unused.png", "ibl_envmap_filename": "unused.hdr"}
    working_directory = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        write_text(Path(folder, "data", "default.pbr_config.json"), json.dumps(lighting))
        os.chdir(folder)
        try:
            return habitat_sim.metadata.MetadataMediator(settings)
        finally:
            os.chdir(working_directory)


class HabitatSimulator:
    def __init__(self, files: SceneFiles, camera: Camera, agent: Agent, gpu: int) -> None:
        """``gpu`` is a CUDA device, or -1 to render through Mesa on the CPU."""
        self._files, self._camera, self._agent = files, camera, agent
        settings = habitat_sim.SimulatorConfiguration()
        settings.scene_id = str(files.stage.absolute())
        settings.scene_dataset_config_file = str(files.require_config().absolute())
        settings.gpu_device_id = gpu
        settings.enable_physics = False
        agents = [_walker(camera, agent), habitat_sim.AgentConfiguration()]
        metadata = _unlit_metadata(settings) if gpu < 0 else None
        self._sim = habitat_sim.Simulator(habitat_sim.Configuration(settings, agents, metadata))
        # On a navmesh for another body, the agent would walk with that body and be recorded with its own.
        owner = self._navmesh_owner()
        self._replaced_navmesh = None if owner == agent else owner
        if owner != agent:
            self._bake_navmesh()

    def _navmesh_owner(self) -> Agent | None:
        """The agent for which the scene's own navmesh was baked, if it has one."""
        if not self._sim.pathfinder.is_loaded:
            return None
        with tempfile.TemporaryDirectory() as folder:  # Habitat does not say which file it loaded
            path = Path(folder, "scene.navmesh")
            self.save_navmesh(path)
            return baked_for(path, self._agent)

    def _bake_navmesh(self) -> None:
        settings = habitat_sim.NavMeshSettings()
        settings.set_defaults()
        settings.agent_radius, settings.agent_height = self._agent.radius_m, self._agent.height_m
        settings.agent_max_climb = self._agent.climb_m
        if not self._sim.recompute_navmesh(self._sim.pathfinder, settings):
            raise InputError(f"{self._files.stage}: Habitat finds no walkable surface")

    def objects(self) -> list[SceneObject]:
        objects = []
        for thing in self._sim.semantic_scene.objects:
            if thing is None or thing.category is None or not np.any(np.array(thing.obb.sizes)):
                continue
            # thing.aabb and obb.to_aabb() are stretched to include the world's origin.
            corners = (_UNIT_CORNERS @ np.array(thing.obb.local_to_world).T)[:, :3].round(4)
            low, high = corners.min(axis=0), corners.max(axis=0)
            room = thing.region.id.rpartition("_")[2] if thing.region else "-1"
            objects.append(
                SceneObject(
                    id=thing.semantic_id,
                    label=thing.category.name("raw" if self._files.kind == "mp3d" else ""),
                    **{f"{axis}min": bound for axis, bound in zip("xyz", low)},
                    **{f"{axis}max": bound for axis, bound in zip("xyz", high)},
                    room=None if room == "-1" else room,
                )
            )
        if not objects:
            raise InputError(
                f"{self._files.stage}: Habitat finds no object with a box. Most likely the scene dataset "
                f"config ({self._files.config}) does not name this scene's annotations, "
                "or the semantic mesh's colours are not those in the annotations."
            )
        return objects

    def storeys(self) -> list[Navigator]:
        floors = furnished(self._floors, self.objects())
        return [HabitatNavigator(self._sim.pathfinder, floor, self._agent) for floor in floors]

    def coverage(self) -> Coverage:
        measured = coverage_of(self._floors, self.objects())
        return measured.model_copy(update={"replaced_navmesh": self._replaced_navmesh})

    @cached_property
    def _floors(self) -> list[Floor]:
        floors = []
        for triangles in islands(self._sim.pathfinder):
            for height, surface in level_surfaces(triangles):
                if surface.area >= MIN_AREA_M2:  # the others are not toured, so not worth rendering for
                    height = self._ground_height(triangles.mean(axis=1), height)
                floors.append(Floor.from_polygon(surface, height))
        return floors

    def _ground_height(self, points: np.ndarray, navmesh_height: float) -> float:
        """The height at which the depth camera sees the floor; a navmesh floats up to a cell above it."""
        camera = self._camera
        slopes = (np.arange(camera.height) - (camera.height - 1) / 2)[:, None] / camera.focal_px
        points = points[abs(points[:, 1] - navmesh_height) <= 0.1]
        drops = []
        for index, (x, _, z) in enumerate(points[:: len(points) // 16 + 1]):
            depth = self.observe(Pose(x=x, y=navmesh_height, z=z, yaw=100 * index)).depth
            drop = depth * slopes - camera.elevation_m
            drops.append(drop[(drop > -0.05) & (drop < MAX_LIFT_M)])
        # Rugs and the feet of walls raise the upper part of the sample.
        lift_m = np.quantile(np.concatenate(drops), 0.7) if any(map(len, drops)) else 0.0
        return round(navmesh_height - float(lift_m), 2)

    def observe(self, pose: Pose) -> Observation:
        self._sim.get_agent(_WALKER).set_state(agent_state(pose.x, pose.y, pose.z, pose.yaw))
        images = self._sim.get_sensor_observations(_WALKER)
        depth = np.array(images["depth"], np.float32)
        # In MP3D, 0 is both an object's id and the background's.
        ids = np.where(depth > 0, images["ids"].astype(np.int32), NOTHING)
        return Observation(np.ascontiguousarray(images["rgb"][:, :, :3]), depth, ids)

    def top_down(self, view: PlanView, cut_height: float, depth_m: float = MAX_DEPTH_M) -> np.ndarray:
        overhead = self._sim.get_agent(_OVERHEAD)
        name = f"plan{len(overhead.agent_config.sensor_specifications)}"
        sensor = _sensor(name, habitat_sim.SensorType.COLOR, view.width, view.height)
        sensor.sensor_subtype = habitat_sim.SensorSubType.ORTHOGRAPHIC
        sensor.ortho_scale = view.pixels_per_m / view.width  # the image spans 1 / ortho_scale metres
        sensor.position, sensor.orientation = [0.0, 0.0, 0.0], [-math.pi / 2, 0.0, 0.0]
        sensor.far = sensor.near + depth_m
        self._sim.add_sensor(sensor, _OVERHEAD)
        x, z = view.to_world([view.width / 2, view.height / 2])
        overhead.set_state(agent_state(x, cut_height + sensor.near, z, yaw_deg=180))
        return np.ascontiguousarray(self._sim.get_sensor_observations(_OVERHEAD)[name][:, :, :3])

    def save_navmesh(self, path: Path) -> None:
        if not self._sim.pathfinder.save_nav_mesh(str(path)):
            raise OSError(f"Habitat could not write {path}")

    def close(self) -> None:
        self._sim.close()
