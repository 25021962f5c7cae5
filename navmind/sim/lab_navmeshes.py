"""Opening a scene's navmesh for one of habitat-lab's bodies, in either simulator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from navmind.formats.dataset import Dataset, SimulatorName, Tour
from navmind.navigation.navmesh import Body, NavMesh, PolygonNavMesh
from navmind.scenes.layout import locate_scenes
from navmind.sim.backends import simulator_version

_BAKING_M = 0.02  # Habitat rounds a radius up to whole cells of 5 cm


def navmesh_opener(
    name: SimulatorName, dataset: Dataset, body: Body, scene_ids: set[str], scans: Sequence[Path]
) -> Callable[[Tour], NavMesh]:
    """A function that gives the navmesh under a tour of these scenes. Only Habitat needs their files."""
    if name == "embedded":
        wider_m = max(body.radius_m + _BAKING_M - dataset.manifest.agent.radius_m, 0)
        return lambda tour: PolygonNavMesh(tour.floor(), wider_m)
    simulator_version(name)  # which explains a missing Habitat
    from navmind.sim.habitat_navmesh import HabitatNavMesh, bake

    scenes = locate_scenes(dataset, scene_ids, scans)

    @lru_cache(maxsize=1)
    def of_scene(scene_id: str) -> NavMesh:
        return HabitatNavMesh(bake(scenes[scene_id], body))

    return lambda tour: of_scene(tour.scene_id)
