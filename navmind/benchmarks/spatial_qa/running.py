"""Asking a model a benchmark's questions: directly, or through World2Mind's loop."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from navmind.benchmarks.asking import Exchange, Response, ask_all
from navmind.benchmarks.spatial_qa.config import BenchmarkConfig
from navmind.benchmarks.spatial_qa.questions import Benchmark, Question, sample
from navmind.benchmarks.spatial_qa.results import Results, tally
from navmind.core.errors import InputError
from navmind.core.files import read_text, write_json
from navmind.core.seeds import digest
from navmind.models.chat import Chat, chat_settings
from navmind.models.replies import Reply
from navmind.recordings.recording import Recording
from navmind.world2mind.reasoning.lazy_scene import LazyScene, Reconstructor, annotated
from navmind.world2mind.reasoning.loop import reason, user_turn
from navmind.world2mind.reasoning.reconstructions import ReconstructionCache
from navmind.world2mind.reasoning.viewing import viewer
from navmind.world2mind.tree.annotated import ANNOTATED, annotated_scene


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
    views_of = viewer(config.loop.frames, config.loop.frame_width)

    def answer(question: Question, chat: Chat) -> Reply | Exchange:
        views = [] if config.loop.blind else views_of(question.recording)
        if not config.toolkit:
            return chat.submit(user_turn(views, question.prompt), config.loop.token_limit).result()
        scene = LazyScene(reconstructors[question.recording])
        reasoning = reason(
            chat, question.prompt, views, scene, config.loop.max_rounds, config.loop.token_limit
        )
        return Exchange(reasoning.replies, reasoning.trace.model_dump(mode="json", exclude_none=True))

    task = _task(benchmark, config, perception)
    jobs = {question.id: partial(answer, question) for question in asked}
    responses = ask_all(config.out / "answers.jsonl", jobs, config.loop, task)
    results = tally(benchmark, asked, responses, chat_settings(config.loop) | task)
    write_json(config.out / "metrics.json", results)
    return results, responses
