"""What ``navmind train --dry-run`` prints: token counts, and one sample with its loss masks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict
from statistics import median_low

from tabulate import tabulate

from navmind.core.records import Episode
from navmind.formats.dataset import Dataset
from navmind.models.conversation import Conversation
from navmind.training.budget import TokenCounts, blank_pack
from navmind.training.recipe import Recipe
from navmind.training.schedule import group


def preview(
    dataset: Dataset,
    talk: Conversation,
    episodes: Sequence[Episode],
    token_counts: TokenCounts,
    recipe: Recipe,
) -> str:
    return f"{_counts(episodes, token_counts, recipe)}\n\n{_sample(dataset, talk, episodes[0], recipe)}"


def _counts(episodes: Sequence[Episode], token_counts: TokenCounts, recipe: Recipe) -> str:
    sizes = [{**asdict(size), "sample": size.total} for size in token_counts.lengths.values()]
    columns = {name: [size[name] for size in sizes] for name in sizes[0]}
    columns["pack"] = []
    for members in group(episodes, recipe.questions_per_pack):
        lengths = [token_counts.lengths[episode.episode_id] for episode in members]
        columns["pack"].append(lengths[0].tour + lengths[0].map + sum(n.question + n.plan for n in lengths))
    rows = [(name, min(counts), median_low(counts), max(counts)) for name, counts in columns.items()]
    packs, packed, plain = len(columns["pack"]), sum(columns["pack"]), sum(columns["sample"])
    return (
        f"{tabulate(rows, ['tokens', 'least', 'median', 'most'], intfmt=',')}\n\n"
        f"An epoch is {len(episodes):,} episodes of {len(token_counts.frames):,} tours in {packs:,} packs: "
        f"{packed:,} tokens, where plain samples take {plain:,} ({plain / packed:.1f}×).\n"
        f"The run is {recipe.steps:,} steps of {recipe.packs_per_step} packs, which is "
        f"{recipe.steps * recipe.packs_per_step / packs:.2f} epochs."
    )


def _sample(dataset: Dataset, talk: Conversation, episode: Episode, recipe: Recipe) -> str:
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
