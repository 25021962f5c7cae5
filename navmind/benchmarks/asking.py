"""Asking a model each item. Each answer is appended to a result log as it comes, so a rerun resumes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue, NonNegativeInt

from navmind.core.records import Record
from navmind.models.chat import Chat, ChatConfig, chat_settings, open_chat
from navmind.models.replies import Reply, add_tokens
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import Worker, run_missing


class Response(Record):
    """A line of an answers file. ``id`` and ``text`` are all that anyone else's model has to write."""

    id: str
    text: str = ""
    error: str | None = None
    """Why the item could not be asked. A rerun tries it again."""
    cut_off: bool | None = None
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    """Over all turns, with reasoning counted once."""
    reasoning_tokens: NonNegativeInt | None = None
    details: dict[str, JsonValue] | None = None
    """Anything else to keep, such as a transcript."""
    settings: dict[str, JsonValue] | None = None
    """The ``model`` that answered, and all else that decides the answers."""


def ask_all(
    out: Path, jobs: Mapping[str, Callable[[Chat], Response]], config: ChatConfig, task: Mapping[str, Any]
) -> list[Response]:
    """The response for each id of ``jobs``. Only the jobs that ``out`` lacks are run.

    ``task`` holds whatever else decides the answers, such as the items' hash and the token limit. A file that
    was written with another model or task is refused. With an endpoint, jobs run on several threads.
    """
    settings = chat_settings(config) | dict(task)
    results = open_answers(out, settings)

    def start() -> Worker[Response]:
        chat = open_chat(config, proven=results.has_answers)
        threads = config.concurrency if config.base_url else 1
        stamp = {"settings": settings}
        return Worker(
            lambda ids: (jobs[id](chat).model_copy(update=stamp) for id in ids), threads, chat.close
        )

    run_missing(results, [[id] for id in jobs], start, "items")
    return results.get(jobs)


def open_answers(out: Path, settings: Mapping[str, Any]) -> ResultLog[Response]:
    return ResultLog(
        out, Response, "id", lambda line: check_same_run(out, "model", line.settings or {}, settings)
    )


def to_response(id: str, replies: Sequence[Reply], details: dict[str, Any] | None = None) -> Response:
    """The line for a model's turns. The last is the answer, or says why there is none."""
    last = replies[-1]
    # A model that fills its context with its own turns has answered badly. One never shown the item has not.
    too_long = last.overflow and len(replies) == 1
    return Response(
        id=id,
        text=last.text,
        error=f"it does not fit the model's context: {last.overflow}" if too_long else last.error,
        cut_off=last.cut_off or None,
        details=details,
        prompt_tokens=add_tokens(*(reply.prompt_tokens for reply in replies)),
        completion_tokens=add_tokens(*(reply.completion_tokens for reply in replies)),
        reasoning_tokens=add_tokens(*(reply.reasoning_tokens for reply in replies)),
    )
