"""Scoring an answers file, and the scores that every probe has. Rates run from 0 to 100."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from navmind.benchmarks.asking import Response
from navmind.benchmarks.folder import ItemSet
from navmind.benchmarks.items import RIGHT, Item
from navmind.core.errors import InputError
from navmind.core.files import read_jsonl
from navmind.core.records import Record
from navmind.formats.parsing.statements import scored_words
from navmind.reporting.intervals import Difference, Interval, mean_gap, wilson
from navmind.runtime.result_log import replaces

NOT_ASKED = "not asked"


class ItemResult(NamedTuple):
    item: Item
    response: Response | None
    outcome: str

    @property
    def points(self) -> int:
        return 100 * (self.outcome == RIGHT)


class Score(Record):
    n: int
    accuracy: float
    interval: Interval
    """Wilson's, at 95%."""
    outcomes: dict[str, float]
    """The share of each outcome that occurred."""
    change: Difference | None
    """This run's accuracy less the first run's."""


def read_answers(path: Path, found: ItemSet) -> tuple[dict[str, Response], dict[str, JsonValue]]:
    """The lines by id, and the settings that they share."""
    lines, known, items_id = read_jsonl(path, Response), {item.id for item in found.items}, found.id
    if not lines:
        raise InputError(f"{path} has no answers")
    settings = lines[0].settings or {}
    if settings.get("items", items_id) != items_id:
        raise InputError(f"{path} answers the items {settings['items']}, and {found.root} holds {items_id}")
    answers: dict[str, Response] = {}
    for line in lines:
        if line.id not in known:
            raise InputError(f"{path}: {found.root} has no item {line.id!r}")
        if not {"text", "error"} & line.model_fields_set:
            raise InputError(f'{path}: the line for {line.id!r} has no "text"')
        if (line.settings or {}) != settings:
            raise InputError(
                f"{path}: {line.id!r} was answered by another model or setting than the first line"
            )
        if replaces(line, answers.get(line.id), f"{path}: {line.id!r} is answered twice"):
            answers[line.id] = line
    return answers, settings


def mark(item: Item, response: Response | None) -> ItemResult:
    if response is None or response.error is not None:
        return ItemResult(item, response, NOT_ASKED)
    return ItemResult(item, response, item.outcome(scored_words(response.text, response.cut_off)))


def by_cell(marks: Iterable[ItemResult]) -> dict[str, dict[str, list[ItemResult]]]:
    cells: dict[str, dict[str, list[ItemResult]]] = {}
    for one in marks:
        outer, inner = one.item.cell
        cells.setdefault(outer, {}).setdefault(inner, []).append(one)
    return cells


def score(marks: Sequence[ItemResult], first_run: Sequence[ItemResult] | None) -> Score:
    """Score the items of one cell, which are independent of each other."""
    counts = Counter(one.outcome for one in marks)
    return Score(
        n=len(marks),
        accuracy=accuracy(marks),
        interval=wilson(counts[RIGHT], len(marks)),
        outcomes={name: round(100 * count / len(marks), 4) for name, count in counts.most_common()},
        change=None if first_run is None else paired_gap(marks, first_run),
    )


def accuracy(marks: Sequence[ItemResult]) -> float:
    return round(sum(one.points for one in marks) / len(marks), 4)


def paired_gap(ours: Iterable[ItemResult], theirs: Iterable[ItemResult]) -> Difference:
    """Our accuracy less theirs, bootstrapped over the problems that both were asked."""
    mine, other = (
        {one.item.problem: one.points for one in marks if one.outcome != NOT_ASKED}
        for marks in (ours, theirs)
    )
    return mean_gap([(name, points - other[name]) for name, points in mine.items() if name in other])
