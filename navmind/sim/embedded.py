"""The embedded simulator: PyPI packages only, no GL, no display."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from navmind.core.embodiment import Agent, Camera
from navmind.core.floor import PlanView
from navmind.core.objects import SceneObject
from navmind.core.records import Pose
from navmind.navigation.navigator import Navigator
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.scenes.layout import SceneFiles
from navmind.scenes.reading import read_scene
from navmind.sim.base import Observation
from navmind.sim.free_space import walkable_floors
from navmind.sim.rasteriser import Rasteriser
from navmind.sim.storeys import furnished


class EmbeddedSimulator:
    def __init__(self, files: SceneFiles, camera: Camera, agent: Agent) -> None:
        self._mesh = read_scene(files)
        self._rasteriser = Rasteriser(self._mesh)
        self._camera = camera
        self._agent = agent

    def objects(self) -> list[SceneObject]:
        return self._mesh.objects

    def storeys(self) -> list[Navigator]:
        floors = furnished(walkable_floors(self._mesh, self._agent), self.objects())
        return [PolygonNavigator(floor, self._agent) for floor in floors]

    def observe(self, pose: Pose) -> Observation:
        return self._rasteriser.first_person(self._camera, pose)

    def top_down(self, view: PlanView, cut_height: float) -> np.ndarray:
        return self._rasteriser.top_down(view, cut_height).rgb

    def save_navmesh(self, path: Path) -> None:
        """The floor's polygon is all that this simulator's navigator needs."""

    def close(self) -> None:
        """Nothing is held but memory."""
