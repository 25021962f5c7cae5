"""Sharing scenes, episodes and start–goal pairs among the four splits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from navmind.core.records import Split
from navmind.core.seeds import stream
from navmind.generation.config import GenerateConfig

Quota = dict[Split, int]
T = TypeVar("T")


def choose_unseen(scene_ids: Sequence[str], share: float, seed: int) -> set[str]:
    count = round(share * len(scene_ids))
    if 0 < share < 1:
        count = min(max(count, 1), len(scene_ids) - 1)
    return {scene_ids[index] for index in stream("unseen", seed).permutation(len(scene_ids))[:count]}


def quota(config: GenerateConfig, unseen: bool, index: int, scenes: int) -> Quota:
    """What one of the seen, or the unseen, ``scenes`` owes: in all if totals are set, else for each tour."""
    if config.has_totals:
        totals = {name: total for name, total in config.totals.items() if (name == "test_unseen") == unseen}
        # Nearly equal whole parts that add up to each total.
        return {
            name: total * (index + 1) // scenes - total * index // scenes for name, total in totals.items()
        }
    episodes = config.episodes_per_tour
    if unseen:
        return {"test_unseen": episodes}
    # Rounding carries over from scene to scene, so that the shares hold with few episodes a tour too.
    val, test = (
        round(share * episodes * (index + 1)) - round(share * episodes * index)
        for share in (config.val_share, config.test_share)
    )
    test = min(test, episodes - val)
    return {"train": episodes - val - test, "val": val, "test_seen": test}


def deal(items: Sequence[T], weights: Mapping[Split, int]) -> dict[T, Split]:
    """Deal items in proportion to the weights, so that every stretch of them is shared alike."""
    held = {split: 0 for split, weight in weights.items() if weight}
    owner = {}
    for item in items if held else ():
        split = min(held, key=lambda split: (held[split] > 0, (held[split] + 0.5) / weights[split]))
        held[split] += 1
        owner[item] = split
    return owner
