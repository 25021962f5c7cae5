"""The episodes that a run covers, and the predictions that answer them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from pathlib import Path

from navmind.core.errors import InputError
from navmind.core.records import SPLITS, Episode, Split
from navmind.core.seeds import digest
from navmind.formats.dataset import Dataset
from navmind.formats.predictions import Prediction


def split_episodes(dataset: Dataset, split: Split) -> list[Episode]:
    episodes = dataset.episodes(split)
    if not episodes:
        filled = ", ".join(name for name in SPLITS if dataset.episodes(name)) or "none"
        raise InputError(f"{dataset.split_path(split)} has no episodes. Splits that have some: {filled}.")
    return episodes


def sample(episodes: Sequence[Episode], limit: int | None, tours: int | None = None) -> list[Episode]:
    """``limit`` episodes of so many tours, with the strata in proportion. A larger limit only adds to it."""
    kept = set(sorted({episode.tour_id for episode in episodes}, key=digest)[:tours])
    episodes = [episode for episode in episodes if episode.tour_id in kept]
    sizes = Counter(episode.difficulty for episode in episodes)
    dealt: Counter[str] = Counter()
    rank = {}
    for episode in sorted(episodes, key=lambda episode: digest(episode.episode_id)):
        dealt[episode.difficulty] += 1
        rank[episode.episode_id] = (dealt[episode.difficulty] - 0.5) / sizes[episode.difficulty]
    chosen = set(sorted(rank, key=rank.__getitem__)[:limit])
    return [episode for episode in episodes if episode.episode_id in chosen]


def check_episode(prediction: Prediction, known: Container[str], path: Path) -> None:
    if prediction.episode_id in known:
        return
    origin = prediction.provenance
    if origin and origin.dataset_id and origin.split:
        hint = f"Is it for another split or dataset? It names {origin.split} of dataset {origin.dataset_id}."
    else:
        hint = "Were these predictions made for another split or dataset?"
    raise InputError(f"{path}: episode {prediction.episode_id!r} is not in this split. {hint}")
