"""The plots of a run's log, and of CogRS's scores."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from navmind.reporting.plots import new_figure, plot_bytes
from navmind.training.subset import Subset

Panels = dict[str, dict[str, str]]
"""By title, the label of each key that is drawn: the losses, the validation scores and the speed."""

PANELS: Panels = {
    "mean NLL of a token": {"loss_map": "map", "loss_think": "plan"},
    "validation (%)": {"val_sr_t": "sr_t", "val_sr_strict": "sr_strict", "val_spl_strict": "spl_strict"},
    "episodes a second": {"episodes_per_s": ""},
}
RL_PANELS: Panels = {
    "in training (%)": {"mixed_groups": "groups with a better plan", "sr_strict": "sr_strict of the samples"},
    **dict(list(PANELS.items())[1:]),
}
HEAD_PANELS: Panels = {
    "loss": {"loss_depth": "depth", "loss_categories": "categories"},
    "validation (%)": {"val_abs_rel": "depth error", "val_miou": "mIoU"},
    "views a second": {"views_per_s": ""},
}
_GREY, _BLUE, _AMBER, _GREEN = "#b9c0c8", "#2368b0", "#dba468", "#009e73"
_BINS = 30
_LEAST_NLL = 1e-7  # about the resolution of float32 next to a probability of 1


def draw_curves(lines: Sequence[Mapping[str, float]], keys: Panels) -> bytes:
    """The losses, the validation score and the speed, as PNG."""
    figure = new_figure(3.2)
    losses, validation, speed = panels = figure.subplots(1, len(keys), sharex=True)
    for axes, (title, series) in zip(panels, keys.items()):
        for (key, label), colour in zip(
            series.items(), (_AMBER, _BLUE, _GREEN) if len(series) > 1 else [_BLUE]
        ):
            if points := [(line["step"], line[key]) for line in lines if key in line]:
                marker = "o" if len(points) < 30 else None
                axes.plot(*zip(*points), label=label, color=colour, marker=marker, ms=4)
        axes.set_title(title, loc="left")
        axes.set_xlabel("step")
        if len(series) > 1 and axes.lines:
            axes.legend(frameon=False)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if keys is not RL_PANELS:
        losses.set_yscale("log")
    validation.set_ylim(-3, 103)
    speed.set_ylim(0, 1.1 * speed.dataLim.ymax)
    return plot_bytes(figure, dpi=110)


def draw_histogram(subset: Subset) -> bytes:
    """The perplexities, with the band that CogRS keeps, as PNG."""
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
        color=[_GREY, _BLUE, _AMBER],
        edgecolor="white",
        linewidth=0.5,
        label=[f"{name} ({members.sum():,})" for name, members in parts.items()],
    )
    ticks = np.linspace(edges[0], edges[-1], 7)
    axes.set_xticks(ticks, [_perplexity_text(np.exp(10**tick)) for tick in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel(f"perplexity of a landmark's or relation's {subset.per} (log-log scale)")
    axes.set_ylabel("episodes")
    axes.set_title(f"CogRS keeps perplexity {_perplexity_text(low)} to {_perplexity_text(high)}", loc="left")
    figure.legend(loc="outside lower center", ncols=len(parts), frameon=False)
    return plot_bytes(figure)


def _perplexity_text(perplexity: float) -> str:
    """The perplexity with enough decimals for three figures of its distance from 1."""
    decimals = 2 - int(np.floor(np.log10(max(perplexity - 1, _LEAST_NLL))))
    return f"{perplexity:.{max(decimals, 0)}f}"
