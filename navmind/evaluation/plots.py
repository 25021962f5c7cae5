"""The look of every plot, and success against path length: the paper's "horizon collapse" (§4.3)."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from navmind.core.files import write_bytes
from navmind.core.records import STRATA
from navmind.evaluation.statistics import LengthBin
from navmind.reporting.figures import figure_bytes

PLOT_NAME = "success_by_length"

_PANELS = {
    "sr_t": "Goal located (sr_t)",
    "sr_p": "Lenient rule (sr_p)",
    "sr_strict": "Strict rule (sr_strict)",
}
# Okabe and Ito's colours, which stay apart for colour-blind readers; the markers do so in print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP"
_LEGEND_COLUMNS, _NAME_CHARS = 2, 65


def plot_success_by_length(runs: Mapping[str, Sequence[LengthBin]], caption: str, *paths: Path) -> None:
    """The runs share their episodes, and so their bins."""
    figure = new_figure(3.7, len(runs))
    panels = figure.subplots(1, len(_PANELS), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (key, title) in zip(panels, _PANELS.items()):
        lines = [_curve(axes, bins, key, *style) for bins, style in zip(runs.values(), styles())]
        _frame(axes, title, next(iter(runs.values())))
    panels[0].set_ylabel("Success (%)")
    finish_figure(figure, dict(zip(runs, lines)), caption, *paths)


def styles() -> Iterator[tuple[str, str]]:
    """A colour and a marker for each series."""
    return zip(cycle(_COLOURS), cycle(_MARKERS))


def new_figure(height_in: float, series: int) -> Figure:
    """With room below that height for the legend."""
    legend_rows = -(-series // _LEGEND_COLUMNS)
    return Figure(figsize=(11, height_in + 0.22 * legend_rows), layout="constrained")


def finish_figure(figure: Figure, series: Mapping[str, Artist], caption: str, *paths: Path) -> None:
    """Add the legend and the caption, and save. Each path's suffix gives its format."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    # The names go in afterwards: Matplotlib hides one that starts with "_", and typesets one with "$".
    legend = figure.legend(
        series.values(),
        ["name"] * len(series),
        loc="outside lower center",
        ncols=_LEGEND_COLUMNS,
        frameon=False,
    )
    for text, name in zip(legend.get_texts(), series):
        text.set(text=name[:_NAME_CHARS] + "…" * (len(name) > _NAME_CHARS), parse_math=False)
    figure.suptitle(textwrap.fill(caption, 150), fontsize=9, parse_math=False)
    for path in paths:
        undated = {"CreationDate": None} if path.suffix == ".pdf" else None
        write_bytes(path, figure_bytes(figure, path.suffix[1:], dpi=130, metadata=undated))


def _curve(axes: Axes, bins: Sequence[LengthBin], key: str, colour: str, marker: str) -> Line2D:
    for one in bins:
        if ends := one.intervals[key]:
            axes.vlines(one.mean_length_m, *ends, color=colour, alpha=0.4, linewidth=2)
    lengths, rates = [one.mean_length_m for one in bins], [one.rates[key] for one in bins]
    return axes.plot(lengths, rates, color=colour, marker=marker, markersize=4)[0]


def _frame(axes: Axes, title: str, bins: Sequence[LengthBin]) -> None:
    right_m = bins[-1].mean_length_m + 1.5
    axes.set(
        title=title, xlabel="Shortest path (m)", xlim=(0, right_m), ylim=(-14, 104), yticks=range(0, 101, 20)
    )
    for bound_m in STRATA.values():
        if bound_m < right_m:
            axes.axvline(bound_m, color="grey", linestyle=":", linewidth=0.8)
    axes.text(0.2, -9, "n:", color="grey", fontsize=7, va="center")
    for one in bins:
        axes.text(one.mean_length_m, -9, str(one.n), color="grey", fontsize=7, ha="center", va="center")
