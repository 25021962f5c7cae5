"""Which of a dataset's tours covers each ObjectNav episode."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

import shapely

from navmind.core.errors import InputError
from navmind.core.storeys import on_floor
from navmind.formats.dataset import Dataset, Tour
from navmind.formats.objectnav import ObjectNavEpisode, read_objectnav

_OFF_FLOOR_M = 0.25  # enough for two navmeshes to differ, and too little to pass through a wall


@dataclass(frozen=True)
class EpisodesByTour:
    episodes: list[ObjectNavEpisode]
    toured: dict[Tour, list[ObjectNavEpisode]]
    untoured: dict[str, str]
    """Why no tour covers an episode, by its id."""


def cover(dataset: Dataset, path: Path) -> EpisodesByTour:
    """Read the episodes, and give each to the first tour of the floor on which it starts."""
    by_scene, floor_of = dataset.first_tours(), cache(Tour.floor)
    episodes = read_objectnav(path)
    toured: dict[Tour, list[ObjectNavEpisode]] = {}
    untoured = {}
    for episode in episodes:
        stage, start = PurePosixPath(episode.stage), shapely.Point(episode.start[::2])
        # A scene's id is its folder's name in HM3D, and its file's in MP3D.
        tours = by_scene.get(stage.parent.name) or by_scene.get(stage.stem, [])
        level = [tour for tour in tours if on_floor(floor_of(tour), *episode.start)]
        if under := [tour for tour in level if floor_of(tour).polygon.distance(start) <= _OFF_FLOOR_M]:
            toured.setdefault(under[0], []).append(episode)
        else:
            lacking = "this part of the storey" if level else "the storey" if tours else "the scene"
            untoured[episode.episode_id] = f"no tour of {lacking}"
    if not toured:
        raise InputError(
            f"{dataset.root} covers no episode of {path} ({counted(untoured.values())}). The first is in "
            f"{episodes[0].stage}. Film the episodes' scenes with 'navmind generate --scenes'."
        )
    return EpisodesByTour(episodes, dict(sorted(toured.items(), key=lambda pair: pair[0].id)), untoured)


def counted(reasons: Iterable[str] | Mapping[str, int]) -> str:
    return ", ".join(f"{count} with {reason}" for reason, count in Counter(reasons).most_common())
