"""Episodes as habitat-lab's PointNav-v1 dataset. Writing it needs no Habitat."""

from __future__ import annotations

import gzip
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from navmind.core.files import write_bytes
from navmind.core.records import Episode
from navmind.formats.dataset import Dataset
from navmind.formats.objectnav import rotation_of
from navmind.navigation.navmesh import LIFT_M
from navmind.scenes.layout import SceneFiles, locate_scenes

_GOAL_RADIUS_M = 0.2  # habitat-lab's default distance for success


def write_pointnav(dataset: Dataset, episodes: Sequence[Episode], scans: Sequence[Path], path: Path) -> None:
    scenes = locate_scenes(dataset, {episode.scene_id for episode in episodes}, scans)
    rows = [_pointnav_episode(episode, scenes[episode.scene_id]) for episode in episodes]
    write_bytes(path, gzip.compress(json.dumps({"episodes": rows}).encode(), mtime=0))


def _pointnav_episode(episode: Episode, scene: SceneFiles) -> dict[str, Any]:
    start = episode.start_pose
    start_y, goal_y = episode.shortest_path[0][1], episode.shortest_path[-1][1]
    if all(y == start.y for _, y, _ in episode.shortest_path):  # the path lies on no navmesh
        start_y = goal_y = round(start.y + LIFT_M, 3)
    # habitat-lab measures to the nearest of the goals, but its point-goal sensor reads only the first.
    path_end = episode.shortest_path[-1][::2]
    places = sorted(episode.goal_places, key=lambda place: math.dist(place, path_end))
    return {
        "episode_id": episode.episode_id,
        # Absolute, since habitat-lab looks for the config under the working directory.
        "scene_id": str(scene.stage),
        "scene_dataset_config": str(scene.require_config()),
        "start_position": [start.x, start_y, start.z],
        "start_rotation": rotation_of(start.yaw),
        "goals": [{"position": [x, goal_y, z], "radius": _GOAL_RADIUS_M} for x, z in places],
        "info": episode.model_dump(include={"geodesic_distance", "difficulty", "query", "tour_id"}),
    }
