"""``navmind replay``: film the walk in the scene, beside the map."""

from __future__ import annotations

import tempfile
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.core.records import Endpoint, Episode, Pose, SceneObject
from navmind.core.things import owner_of
from navmind.evaluation.replay.config import ReplayConfig
from navmind.evaluation.replay.frame import HEIGHT, WIDTH, Composer
from navmind.evaluation.replay.map_panel import PANEL_HEIGHT, PANEL_WIDTH, MapPanel
from navmind.evaluation.replay.motion import Moment, moments
from navmind.evaluation.replay.story import load_story
from navmind.formats.dataset import Dataset
from navmind.mapping.cleaning import tidy
from navmind.recordings.video import write_video
from navmind.runtime.progress import progress
from navmind.scenes.layout import SceneFiles, locate_scenes
from navmind.sim.backends import open_simulator
from navmind.sim.base import Simulator

# The simulators' boxes for one object differ by centimetres.
_SAME_PLACE_M = 0.25
_IF_DELETED = (
    "If a built house was deleted, generate the dataset again in another folder, with the same settings, "
    "and pass that folder's scenes/."
)


def replay(config: ReplayConfig) -> None:
    if config.out.is_dir():
        raise InputError(f"{config.out} is a folder. --out names the video.")
    dataset = Dataset(config.data)
    dataset.require_video("a replay")
    name = config.simulator or dataset.manifest.simulator
    story = load_story(config, dataset, name)
    episode, result = story.episode, story.result
    try:
        files = locate_scenes(dataset, {episode.scene_id}, config.scenes)[episode.scene_id]
    except InputError as error:
        raise InputError(f"{error} {_IF_DELETED}") from None

    tour = dataset.tour(episode.tour_id)
    floor = tour.floor()
    camera = dataset.manifest.camera.model_copy(update={"width": PANEL_WIDTH, "height": PANEL_HEIGHT})
    composer = Composer(story, MapPanel(story, tour, camera.hfov_deg))
    # A last look at a goal that is near shows the goal, or else the wall between.
    look_at = episode.plan.goal.bbox.centre if result.sr_p else None
    film = moments(result.leg_paths, result.walked_path[0], episode.start_pose.yaw, look_at, config.fps)

    config.out.parent.mkdir(parents=True, exist_ok=True)
    simulator = open_simulator(name, files, camera, dataset.manifest.agent)
    with closing(simulator), tempfile.TemporaryDirectory(prefix=".", dir=config.out.parent) as drafts:
        _check_scene(simulator, files, episode)

        # The camera stands still at the start, at each waypoint and for the verdict.
        @lru_cache(maxsize=1)
        def frame(moment: Moment) -> np.ndarray:
            pose = Pose(x=moment.point[0], y=floor.height, z=moment.point[1], yaw=moment.yaw_deg)
            return composer.frame(simulator.observe(pose).rgb, moment)

        draft = Path(drafts, config.out.name)
        write_video(draft, map(frame, progress(film, "Rendering", "frame")), config.fps, WIDTH, HEIGHT)
        draft.replace(config.out)


def _is_in_place(obj: SceneObject, endpoint: Endpoint) -> bool:
    if owner_of(obj.label) == endpoint.label:  # a thing annotated in parts has the id of one of them
        return endpoint.bbox.distance(obj.box.centre) <= _SAME_PLACE_M
    return obj.box.distance(endpoint.bbox.centre) <= _SAME_PLACE_M


def _check_scene(simulator: Simulator, files: SceneFiles, episode: Episode) -> None:
    """Check that the scene holds the episode's objects, since every seed has its own house-0000."""
    objects = {one.id: tidy(one) for one in simulator.objects()}
    plan = episode.plan
    for id, endpoint in ((episode.start_object, plan.start), (episode.goal_object, plan.goal)):
        if id not in objects or not _is_in_place(objects[id], endpoint):
            raise InputError(
                f"{files.stage} is not the scene that the dataset was made from: "
                f"the episode's {endpoint.label} (object {id}) is not in its place"
            )
