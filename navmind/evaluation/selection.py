"""The episodes that a run covers, and the predictions that answer them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from navmind.core.dataset import Dataset
from navmind.core.errors import InputError
from navmind.core.predictions import Prediction
from navmind.core.records import SPLITS, Episode, Split
from navmind.core.seeds import digest


def split_episodes(dataset: Dataset, split: Split) -> list[Episode]:
    episodes = dataset.episodes(split)
    if not episodes:
        filled = ", ".join(name for name in SPLITS if dataset.episodes(name)) or "none"
        raise InputError(f"{dataset.split_path(split)} has no episodes. Splits that have some: {filled}.")
    return episodes


def sample(episodes: Sequence[Episode], limit: int | None) -> list[Episode]:
    """``limit`` episodes with the strata in proportion. A larger sample holds every smaller one."""
    sizes = Counter(episode.difficulty for episode in episodes)
    dealt: Counter[str] = Counter()
    rank = {}
    for episode in sorted(episodes, key=lambda episode: digest(episode.episode_id)):
        dealt[episode.difficulty] += 1
        rank[episode.episode_id] = (dealt[episode.difficulty] - 0.5) / sizes[episode.difficulty]
    chosen = set(sorted(rank, key=rank.__getitem__)[:limit])
    return [episode for episode in episodes if episode.episode_id in chosen]


def index_predictions(
    lines: Sequence[Prediction], episodes: Sequence[Episode], path: Path
) -> dict[str, Prediction]:
    """The lines of ``path`` by episode id. Each must answer one of ``episodes``, and only once."""
    known = {episode.episode_id for episode in episodes}
    predictions: dict[str, Prediction] = {}
    for prediction in lines:
        if prediction.episode_id not in known:
            raise InputError(
                f"{path}: episode {prediction.episode_id!r} is not in this split. "
                "Were these predictions made for another split or dataset?"
            )
        if prediction.episode_id in predictions:
            raise InputError(f"{path}: episode {prediction.episode_id!r} is answered twice")
        predictions[prediction.episode_id] = prediction
    return predictions
