"""The file that CogRS writes and stage 2 reads."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from navmind.core.errors import InputError
from navmind.core.files import read_versioned
from navmind.core.records import Episode, Record
from navmind.evaluation.selection import split_episodes
from navmind.formats.dataset import Dataset

FORMAT_VERSION = 1

Unit = Literal["token", "decision"]


class Score(Record):
    episode_id: str
    perplexity: float
    decision_tokens: int
    kept: bool


class Subset(Record):
    format_version: int = FORMAT_VERSION
    dataset_id: str
    model: str
    scored_by: str | None = None
    """A hash of the run and the episodes. While it holds, another band needs no new scores."""
    per: Unit = "token"
    """What the perplexities are means over."""
    bounds: tuple[float, float]
    """The band of perplexity that is kept, ends included."""
    episodes: list[Score]


def read_subset(path: Path) -> Subset:
    return read_versioned(path, Subset, FORMAT_VERSION)


def training_episodes(dataset: Dataset, path: Path | None = None) -> list[Episode]:
    """The train split, or the part of it that the subset file at ``path`` keeps; never none."""
    episodes = split_episodes(dataset, "train")
    if path is None:
        return episodes
    subset = read_subset(path)
    if subset.dataset_id != dataset.manifest.dataset_id:
        raise InputError(
            f"{path} was made for dataset {subset.dataset_id}, "
            f"and {dataset.root} is {dataset.manifest.dataset_id}"
        )
    kept = {score.episode_id for score in subset.episodes if score.kept}
    if not kept:
        raise InputError(f"{path} keeps no episode")
    if strangers := kept - {episode.episode_id for episode in episodes}:
        raise InputError(f"{path}: episode {min(strangers)} is not in {dataset.split_path('train')}")
    return [episode for episode in episodes if episode.episode_id in kept]
