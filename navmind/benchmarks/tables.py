"""The cells and the table that the probes' reports share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from navmind.benchmarks.items import NO_ANSWER, RIGHT
from navmind.benchmarks.scoring import NOT_ASKED, Score
from navmind.reporting.intervals import Difference
from navmind.reporting.table import Cell, Row, Table, number

PAIRED = "with 95% intervals from a paired bootstrap"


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
