"""The dataset's card.png: the plots of the paper's Figure 2."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from navmind.core.records import DOORWAY, STRATA, Episode
from navmind.generation.statistics import Statistics
from navmind.generation.tours import TourRecord
from navmind.reporting.figures import figure_bytes

_COLOURS = ("#74b3e8", "#2f7fd1", "#123f78")


def draw_card(statistics: Statistics, tours: Sequence[TourRecord], episodes: Sequence[Episode]) -> bytes:
    """As PNG."""
    figure = Figure(figsize=(13, 7), layout="constrained")
    axes = figure.subplot_mosaic([["paths", "videos", "labels"], ["steps", "splits", "labels"]])
    by_stratum = [[episode for episode in episodes if episode.difficulty == name] for name in STRATA]

    lengths = [[episode.geodesic_distance for episode in group] for group in by_stratum]
    metres = np.arange(max(episode.geodesic_distance for episode in episodes) + 1).tolist()
    axes["paths"].hist(lengths, metres, stacked=True, color=_COLOURS, label=list(STRATA))
    axes["paths"].set(title="Path length", xlabel="metres", ylabel="episodes")
    axes["paths"].legend(frameon=False)

    minutes = [tour.duration_s / 60 for tour in tours]
    axes["videos"].hist(
        minutes, np.arange(0, max(minutes) + 0.6, 0.5).tolist(), color=_COLOURS[1], rwidth=0.9
    )
    axes["videos"].set(title="Video length", xlabel="minutes", ylabel="tours")

    steps = [[len(episode.plan.steps) for episode in group] for group in by_stratum]
    bins = (np.arange(max(len(episode.plan.steps) for episode in episodes) + 1) + 0.5).tolist()
    axes["steps"].hist(steps, bins, stacked=True, color=_COLOURS, rwidth=0.9)
    axes["steps"].set(title="Reasoning chain", xlabel="steps", ylabel="episodes")
    axes["steps"].xaxis.set_major_locator(MaxNLocator(integer=True))

    below = np.zeros(len(statistics.episodes))
    for stratum, colour in zip(STRATA, _COLOURS):
        counts = [strata[stratum] for strata in statistics.episodes.values()]
        axes["splits"].bar(list(statistics.episodes), counts, bottom=below, color=colour)
        below += counts
    axes["splits"].set(title="Splits", ylabel="episodes")

    labels = Counter(label for tour in tours for label in tour.landmarks if label != DOORWAY)
    common = labels.most_common(20)[::-1]
    axes["labels"].barh(range(len(common)), [count for _, count in common], color=_COLOURS[1])
    axes["labels"].set_yticks(range(len(common)), [label[:30] for label, _ in common], parse_math=False)
    axes["labels"].set(title="Commonest landmarks", xlabel="landmarks")
    axes["labels"].xaxis.set_major_locator(MaxNLocator(integer=True))

    for name, axis in axes.items():
        axis.spines[["top", "right"]].set_visible(False)
        if name != "labels":
            axis.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure_bytes(figure, dpi=100)
