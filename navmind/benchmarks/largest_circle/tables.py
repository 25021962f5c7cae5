"""The puzzle's results as tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from navmind.benchmarks.largest_circle.analysis import ALL_SIZES, Scaling
from navmind.benchmarks.largest_circle.records import ERRORS
from navmind.benchmarks.metrics import ProbeMetrics, RunMetrics
from navmind.benchmarks.scoring import Score
from navmind.benchmarks.tables import PAIRED, gap, outcome_table, rate
from navmind.reporting.table import Cell, Row, Table, number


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
