"""Choosing and opening a simulator. Each back end is imported only when it is used."""

from __future__ import annotations

import importlib.util
import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from navmind import __version__
from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import InputError
from navmind.formats.dataset import Dataset, SimulatorName, Tour
from navmind.navigation.navigator import Navigator
from navmind.navigation.polygon_navigator import PolygonNavigator
from navmind.runtime.gpus import gpu_count
from navmind.scenes.layout import SceneFiles, find_scenes
from navmind.sim.base import Simulator
from navmind.sim.recast import baked_for, body

log = logging.getLogger(__name__)


def default_simulator() -> SimulatorName:
    return "habitat" if importlib.util.find_spec("habitat_sim") else "embedded"


def _require_habitat() -> str:
    """Import Habitat, quietly unless the user has set its log level, and give its version."""
    os.environ.setdefault("HABITAT_SIM_LOG", "quiet")
    os.environ.setdefault("MAGNUM_LOG", "quiet")
    try:
        import habitat_sim
    except ImportError as error:
        raise InputError(
            f"Habitat does not import here ({error}). Install its conda package "
            "(see docs/reproducing.md#two-environments), or pass --simulator embedded."
        ) from None
    return str(habitat_sim.__version__)


def simulator_version(name: SimulatorName) -> str:
    return _require_habitat() if name == "habitat" else __version__


def gpu_slots(workers: int, gpus: int) -> list[int]:
    """Each worker's GPU, dealt round. With none it is -1: Habitat's default, 0, would kill the process."""
    return [worker % gpus if gpus else -1 for worker in range(workers)]


def default_gpu() -> int:
    return gpu_slots(1, gpu_count())[0]


def open_simulator(
    name: SimulatorName,
    files: SceneFiles,
    camera: Camera,
    agent: Agent,
    gpu: int | None = None,
    portable: bool = False,
) -> Simulator:
    """Load a scene. ``gpu`` is Habitat's CUDA device, or -1 for the CPU; by default the first, if any.

    ``portable`` makes the embedded simulator's floors and depth the same on every platform.
    """
    if name == "embedded":
        from navmind.sim.embedded import EmbeddedSimulator

        return EmbeddedSimulator(files, camera, agent, portable)
    _require_habitat()
    from navmind.sim.habitat import HabitatSimulator

    return HabitatSimulator(files, camera, agent, default_gpu() if gpu is None else gpu)


def floor_agent(dataset: Dataset, tour: Tour) -> Agent:
    """The agent for whose body a tour's floor was made.

    Earlier releases used a scene's navmesh as it came, so this need not be the manifest's agent.
    """
    agent = dataset.manifest.agent
    return baked_for(tour.navmesh, agent) if tour.navmesh.exists() else agent


def walking_agent(dataset: Dataset, tour_ids: Iterable[str]) -> tuple[Agent, dict[str, Agent]]:
    """The agent that walks most of these tours, and by id the tours that another walks.

    It warns of each that is not the manifest's.
    """
    agents = {id: floor_agent(dataset, dataset.tour(id)) for id in sorted(set(tour_ids))}
    counts, recorded = Counter(agents.values()), dataset.manifest.agent
    for agent, count in counts.items():
        if agent != recorded:
            log.warning(
                "%d of %d tours have a navmesh for %s, and are walked so. The manifest says %s: "
                "generate the dataset again for that.",
                *(count, len(agents), body(agent), body(recorded)),
            )
    usual = max(counts, key=counts.__getitem__, default=recorded)
    return usual, {id: agent for id, agent in agents.items() if agent != usual}


def open_navigator(name: SimulatorName, dataset: Dataset, tour: Tour, scene_id: str) -> Navigator:
    """A navigator for a stored tour, from the tour's own files wherever they suffice."""
    agent = dataset.manifest.agent
    if name == "embedded":
        return PolygonNavigator(tour.floor(), agent)
    _require_habitat()
    from navmind.sim.habitat_navigator import HabitatNavigator, load_navmesh

    if tour.navmesh.exists():
        return HabitatNavigator(load_navmesh(tour.navmesh), tour.floor(), agent)
    house = dataset.houses / scene_id
    if not house.is_dir():
        raise InputError(
            f"{tour.navmesh} is missing, and there is no {house} from which Habitat could bake it"
        )
    (files,) = find_scenes([house])
    simulator = open_simulator(name, files, dataset.manifest.camera, agent)
    with closing(simulator), tempfile.TemporaryDirectory() as folder:
        baked = Path(folder) / tour.navmesh.name
        simulator.save_navmesh(baked)
        return HabitatNavigator(load_navmesh(baked), tour.floor(), agent)
