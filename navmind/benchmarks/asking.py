"""Putting items to a model, with each answer appended to a journal as it comes, so that a rerun resumes."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue, NonNegativeInt

from navmind.core.records import Record
from navmind.models.chat import Chat, ChatConfig, chat_settings, open_chat
from navmind.models.replies import Reply
from navmind.planners.base import add_tokens
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import run_jobs

log = logging.getLogger(__name__)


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
    """Who answered, as ``model``, and all else that decides the answers."""


@dataclass(frozen=True)
class Exchange:
    """A conversation of several turns."""

    replies: Sequence[Reply]
    """In order. The last is the answer, or says why there is none."""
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
    result_log = open_answers(out, settings)

    def ask(chat: Chat, name: str) -> Iterator[Response]:
        yield _response(name, jobs[name](chat), settings)

    if all(map(result_log.is_done, jobs)):
        log.info("Nothing to ask: %s is complete.", out)
    else:
        with result_log.claim():
            # Those that failed before go last, so that one which always fails cannot hold up the others.
            missing = sorted(
                (name for name in jobs if not result_log.is_done(name)), key=result_log.records.__contains__
            )
            if done := len(jobs) - len(missing):
                log.info("Resuming: %s already answers %d items.", out, done)
            with closing(open_chat(config, proven=any(map(result_log.is_done, result_log.records)))) as chat:
                workers = config.concurrency if config.base_url else 1
                run_jobs([ask(chat, name) for name in missing], result_log, len(missing), workers, chat.close)
    result_log.tidy(dict.fromkeys([*jobs, *result_log.records]))
    return result_log.get(jobs)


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
