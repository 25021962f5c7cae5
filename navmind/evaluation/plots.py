"""The plot of success against path length: the paper's "horizon collapse" (§4.3)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes

from navmind.core.records import STRATA
from navmind.evaluation.statistics import LengthBin
from navmind.reporting.plots import CurvePoint, draw_curve, finish_figure, new_figure, styles

PLOT_NAME = "success_by_length"

_PANELS = {
    "sr_t": "Goal located (sr_t)",
    "sr_p": "Lenient rule (sr_p)",
    "sr_strict": "Strict rule (sr_strict)",
    "spl_strict": "Strict SPL (spl_strict)",
}


def plot_success_by_length(runs: Mapping[str, Sequence[LengthBin]], caption: str, *paths: Path) -> None:
    """Plot a curve for each run. The runs share their episodes, and so their bins."""
    figure = new_figure(3.7, len(runs), width_in=13)
    panels = figure.subplots(1, len(_PANELS), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (key, title) in zip(panels, _PANELS.items()):
        lines = [draw_curve(axes, _points(bins, key), *style) for bins, style in zip(runs.values(), styles())]
        _frame(axes, title, next(iter(runs.values())))
    panels[0].set_ylabel("Score (%)")
    finish_figure(figure, dict(zip(runs, lines)), caption, *paths)


def _points(bins: Sequence[LengthBin], key: str) -> list[CurvePoint]:
    return [(one.mean_length_m, one.rates[key], one.intervals[key]) for one in bins]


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
