"""A chat client for any OpenAI-compatible endpoint, which any number of threads can share."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import anyio
import openai
from anyio.from_thread import BlockingPortal
from pydantic import ValidationError

from navmind.core.errors import InputError
from navmind.core.files import whole_characters
from navmind.models.endpoint_config import DEFAULT_KEY_VARIABLE, EndpointConfig
from navmind.models.endpoint_failures import Failures
from navmind.models.messages import Message
from navmind.models.replies import Completion, Reply
from navmind.models.truncation import PromptCounts

log = logging.getLogger(__name__)

_CONNECT_TIMEOUT_S = 10.0
_LONGEST_BACKOFF_S = 120.0
# A looping answer has to reach its limit in time, or it would pass for the network's failure.
_LEAST_TIMEOUT_S, _SLOWEST_TOKENS_PER_S = 600.0, 10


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
    A rate limit without one is waited out for a minute.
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
        self._failures = Failures(config, model, self._key, proven, long_lived)
        self._counts = PromptCounts()
        self._lock, self._closed = threading.Lock(), False
        self._connect()

    def _connect(self) -> None:
        self._portal = _event_loop(os.getpid())
        self._client = openai.AsyncOpenAI(
            base_url=self._config.base_url,
            api_key=self._key or "none",  # the client insists on one; a local server ignores it
            max_retries=self._config.retries,
            http_client=openai.DefaultAsyncHttpxClient(event_hooks={"response": [self._failures.pace]}),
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
            self._failures.check()
            try:
                with anyio.fail_after(deadline_s):
                    response = await self._client.chat.completions.with_raw_response.create(
                        model=self._model, messages=messages, extra_body=fields, timeout=timeout
                    )
                completion = Completion.model_validate_json(whole_characters(response.text))
            except (openai.APITimeoutError, TimeoutError):
                return self._failures.failed(f"timed out (--timeout-s is {timeout_s:g})")
            except openai.APIStatusError as error:
                return self._failures.refused(error)
            except openai.APIConnectionError as error:
                cause = f"no connection: {error.__cause__ or error}"
                return self._failures.failed(cause, "Check --base-url, and that the server is up.")
            except ValidationError:
                return self._failures.failed(f"not a chat completion: {response.text}", "Check --base-url.")
            if completion.choices[0].finish_reason in ("error", "abort"):
                return self._failures.failed("the server gave up part of the way through")
            self._check_was_read_whole(messages, completion.prompt_tokens_read)
            return self._failures.answered(completion.reply())

    def _check_was_read_whole(self, messages: Sequence[Message], counted: int | None) -> None:
        if not self._config.ignore_token_counts and (fewest := self._counts.shortfall(messages, counted)):
            raise self._failures.stop(
                f"it read {counted:,} tokens of a prompt that has at least {fewest:,}, so it drops what its "
                "context has no room for, as Ollama does. Serve the model with a longer context "
                "(OLLAMA_CONTEXT_LENGTH) or lower --frames, and delete any answers that it has given. "
                "If its count just omits images or cached tokens, pass --ignore-token-counts."
            )


def _read_key(variable: str) -> str:
    # No message repeats `variable`, in case the key itself was given for it.
    key = os.environ.get(variable, "").strip()
    if not key and variable not in (DEFAULT_KEY_VARIABLE, ""):
        raise InputError("--api-key-env: that variable is not set. Give its name, not the key.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("the endpoint's key has a character that a key cannot have. Copy it again.")
    return key
