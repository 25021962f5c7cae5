"""Episodes as habitat-lab's ObjectNav-v1 dataset: from each start, to any object of its goal's kind."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from navmind.core.errors import InputError
from navmind.core.floor import Floor
from navmind.core.labels import noun_phrase
from navmind.core.records import SPLITS, Episode, SceneObject
from navmind.formats.dataset import Dataset, SimulatorName, Tour, storey_id
from navmind.formats.objectnav import (
    LabEpisode,
    LabFile,
    LabGoal,
    ViewPoint,
    goals_key,
    rotation_of,
    write_lab_file,
)
from navmind.generation.export.config import ExportConfig
from navmind.generation.export.view_points import BODY, CAMERA, ViewPoints, start_near
from navmind.mapping.cleaning import is_plausible, tidy
from navmind.navigation.navmesh import LIFT_M, NavMesh
from navmind.runtime.progress import progress
from navmind.scenes.layout import SceneFiles, locate_scenes
from navmind.sim.backends import default_simulator, open_simulator
from navmind.sim.lab_navmeshes import navmesh_opener

log = logging.getLogger(__name__)

HM3D_CATEGORIES = ("chair", "bed", "plant", "toilet", "tv_monitor", "sofa")
"""In the order of their ids in Meta's episodes, which a trained policy expects."""
_NEAREST_M = 1.0  # as in Meta's episodes


def write_objectnav(dataset: Dataset, episodes: Sequence[Episode], config: ExportConfig, path: Path) -> None:
    simulator = config.simulator or default_simulator()
    left_out: Counter[str] = Counter()
    by_scene: dict[str, list[tuple[Episode, str]]] = {}
    for episode in episodes:
        label = episode.plan.goal.label
        if kinds := [kind for kind in config.categories or [label] if _is_a(label, kind)]:
            by_scene.setdefault(episode.scene_id, []).append((episode, _category(max(kinds, key=len))))
        else:
            left_out["have goals of other kinds"] += 1
    scenes = locate_scenes(dataset, set(by_scene), config.scenes)
    _check_names([scenes[id] for id in by_scene])
    navmesh_under = navmesh_opener(simulator, dataset, BODY, set(by_scene), config.scenes)

    rows: list[LabEpisode] = []
    goals, tours = {}, dataset.first_tours()
    for scene_id, group in progress(by_scene.items(), "Finding view points", "scene"):
        files, navmeshes = scenes[scene_id], {tour: navmesh_under(tour) for tour in tours[scene_id]}
        found = _goals(dataset, files, navmeshes, {category for _, category in group}, simulator)
        for episode, category in group:
            tour = dataset.tour(storey_id(episode.tour_id))
            row = _episode(episode, category, found[category], files, navmeshes[tour], tour.floor())
            if isinstance(row, str):
                left_out[row] += 1
            else:
                rows.append(row.model_copy(update={"episode_id": str(len(rows))}))
                goals[goals_key(row.scene_id, category)] = found[category]

    reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.most_common())
    if not rows:
        raise InputError(f"no episode of {config.split} suits ObjectNav: {reasons}")
    if left_out:
        log.warning("Left out %d of %d episodes: %s.", len(episodes) - len(rows), len(episodes), reasons)
    ids = _category_ids(dataset, config.categories)
    file = LabFile(
        episodes=rows,
        goals_by_category=goals,
        category_to_task_category_id=ids,
        category_to_scene_annotation_category_id=ids,
    )
    write_lab_file(path, file)


def _category(label: str) -> str:
    name = noun_phrase(label)
    return next((known for known in HM3D_CATEGORIES if noun_phrase(known) == name), name.replace(" ", "_"))


def _category_ids(dataset: Dataset, chosen: Sequence[str]) -> dict[str, int]:
    """The same ids for every split, beginning with Meta's."""
    labels = chosen or {one.plan.goal.label for split in SPLITS for one in dataset.episodes(split)}
    names = dict.fromkeys([*HM3D_CATEGORIES, *sorted(map(_category, labels))])
    return {name: id for id, name in enumerate(names)}


def _is_a(label: str, kind: str) -> bool:
    """An armchair is a chair, but a plain chair is no office chair."""
    return noun_phrase(label).endswith(noun_phrase(kind))


def _check_names(scenes: Sequence[SceneFiles]) -> None:
    named: dict[str, SceneFiles] = {}
    for scene in scenes:
        if (other := named.setdefault(scene.stage.name, scene)) is not scene:
            raise InputError(
                f"{other.stage} and {scene.stage} have one name, by which habitat-lab looks up their goals. "
                "Rename one scene's files."
            )


def _goals(
    dataset: Dataset,
    files: SceneFiles,
    navmeshes: Mapping[Tour, NavMesh],
    categories: set[str],
    simulator: SimulatorName,
) -> dict[str, list[LabGoal]]:
    """Each category's instances that can be seen from a toured floor, whether or not the tour saw them."""
    # The embedded simulator cannot know how high Habitat's navmesh floats, and success allows only 0.1 m.
    # One of two heights is near enough.
    lifts_m = (-LIFT_M / 2, LIFT_M / 2) if simulator == "embedded" else (0.0,)
    with closing(open_simulator(simulator, files, CAMERA, dataset.manifest.agent)) as scene:
        floors = [ViewPoints(scene, navmesh, tour.floor(), lifts_m) for tour, navmesh in navmeshes.items()]
        things = [
            (thing, views)
            for thing in filter(is_plausible, map(tidy, scene.objects()))
            if any(_is_a(thing.label, category) for category in categories)
            and (views := [view for floor in floors for view in floor.of(thing)])
        ]
    return {
        category: [_goal(thing, category, views) for thing, views in things if _is_a(thing.label, category)]
        for category in categories
    }


def _goal(thing: SceneObject, category: str, views: list[ViewPoint]) -> LabGoal:
    x, z = thing.box.centre
    return LabGoal(
        position=(round(x, 3), round((thing.ymin + thing.ymax) / 2, 3), round(z, 3)),
        object_id=thing.id,
        object_name=f"{thing.label}_{thing.id}",
        object_category=category,
        view_points=views,
    )


def _episode(
    episode: Episode, category: str, goals: list[LabGoal], files: SceneFiles, navmesh: NavMesh, floor: Floor
) -> LabEpisode | str:
    """The episode for habitat-lab, or why it does not suit."""
    start = start_near(navmesh, floor, episode.start_pose.point)
    if start is None:
        return "start where habitat-lab's agent does not fit"
    view_points = [view.agent_state.position for goal in goals for view in goal.view_points]
    shortest_m = navmesh.distance_m(start, view_points) if view_points else math.inf
    if shortest_m == math.inf:
        return "have no view point that habitat-lab's agent can reach"
    if shortest_m < _NEAREST_M:
        return f"start within {_NEAREST_M:g} m of a view point"
    return LabEpisode(
        episode_id=episode.episode_id,
        # Absolute, since habitat-lab looks for the config under the working directory.
        scene_id=str(files.stage),
        scene_dataset_config=str(files.require_config()),
        start_position=start,
        start_rotation=rotation_of(episode.start_pose.yaw),
        object_category=category,
        goals=[],
        info={
            "geodesic_distance": round(shortest_m, 4),
            **episode.model_dump(include={"episode_id", "tour_id"}),
        },
    )
