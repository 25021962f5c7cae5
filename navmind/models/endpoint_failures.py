"""What an endpoint's failure means: the model's own answer, one request lost, or the end of the run."""

from __future__ import annotations

import logging
import re
from typing import Any

import openai

from navmind.core.errors import InputError, Unavailable
from navmind.models.endpoint_config import EndpointConfig
from navmind.models.replies import Reply

log = logging.getLogger(__name__)

# Failures in a row after which the cause is taken to be the endpoint's, and not one request's.
PATIENCE = 16
_PATIENCE_AT_START = 3

_QUOTA_WINDOW_S = 60
_MAX_CAUSE_CHARS = 400
_SHORTEST_REAL_KEY = 8
_PASSING_STATUSES = (408, 409, 429)
_NO_CREDIT = "insufficient_quota"
_FILTERED = ("content_filter", "content_policy_violation", "invalid_prompt")
_OVERFLOW = re.compile(r"context.(length|window|size)|prompt is too long|maximum model length", re.IGNORECASE)
# OpenAI and Azure refuse, after the fact, a request whose thinking reached the limit.
_LIMIT_REACHED = re.compile(r"could not finish the (message|tool call) because max_", re.IGNORECASE)


class Failures:
    """Judges one client's failures. `ChatClient` explains ``proven`` and ``long_lived``."""

    def __init__(self, config: EndpointConfig, model: str, key: str, proven: bool, long_lived: bool) -> None:
        self._config, self._model, self._key = config, model, key
        self._proven, self._long_lived = proven, long_lived
        self._has_answered = self._has_waited = False
        self._in_a_row = 0
        self._verdict: str | None = None

    def check(self) -> None:
        """Raise the error that ended the run, if one has."""
        if self._verdict:
            raise InputError(self._verdict)

    def answered(self, reply: Reply) -> Reply:
        self._has_answered, self._in_a_row = not self._long_lived, 0
        return reply

    async def pace(self, response: Any) -> None:
        """Give a rate limit the Retry-After that it lacks. The client's own four waits last 8 s in all."""
        if response.status_code != 429 or {"retry-after", "retry-after-ms"} & set(response.headers):
            return
        if _NO_CREDIT.encode() in await response.aread():
            response.headers["x-should-retry"] = "false"
            return
        response.headers["retry-after"] = str(_QUOTA_WINDOW_S)
        if self._config.retries and not self._has_waited:
            self._has_waited = True
            log.warning("Rate limited: such requests wait a minute. A lower --concurrency may avoid it.")

    def refused(self, error: openai.APIStatusError) -> Reply:
        status, words = error.status_code, _words(error.body)
        if status == 401:  # the body is left out, since servers quote parts of the key
            variable = self._config.api_key_env
            if self._key:
                raise self.stop(f"HTTP 401: it refuses the key in {variable}.")
            raise self.stop(f"HTTP 401: it needs a key. Set {variable or '--api-key-env'}.")
        cause = f"HTTP {status}: {words}"
        if status == 402 or error.code == _NO_CREDIT:
            raise self.stop(f"{self._safe(cause)} The account has no credit left.")
        if status == 400 and _LIMIT_REACHED.search(words):
            return self.answered(Reply(cut_off=True))
        if status == 400 and _OVERFLOW.search(f"{error.code} {words}"):
            return Reply(cut_off=True, overflow=self._safe(cause))
        about_the_request = error.code in _FILTERED or (self._proven and status in (400, 413, 422))
        if status >= 500 or status in _PASSING_STATUSES or about_the_request:
            return self.failed(cause)
        if status in (404, 405):
            advice = f"Check that it serves '{self._model}', and --base-url, which mostly ends in /v1."
        elif not self._config.reasoning and ("max_completion_tokens" in words or "temperature" in words):
            advice = "A reasoning model needs --reasoning."
        else:
            advice = "Check the model's name and the settings."
        return self.failed(cause, advice)

    def failed(self, cause: str, advice: str | None = None) -> Reply:
        """Count a failed request. ``advice`` marks one that points to settings not yet known to work."""
        cause = self._safe(cause)
        if advice and not self._has_answered:
            raise self.stop(f"{cause} {advice}")
        if self._long_lived:
            raise Unavailable(f"the model could not be asked: {cause}")
        self._in_a_row += 1
        if self._in_a_row >= (PATIENCE if self._has_answered else _PATIENCE_AT_START):
            raise self.stop(
                f"{self._in_a_row} requests in a row failed. The last: {cause} The same command resumes."
            )
        return Reply(error=cause)

    def stop(self, message: str) -> InputError:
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


def _words(body: object) -> str:
    """The message in an error's body: OpenAI's and vLLM's ``message``, or FastAPI's ``detail``."""
    if isinstance(body, dict):
        body = body.get("message") or body.get("detail") or body
    return str(body or "")
