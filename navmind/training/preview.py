"""What ``navmind train --dry-run`` prints: token counts, and one sample with its loss masks."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from statistics import median_low

from navmind.core.records import Episode
from navmind.formats.dataset import Dataset, by_tour
from navmind.models.conversation import Conversation
from navmind.reporting.table import Cell, Row, Table, grid
from navmind.training.budget import Lengths, blank_pack
from navmind.training.recipe import Recipe
from navmind.training.schedule import group


def describe_counts(episodes: Sequence[Episode], lengths: Mapping[str, Lengths], recipe: Recipe) -> str:
    columns = {name: list(counts) for name, counts in zip(Lengths._fields, zip(*lengths.values()))}
    columns["sample"] = [sum(size) for size in lengths.values()]
    columns["pack"] = []
    for members in group(episodes, recipe.questions_per_pack):
        sizes = [lengths[episode.episode_id] for episode in members]
        columns["pack"].append(sizes[0].tour + sizes[0].map + sum(n.question + n.plan for n in sizes))
    rows: list[Row] = [
        [name, *(Cell(f"{pick(counts):,}") for pick in (min, median_low, max))]
        for name, counts in columns.items()
    ]
    packs, packed, plain = len(columns["pack"]), sum(columns["pack"]), sum(columns["sample"])
    return (
        f"{grid(Table(['tokens', 'least', 'median', 'most'], rows))}\n\n"
        f"An epoch is {len(episodes):,} episodes of {len(by_tour(episodes)):,} tours in {packs:,} packs: "
        f"{packed:,} tokens, where plain samples take {plain:,} ({plain / packed:.1f}×).\n"
        f"The run is {recipe.steps:,} steps of {recipe.packs_per_step} packs, which is "
        f"{recipe.steps * recipe.packs_per_step / packs:.2f} epochs."
    )


def describe_sample(dataset: Dataset, talk: Conversation, episode: Episode, recipe: Recipe) -> str:
    pack, _ = blank_pack(talk, dataset.tour(episode.tour_id), [episode])
    pieces = [
        ("tour", pack.tour.ids, 0.0),
        ("map", pack.map, recipe.lambda_map),
        ("question", pack.questions[0], 0.0),
        ("plan", pack.plans[0], recipe.lambda_think),
    ]
    lines = [f"Sample {episode.episode_id}{', before augmentation' if recipe.augment else ''}:"]
    for name, ids, weight in pieces:
        # A picture's placeholder repeats hundreds of times.
        text = re.sub(r"(<[^<>]+>)\1+", lambda run: f"{run[1]}×{len(run[0]) // len(run[1])}", talk.spell(ids))
        lines += [f"──── {name}: {len(ids):,} tokens, {f'LOSS × {weight:g}' if weight else 'no loss'}", text]
    return "\n".join(lines)
