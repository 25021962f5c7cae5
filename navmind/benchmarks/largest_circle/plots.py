"""The puzzle's results against n, with a panel for each placement or pair and a curve for each run."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from navmind.benchmarks.largest_circle.analysis import ALL_SIZES, Scaling
from navmind.benchmarks.metrics import ProbeMetrics
from navmind.benchmarks.tables import PAIRED
from navmind.reporting.intervals import Difference
from navmind.reporting.plots import CurvePoint, draw_curve, finish_figure, new_figure, styles

_PANELS_IN_A_ROW = 5


class _Curve(NamedTuple):
    points: list[CurvePoint]
    fit: Scaling | None = None


_Panels = Mapping[str, Mapping[str, _Curve]]
"""By run, then by panel."""


def plots(metrics: ProbeMetrics, out: Path) -> dict[str, Path]:
    accuracy = {
        name: {
            placement: _Curve([(int(n), score.accuracy, score.interval) for n, score in scores.items()])
            for placement, scores in run.scores.items()
        }
        for name, run in metrics.everyone.items()
    }
    gaps = {
        name: {pair: _gap_curve(gaps) for pair, gaps in run.corner_gaps.items()}
        for name, run in metrics.runs.items()
    }
    successes, attempts = _tokens(metrics, "successes"), _tokens(metrics, "all")
    largest = max(int(n) for run in metrics.runs.values() for scores in run.scores.values() for n in scores)
    fitted = "Means after 1% trimming. A dashed line is the weighted linear fit."
    wanted = {
        "Accuracy against n": ("accuracy", accuracy, "Accuracy (%)", "With 95% Wilson intervals."),
        "Gaps between corners against n": ("corner_gaps", gaps, "Gap (points)", f"Accuracy, {PAIRED}."),
        "Generated tokens, on successes": ("tokens_successes", successes, "Tokens", fitted),
        "Generated tokens, on all attempts": ("tokens_all", attempts, "Tokens", fitted),
    }
    drawn = {}
    for title, (name, panels, label, caption) in wanted.items():
        path = out / f"{name}.png"
        if any(curve.points for curves in panels.values() for curve in curves.values()):
            _plot(panels, largest, label, caption, path)
            drawn[title] = path
        else:
            path.unlink(missing_ok=True)  # an earlier report's
    return drawn


def _gap_curve(gaps: Mapping[str, Difference]) -> _Curve:
    by_size = {int(n): gap for n, gap in gaps.items() if n != ALL_SIZES}
    return _Curve([(n, gap.mean, gap.interval) for n, gap in by_size.items() if gap.mean is not None])


def _tokens(metrics: ProbeMetrics, kind: str) -> _Panels:
    return {
        name: {
            placement: _Curve([(point.n, point.mean_tokens, None) for point in fits[kind].points], fits[kind])
            for placement, fits in run.tokens.items()
        }
        for name, run in metrics.runs.items()
    }


def _plot(runs: _Panels, largest_n: int, label: str, caption: str, path: Path) -> None:
    titles = list(next(iter(runs.values())))
    rows = -(-len(titles) // _PANELS_IN_A_ROW)
    figure = new_figure(0.8 + 2.4 * rows, len(runs))
    grid = figure.subplots(rows, len(titles) // rows, sharex=True, sharey=True, squeeze=False)
    lines = {}
    for axes, title in zip(grid.flat, titles):
        for order, ((name, curves), (colour, marker)) in enumerate(zip(runs.items(), styles())):
            points, fit = curves[title]
            lines[name] = draw_curve(axes, points, colour, marker, "" if fit else "-")
            if fit and fit.slope is not None and fit.intercept is not None:
                fitted = [(n, fit.intercept + fit.slope * n) for n, _, _ in points]
                axes.plot(*zip(*fitted), "--", color=colour, linewidth=1)
            if fit and fit.r2 is not None:
                words = f"R² = {fit.r2:.3f}"
                corner = 0.98, 0.07 + 0.08 * order
                axes.annotate(words, corner, xycoords="axes fraction", color=colour, fontsize=8, ha="right")
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set_title(title, fontsize=10)
        axes.set_xlim(0, 1.05 * largest_n)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    for axes in grid[-1]:
        axes.set_xlabel("Circles (n)")
    for axes in grid[:, 0]:
        axes.set_ylabel(label)
    finish_figure(figure, lines, caption, path)
