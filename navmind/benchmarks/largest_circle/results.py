"""The puzzle's results against n: tables, and plots with a panel for each placement or pair."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from navmind.benchmarks.largest_circle.analysis import ALL_SIZES, Scaling
from navmind.benchmarks.largest_circle.records import ERRORS
from navmind.benchmarks.metrics import PAIRED, ProbeMetrics, RunMetrics, gap, outcome_table, rate
from navmind.benchmarks.scoring import Score
from navmind.reporting.intervals import Difference
from navmind.reporting.plots import CurvePoint, draw_curve, finish_figure, new_figure, styles
from navmind.reporting.table import Cell, Row, Table, number

_PANELS_IN_A_ROW = 5


def tables(metrics: ProbeMetrics) -> list[Table]:
    runs, (first, *later) = metrics.runs, metrics.runs
    sizes = list(next(iter(runs[first].scores.values())))
    headings = ["", "placement", *(f"n = {n}" for n in sizes)]

    def by_size(some: Mapping[str, RunMetrics], cell: Callable[[Score], Cell]) -> list[Row]:
        return [
            [name, Cell(placement), *(cell(scores[n]) if n in scores else Cell() for n in sizes)]
            for name, run in some.items()
            for order, (placement, scores) in enumerate(run.scores.items())
            # To most baselines, every placement is the same.
            if name in runs or not order or scores != next(iter(run.scores.values()))
        ]

    note = (
        "With 95% Wilson intervals. random-candidate reads the tags and no sizes, and so does "
        "corner-candidate, which takes the one nearest a corner."
    )
    found = [Table(headings, by_size(metrics.everyone, rate), "Accuracy (%)", note)]
    if later:
        rows = by_size({name: runs[name] for name in later}, lambda score: gap(score.change))
        found.append(Table(headings, rows, f"Change from {first}", f"In points, {PAIRED}."))
    rows = [
        [name, Cell(pair), *(gap(gaps.get(n)) for n in (*sizes, ALL_SIZES))]
        for name, run in runs.items()
        for pair, gaps in run.corner_gaps.items()
    ]
    note = f"In points, {PAIRED} over puzzles. They are not widened for the number of comparisons."
    found.append(Table(["", "corners", *headings[2:], ALL_SIZES], rows, "Gaps between corners", note))
    rows = [
        [name, Cell(placement), *_fit(fits["successes"]), *_fit(fits["all"])]
        for name, run in runs.items()
        for placement, fits in run.tokens.items()
        if fits["all"].points
    ]
    columns = [f"{kind}: {what}" for kind in ("successes", "all") for what in ("answers", "slope", "R²")]
    note = (
        "Reasoning included. The longest and the shortest 1% are trimmed, and a line is fitted to the mean "
        "at each n, weighted by its count. The slope is in tokens a circle, and R² needs three sizes."
    )
    found.append(Table(["", "placement", *columns], rows, "Generated tokens against n", note))
    shares = [
        (name, placement, _pooled(scores.values()))
        for name, run in runs.items()
        for placement, scores in run.scores.items()
    ]
    found.append(outcome_table("placement", shares, ERRORS, "A candidate is a circle with the target tag."))
    return [table for table in found if table.rows]


def _fit(fit: Scaling) -> list[Cell]:
    answers = sum(point.answers for point in fit.points)
    return [Cell(str(answers)), number(fit.slope, digits=3), number(fit.r2, digits=3)]


def _pooled(scores: Collection[Score]) -> dict[str, float]:
    shares: dict[str, float] = defaultdict(float)
    for score in scores:
        for outcome, share in score.outcomes.items():
            shares[outcome] += share * score.n / sum(other.n for other in scores)
    return shares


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
        axes.update_datalim([(0, -1), (0, 1)])  # or values that are all 0 get a scale of 1e-17
        axes.autoscale(axis="y")
        axes.set_title(title, fontsize=10)
        axes.set_xlim(0, 1.05 * largest_n)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    for axes in grid[-1]:
        axes.set_xlabel("Circles (n)")
    for axes in grid[:, 0]:
        axes.set_ylabel(label)
    finish_figure(figure, lines, caption, path)
