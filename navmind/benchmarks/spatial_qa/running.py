"""Asking a model a benchmark's questions, directly or through World2Mind's loop, and its metrics.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import JsonValue

from navmind.benchmarks.answers import parse_choice, parse_number
from navmind.benchmarks.asking import Response, ask_all, to_response
from navmind.benchmarks.spatial_qa.config import BenchmarkConfig
from navmind.benchmarks.spatial_qa.questions import Benchmark, Question, sample
from navmind.core.errors import InputError
from navmind.core.files import read_text, write_json
from navmind.core.records import Record
from navmind.core.seeds import digest
from navmind.formats.parsing.statements import scored_words
from navmind.models.chat import Chat, chat_settings
from navmind.recordings.recording import Recording
from navmind.reporting.table import Table, grid, number
from navmind.world2mind.reasoning.lazy_scene import LazyScene, Reconstructor, annotated
from navmind.world2mind.reasoning.loop import reason, user_turn
from navmind.world2mind.reasoning.reconstructions import ReconstructionCache
from navmind.world2mind.reasoning.trace import Trace
from navmind.world2mind.reasoning.viewing import viewer
from navmind.world2mind.tree.annotated import ANNOTATED, annotated_scene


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


def _tally(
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


def _check_files(questions: Sequence[Question], config: BenchmarkConfig) -> None:
    """Check that every file that is needed exists, before any answer is paid for."""
    needed: dict[Path, None] = {}
    for recording in (question.recording for question in questions):
        if objects := config.objects_file(recording.video):
            needed[objects] = None
        if not config.loop.blind or (config.toolkit and not objects):
            needed |= dict.fromkeys(recording.pictures or [recording.video])
    if missing := [path for path in needed if not path.is_file()]:
        raise InputError(
            f"{missing[0]} is missing ({len(missing)} of {len(needed)} files are). "
            "Is the folder the right one, and is every archive unzipped in it?"
        )


def _task(benchmark: Benchmark, config: BenchmarkConfig, perception: str) -> dict[str, Any]:
    """The settings besides the model that decide the answers. A larger --limit may use the same file."""
    task = {
        "benchmark": benchmark.name,
        "questions": digest(*((question.id, question.prompt) for question in benchmark.questions))[:12],
        "blind": config.loop.blind,
        "toolkit": config.toolkit,
        "frames": config.loop.frames,
        "frame_width": config.loop.frame_width,
        "max_tokens": config.loop.token_limit,
    }
    if config.toolkit:
        task |= {"perception": perception, "max_rounds": config.loop.max_rounds}
        task |= config.perception.model_dump(mode="json", exclude_defaults=True)
        files = sorted(
            {path for one in benchmark.questions if (path := config.objects_file(one.recording.video))}
        )
        if files:
            task["objects"] = digest(*(read_text(path) for path in files if path.is_file()))[:12]
    return task


def _reconstructors(
    questions: Sequence[Question], config: BenchmarkConfig
) -> tuple[dict[Recording, Reconstructor], str]:
    """A function that gives each recording's scene, and a label for where the scenes come from."""
    files = {one.recording: config.objects_file(one.recording.video) for one in questions}
    if scenes := {recording: annotated(annotated_scene(path)) for recording, path in files.items() if path}:
        return scenes, ANNOTATED
    cache = ReconstructionCache(config.perception, config.loop.frames)
    return {recording: partial(cache.of, recording) for recording in files}, cache.label


def run_benchmark(benchmark: Benchmark, config: BenchmarkConfig) -> tuple[Results, Sequence[Response]]:
    asked = sample(benchmark.questions, config.limit)
    _check_files(asked, config)
    reconstructors, perception = _reconstructors(asked, config) if config.toolkit else ({}, "")
    loop = config.loop
    views_of = viewer(loop.frames, loop.frame_width)

    def answer(question: Question, chat: Chat) -> Response:
        views = [] if loop.blind else views_of(question.recording)
        if not config.toolkit:
            reply = chat.submit(user_turn(views, question.prompt), loop.token_limit).result()
            return to_response(question.id, [reply])
        scene = LazyScene(reconstructors[question.recording])
        reasoning = reason(chat, question.prompt, views, scene, loop.max_rounds, loop.token_limit)
        trace = reasoning.trace.model_dump(mode="json", exclude_none=True)
        return to_response(question.id, reasoning.replies, trace)

    task = _task(benchmark, config, perception)
    jobs = {question.id: partial(answer, question) for question in asked}
    responses = ask_all(config.out / "answers.jsonl", jobs, loop, task)
    results = _tally(benchmark, asked, responses, chat_settings(loop) | task)
    write_json(config.out / "metrics.json", results)
    return results, responses
