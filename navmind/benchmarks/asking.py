"""Asking a model each item. Each answer is appended to a result log as it comes, so a rerun resumes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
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
    settings: dict[str, JsonValue] | None = None
    """The ``model`` that answered, and all else that decides the answers."""


@dataclass(frozen=True)
class Exchange:
    """A conversation of several turns."""

    replies: Sequence[Reply]
    """The model's turns. The last is the answer, or says why there is none."""
    details: dict[str, Any] | None = None
    """Anything else to keep in the answer's line, such as a transcript."""


Job = Callable[[Chat], "Reply | Exchange"]


def ask_all(
    out: Path, jobs: Mapping[str, Job], config: ChatConfig, task: Mapping[str, Any]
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
        return Worker(
            lambda ids: (_response(id, jobs[id](chat), settings) for id in ids), threads, chat.close
        )

    run_missing(results, [[id] for id in jobs], start, "items")
    return results.get(jobs)


def open_answers(out: Path, settings: Mapping[str, Any]) -> ResultLog[Response]:
    return ResultLog(
        out, Response, "id", lambda line: check_same_run(out, "model", line.settings or {}, settings)
    )


def _response(name: str, outcome: Reply | Exchange, settings: dict[str, Any]) -> Response:
    exchange = Exchange([outcome]) if isinstance(outcome, Reply) else outcome
    replies, last = exchange.replies, exchange.replies[-1]
    # A model that fills its context with its own turns has answered badly. One never shown the item has not.
    too_long = last.overflow and len(replies) == 1
    return Response(
        id=name,
        text=last.text,
        error=f"it does not fit the model's context: {last.overflow}" if too_long else last.error,
        cut_off=last.cut_off or None,
        details=exchange.details,
        settings=settings,
        prompt_tokens=add_tokens(*(reply.prompt_tokens for reply in replies)),
        completion_tokens=add_tokens(*(reply.completion_tokens for reply in replies)),
        reasoning_tokens=add_tokens(*(reply.reasoning_tokens for reply in replies)),
    )
