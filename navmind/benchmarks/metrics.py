"""A probe's metrics.json, and the cells and the table that every probe shows of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from navmind import __version__
from navmind.benchmarks.config import ProbeName
from navmind.benchmarks.folder import FORMAT_VERSION
from navmind.benchmarks.items import NO_ANSWER, RIGHT
from navmind.benchmarks.largest_circle.analysis import Scaling
from navmind.benchmarks.scoring import NOT_ASKED, ItemResult, Score, accuracy, by_cell, score
from navmind.core.records import Record
from navmind.reporting.intervals import Difference
from navmind.reporting.table import Cell, Row, Table, number

PAIRED = "with 95% intervals from a paired bootstrap"


class RunMetrics(Record):
    settings: dict[str, JsonValue]
    accuracy: float
    not_asked: int
    """Items with no line, or lost to the network. They count as wrong."""
    cut_off: int
    scores: dict[str, dict[str, Score]]
    """By family and direction, or by placement and n."""
    tokens: dict[str, dict[str, Scaling]] = {}
    corner_gaps: dict[str, dict[str, Difference]] = {}


class ProbeMetrics(Record):
    format_version: int = FORMAT_VERSION
    navmind_version: str = __version__
    probe: ProbeName
    settings: dict[str, JsonValue]
    items_id: str
    n: int
    partial: bool
    runs: dict[str, RunMetrics]
    baselines: dict[str, RunMetrics]

    @property
    def everyone(self) -> dict[str, RunMetrics]:
        return self.runs | {f"Baseline: {name}": run for name, run in self.baselines.items()}


def run_metrics(
    marks: Sequence[ItemResult],
    settings: Mapping[str, JsonValue],
    first_run: Sequence[ItemResult] | None = None,
) -> RunMetrics:
    """Score one run. Each cell is compared with the same cell of ``first_run``."""
    first = by_cell(first_run) if first_run else None
    return RunMetrics(
        settings=dict(settings),
        accuracy=accuracy(marks),
        not_asked=sum(one.outcome == NOT_ASKED for one in marks),
        cut_off=sum(bool(one.response and one.response.cut_off) for one in marks),
        scores={
            outer: {
                inner: score(cell, first[outer][inner] if first else None) for inner, cell in cells.items()
            }
            for outer, cells in by_cell(marks).items()
        },
    )


def rate(score: Score) -> Cell:
    return number(score.accuracy, score.interval)


def gap(difference: Difference | None) -> Cell:
    return number(difference.mean, difference.interval, sign="+") if difference else Cell()


def outcome_table(
    heading: str, shares: Sequence[tuple[str, str, Mapping[str, float]]], errors: Sequence[str], note: str
) -> Table:
    """How often each outcome occurred. ``shares`` hold a run's name, what the row covers, and the shares."""
    kinds = [RIGHT, *errors, NO_ANSWER]
    if any(NOT_ASKED in row for *_, row in shares):
        kinds.append(NOT_ASKED)
    rows: list[Row] = [
        [name, Cell(part), *(number(row.get(kind)) for kind in kinds)] for name, part, row in shares
    ]
    note = f"A dash is an outcome that never came about. {note}"
    return Table(["", heading, *kinds], rows, "Outcomes (% of items)", note)
