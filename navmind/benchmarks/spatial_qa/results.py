"""A benchmark's metrics.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from pydantic import JsonValue

from navmind.benchmarks.answers import parse_choice, parse_number
from navmind.benchmarks.asking import Response
from navmind.benchmarks.spatial_qa.questions import Benchmark, Question
from navmind.benchmarks.wording import scored_words
from navmind.core.records import Record
from navmind.reporting.table import Table, grid, number
from navmind.world2mind.reasoning.trace import Trace


class Results(Record):
    format_version: int = 1
    settings: dict[str, JsonValue]
    n: int
    partial: bool
    """Only a sample was asked."""
    incomplete: bool
    errors: int
    """Questions that could not be asked. They count as wrong."""
    cut_off: int
    parse_rate: float
    tool_rate: float | None
    """The share of questions for which a tool gave a result."""
    scores: dict[str, float]

    def table(self) -> str:
        settings = self.settings
        about = [f"{settings['benchmark']}: {settings['model']}", f"{self.n} questions"]
        flags = {"blind": settings["blind"], "partial": self.partial, "incomplete": self.incomplete}
        about += [name for name, is_set in flags.items() if is_set]
        about.append(f"with the toolkit ({settings['perception']})" if settings["toolkit"] else "no toolkit")
        rates = {"parse_rate": self.parse_rate, "tool_rate": self.tool_rate}
        rows = [(name, number(value)) for name, value in (self.scores | rates).items() if value is not None]
        return f"{', '.join(about)}\n{grid(Table([], rows))}"


def _parses(question: Question, text: str) -> bool:
    return (parse_choice(text, question.letters) if question.letters else parse_number(text)) is not None


def _used_a_tool(response: Response) -> bool:
    return any(not call.failed for call in Trace.model_validate(response.details).calls)


def tally(
    benchmark: Benchmark,
    asked: Sequence[Question],
    responses: Sequence[Response],
    settings: Mapping[str, Any],
) -> Results:
    texts = {one.id: "" if one.error else scored_words(one.text, one.cut_off) for one in responses}
    errors = sum(response.error is not None for response in responses)
    return Results(
        settings=dict(settings),
        n=len(asked),
        partial=len(asked) < len(benchmark.questions),
        incomplete=errors > 0,
        errors=errors,
        cut_off=sum(bool(response.cut_off) for response in responses),
        parse_rate=round(100 * fmean(_parses(question, texts[question.id]) for question in asked), 4),
        tool_rate=round(100 * fmean(map(_used_a_tool, responses)), 4) if settings["toolkit"] else None,
        scores={name: round(score, 4) for name, score in benchmark.summarise(asked, texts).items()},
    )
