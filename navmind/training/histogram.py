"""The histogram of CogRS's scores, with the band that it keeps."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.ticker import MaxNLocator

from navmind.core.files import write_bytes
from navmind.reporting.plots import new_figure, plot_bytes
from navmind.training.subset import Subset

_BINS = 30
_LEAST_NLL = 1e-7  # about the resolution of float32 next to a probability of 1


def draw_histogram(path: Path, subset: Subset) -> None:
    # A trained model's perplexities crowd just above 1, so the axis is the logarithm of their logarithm.
    perplexity = np.array([score.perplexity for score in subset.episodes])
    place = np.log10(np.maximum(np.log(perplexity), _LEAST_NLL))
    kept = np.array([score.kept for score in subset.episodes])
    low, high = subset.bounds
    easy = ~kept & (perplexity < low)
    parts = {"dropped: mastered": easy, "kept": kept, "dropped: too hard": ~kept & ~easy}

    figure = new_figure(3.8, width_in=7.5)
    axes = figure.subplots()
    _, edges, _ = axes.hist(
        [place[members] for members in parts.values()],
        bins=_BINS,
        stacked=True,
        color=["#b9c0c8", "#2368b0", "#dba468"],
        edgecolor="white",
        linewidth=0.5,
        label=[f"{name} ({members.sum():,})" for name, members in parts.items()],
    )
    ticks = np.linspace(edges[0], edges[-1], 7)
    axes.set_xticks(ticks, [_perplexity_text(np.exp(10**tick)) for tick in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("perplexity of the landmark and relation tokens (log-log scale)")
    axes.set_ylabel("episodes")
    axes.set_title(f"CogRS keeps perplexity {_perplexity_text(low)} to {_perplexity_text(high)}", loc="left")
    figure.legend(loc="outside lower center", ncols=len(parts), frameon=False)
    write_bytes(path, plot_bytes(figure))


def _perplexity_text(perplexity: float) -> str:
    """The perplexity with enough decimals for three figures of its distance from 1."""
    decimals = 2 - int(np.floor(np.log10(max(perplexity - 1, _LEAST_NLL))))
    return f"{perplexity:.{max(decimals, 0)}f}"
