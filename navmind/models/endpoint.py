"""A chat client for any OpenAI-compatible endpoint, which any number of threads can share."""

from __future__ import annotations

import base64
import io
import logging
import os
import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import anyio
import numpy as np
import openai
from anyio.from_thread import BlockingPortal
from PIL import Image
from pydantic import ValidationError

from navmind.core.errors import InputError, Unavailable
from navmind.core.files import whole_characters
from navmind.models.endpoint_config import DEFAULT_KEY_VARIABLE, EndpointConfig
from navmind.models.replies import Completion, Reply

log = logging.getLogger(__name__)

Message = Mapping[str, Any]

# Failures in a row after which the cause is taken to be the endpoint's, and not one request's.
PATIENCE = 16
_PATIENCE_AT_START = 3

_CONNECT_TIMEOUT_S = 10.0
_LONGEST_BACKOFF_S = 120.0
_JPEG_QUALITY = 90
_MAX_CAUSE_CHARS = 400
_SHORTEST_REAL_KEY = 8
_PASSING_STATUSES = (408, 409, 429)
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
_OVERFLOW = re.compile(r"context.(length|window|size)|prompt is too long|maximum model length", re.IGNORECASE)
# A looping answer has to reach its limit in time, or it would pass for the network's failure.
_LEAST_TIMEOUT_S, _SLOWEST_TOKENS_PER_S = 600.0, 10


def text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def image_part(rgb: np.ndarray) -> dict[str, Any]:
    jpeg = io.BytesIO()
    Image.fromarray(rgb).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return encoded_image_part(jpeg.getvalue(), "image/jpeg")


def encoded_image_part(data: bytes, media_type: str) -> dict[str, Any]:
    url = f"data:{media_type};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


@cache
def _event_loop(process_id: int) -> BlockingPortal:
    """This process's loop for requests, in a daemon thread, so that a client need not be closed."""
    started: Future[BlockingPortal] = Future()

    async def serve() -> None:
        async with BlockingPortal() as portal:
            started.set_result(portal)
            await portal.sleep_until_stopped()

    threading.Thread(target=anyio.run, args=(serve,), daemon=True).start()
    return started.result()


class ChatClient:
    """A client whose requests run on an event loop in another thread, so that `close` can drop them.

    An error that every request would meet, such as a wrong key, is raised as `InputError` by that request and
    all later ones. Any other comes back as `Reply.error`. Retries back off, and obey Retry-After.
    """

    def __init__(
        self, config: EndpointConfig, model: str, proven: bool = False, long_lived: bool = False
    ) -> None:
        """``proven`` says that these settings were answered before, so a refusal is not their fault.

        A ``long_lived`` client never gives up on an endpoint. Each request that fails raises `Unavailable`.
        """
        if not config.base_url:  # the client would fall back on OpenAI's own address
            raise InputError("an endpoint needs --base-url")
        self._config, self._model = config, model
        self._key = _read_key(config.api_key_env)
        address = urlsplit(config.base_url)
        if (
            self._key
            and address.scheme == "http"
            and address.hostname not in ("localhost", "127.0.0.1", "::1")
        ):
            log.warning(
                "The key goes unencrypted to %s. To send none, pass --api-key-env ''.", address.hostname
            )
        self._proven, self._long_lived, self._has_answered = proven, long_lived, False
        self._failures_in_a_row = 0
        self._verdict: str | None = None
        self._lock, self._closed = threading.Lock(), False
        self._connect()

    def _connect(self) -> None:
        self._portal = _event_loop(os.getpid())
        self._client = openai.AsyncOpenAI(
            base_url=self._config.base_url,
            api_key=self._key or "none",  # the client insists on one; a local server ignores it
            max_retries=self._config.retries,
        )
        self._slots = self._portal.call(anyio.Semaphore, self._config.concurrency)
        self._unanswered: set[anyio.CancelScope] = set()

    def submit(self, messages: Sequence[Message], max_tokens: int, **fields: Any) -> Future[Reply]:
        """Queue a request, with any further ``fields`` of the chat completions API."""
        fields = self._config.sampling | fields
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._portal is not _event_loop(os.getpid()):  # a forked process has lost the loop's thread
                self._connect()
            return self._portal.start_task_soon(self._until_closed, messages, max_tokens, fields)

    def close(self) -> None:
        """Cancel what is unanswered. Threads that wait for it get `CancelledError`."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
        if self._portal is _event_loop(os.getpid()):
            self._portal.call(self._hang_up)

    async def _hang_up(self) -> None:
        # From inside the loop: a future that is cancelled from outside never wakes `as_completed`.
        for scope in self._unanswered:
            scope.cancel()
        await self._client.close()

    async def _until_closed(
        self, messages: Sequence[Message], max_tokens: int, fields: dict[str, Any]
    ) -> Reply:
        timeout_s = self._config.timeout_s or max(_LEAST_TIMEOUT_S, max_tokens / _SLOWEST_TOKENS_PER_S)
        # Hosted reasoning models refuse the old name, and older servers ignore the new one.
        limit = {"max_completion_tokens" if self._config.reasoning else "max_tokens": max_tokens}
        with anyio.CancelScope() as scope:
            self._unanswered.add(scope)
            try:
                if not self._closed:
                    reply = await self._ask(messages, fields | limit, timeout_s)
                    # vLLM and SGLang refuse a limit past the context. With none, they use what is left.
                    return await self._ask(messages, fields, timeout_s) if reply.overflow else reply
            finally:
                self._unanswered.remove(scope)
        raise CancelledError

    async def _ask(self, messages: Any, fields: dict[str, Any], timeout_s: float) -> Reply:
        # The client's time-out is for silence, which a server that sends keep-alives never reaches.
        deadline_s = timeout_s + self._config.retries * (timeout_s + _LONGEST_BACKOFF_S)
        timeout = openai.Timeout(timeout_s, connect=min(timeout_s, _CONNECT_TIMEOUT_S))
        async with self._slots:
            if self._verdict:
                raise InputError(self._verdict)
            try:
                with anyio.fail_after(deadline_s):
                    response = await self._client.chat.completions.with_raw_response.create(
                        model=self._model, messages=messages, extra_body=fields, timeout=timeout
                    )
                completion = Completion.model_validate_json(whole_characters(response.text))
            except (openai.APITimeoutError, TimeoutError):
                return self._failed(f"timed out (--timeout-s is {timeout_s:g})")
            except openai.APIStatusError as error:
                return self._refused(error)
            except openai.APIConnectionError as error:
                cause = f"no connection: {error.__cause__ or error}"
                return self._failed(cause, "Check --base-url, and that the server is up.")
            except ValidationError:
                return self._failed(f"not a chat completion: {response.text}", "Check --base-url.")
            if completion.choices[0].finish_reason in ("error", "abort"):
                return self._failed("the server gave up part of the way through")
            self._has_answered, self._failures_in_a_row = not self._long_lived, 0
            return completion.reply()

    def _refused(self, error: openai.APIStatusError) -> Reply:
        status, words = error.status_code, _words(error.body)
        if status == 401:  # the body is left out, since servers quote parts of the key
            variable = self._config.api_key_env
            if self._key:
                raise self._stop(f"HTTP 401: it refuses the key in {variable}.")
            raise self._stop(f"HTTP 401: it needs a key. Set {variable or '--api-key-env'}.")
        cause = f"HTTP {status}: {words}"
        if status == 402 or error.code == "insufficient_quota":
            raise self._stop(f"{self._safe(cause)} The account has no credit left.")
        if status == 400 and _OVERFLOW.search(f"{error.code} {words}"):
            return Reply(cut_off=True, overflow=self._safe(cause))
        about_the_request = error.code in _FILTERED or (self._proven and status in (400, 413, 422))
        if status >= 500 or status in _PASSING_STATUSES or about_the_request:
            return self._failed(cause)
        if status in (404, 405):
            advice = f"Check that it serves '{self._model}', and --base-url, which mostly ends in /v1."
        elif not self._config.reasoning and ("max_completion_tokens" in words or "temperature" in words):
            advice = "A reasoning model needs --reasoning."
        else:
            advice = "Check the model's name and the settings."
        return self._failed(cause, advice)

    def _failed(self, cause: str, advice: str | None = None) -> Reply:
        """Count a failed request. ``advice`` marks one that points to settings not yet known to work."""
        cause = self._safe(cause)
        if advice and not self._has_answered:
            raise self._stop(f"{cause} {advice}")
        if self._long_lived:
            raise Unavailable(f"the model could not be asked: {cause}")
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= (PATIENCE if self._has_answered else _PATIENCE_AT_START):
            raise self._stop(
                f"{self._failures_in_a_row} requests in a row failed. The last: {cause} "
                "The same command resumes."
            )
        return Reply(error=cause)

    def _stop(self, message: str) -> InputError:
        message = self._hide_key(f"{self._config.base_url}: {message}")
        if self._long_lived:
            return Unavailable(f"the model could not be asked: {message}")
        self._verdict = self._verdict or message
        return InputError(self._verdict)

    def _safe(self, cause: str) -> str:
        """A server's words as one short sentence. The key goes first, or the cut could leave half of it."""
        return " ".join(self._hide_key(cause).split())[:_MAX_CAUSE_CHARS].rstrip(".: ") + "."

    def _hide_key(self, text: str) -> str:
        # A stand-in such as "x" is hidden only as a whole word, or no message would be legible.
        edge = r"\b" if self._key.isalnum() and len(self._key) < _SHORTEST_REAL_KEY else ""
        return re.sub(edge + re.escape(self._key) + edge, "[key]", text) if self._key else text


def _read_key(variable: str) -> str:
    # No message repeats `variable`, in case the key itself was given for it.
    key = os.environ.get(variable, "").strip()
    if not key and variable not in (DEFAULT_KEY_VARIABLE, ""):
        raise InputError("--api-key-env: that variable is not set. Give its name, not the key.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("the endpoint's key has a character that a key cannot have. Copy it again.")
    return key


def _words(body: object) -> str:
    """The message in an error's body: OpenAI's and vLLM's ``message``, or FastAPI's ``detail``."""
    if isinstance(body, dict):
        body = body.get("message") or body.get("detail") or body
    return str(body or "")
