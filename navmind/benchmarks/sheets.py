"""The tables of a probe's report, for the page and the terminal alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from navmind.benchmarks.items import NO_ANSWER, RIGHT
from navmind.benchmarks.scoring import NOT_ASKED, Score
from navmind.evaluation.results import figure, span
from navmind.reporting.intervals import Difference
from navmind.reporting.table import Figure, Heading, Table, plain

PAIRED = "with 95% intervals from a paired bootstrap"


class Cell(NamedTuple):
    text: str = "-"
    interval: str = ""


class Sheet(NamedTuple):
    title: str
    note: str
    headings: list[str]
    rows: list[tuple[str, list[Cell]]]
    """Each with the name of whose it is."""

    def plain(self) -> str:
        """Without the intervals, which would outgrow a terminal."""
        headings = [Heading(text, text) for text in ("", *self.headings)]
        return plain(
            Table(self.title, headings, [[name, *(Figure(c.text) for c in row)] for name, row in self.rows])
        )


def rate(score: Score | None) -> Cell:
    return Cell(figure(score.accuracy, ""), span(score.interval, "")) if score else Cell()


def gap(difference: Difference | None) -> Cell:
    return (
        Cell(figure(difference.mean, "", "+"), span(difference.interval, "", "+")) if difference else Cell()
    )


def outcome_sheet(
    heading: str, rows: Sequence[tuple[str, str, Mapping[str, float]]], errors: Sequence[str], note: str
) -> Sheet:
    """``rows`` hold a run's name, what the row covers, and each outcome's share."""
    kinds = [RIGHT, *errors, NO_ANSWER] + [NOT_ASKED] * any(NOT_ASKED in shares for *_, shares in rows)
    cells = [
        (name, [Cell(part), *(Cell(figure(shares.get(kind), "")) for kind in kinds)])
        for name, part, shares in rows
    ]
    return Sheet(
        "Outcomes (% of items)",
        f"A dash is an outcome that never came about. {note}",
        [heading, *kinds],
        cells,
    )
