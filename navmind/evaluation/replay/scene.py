"""Finding an episode's scene again, which scoring never needs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from navmind.core.errors import InputError
from navmind.core.records import Episode
from navmind.formats.dataset import Dataset
from navmind.mapping.cleaning import tidy
from navmind.scenes.layout import SceneFiles, find_scenes
from navmind.sim.base import Simulator

# The simulators' boxes for one object differ by centimetres.
_SAME_PLACE_M = 0.25


def find_scene(dataset: Dataset, scene_id: str, searched: Sequence[Path]) -> SceneFiles:
    """Find a scene's files: in ``searched`` if any is given, or else among the dataset's own houses."""
    house = dataset.houses / scene_id
    if not searched and not any(house.glob("*.glb")):
        raise InputError(
            f"the files of the scene {scene_id} are not in {house}, and a replay has to render it. "
            "A dataset holds no copy of a scan: pass --scenes with the folder that it was generated from. "
            "If a built house was deleted, generate the dataset again in another folder, with the same "
            "settings, and pass that folder's scenes/."
        )
    scenes = find_scenes(searched or [house])
    for scene in scenes:
        if scene.id == scene_id:
            return scene
    raise InputError(
        f"{', '.join(map(str, searched))}: {scene_id} is not among the {len(scenes)} annotated scene(s) there"
    )


def check_scene(simulator: Simulator, files: SceneFiles, episode: Episode) -> None:
    """Check that the scene holds the episode's objects, since every seed has its own house-0000."""
    boxes = {one.id: tidy(one).box for one in simulator.objects()}
    plan = episode.plan
    for id, endpoint in ((episode.start_object, plan.start), (episode.goal_object, plan.goal)):
        if id not in boxes or boxes[id].distance(endpoint.bbox.centre) > _SAME_PLACE_M:
            raise InputError(
                f"{files.stage} is not the scene that the dataset was made from: "
                f"the episode's {endpoint.label} (object {id}) is not in its place"
            )
