"""How to reach an OpenAI-compatible endpoint, and how to ask it."""

from __future__ import annotations

import json
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from navmind.core.config import Config, flag

DEFAULT_KEY_VARIABLE = "OPENAI_API_KEY"

# Each has a setting of its own, or would break the reading of the reply.
_RESERVED = {"model", "messages", "stream", "n", "max_tokens", "max_completion_tokens", "temperature"}


class EndpointConfig(Config):
    base_url: str | None = None
    """Ask an OpenAI-compatible endpoint, such as http://localhost:8000/v1, and load no model."""
    api_key_env: str = DEFAULT_KEY_VARIABLE
    """The name of the environment variable that holds the endpoint's key; '' sends none."""
    concurrency: int = Field(default=8, ge=1, le=512)
    """The most requests in flight at once."""
    timeout_s: float | None = Field(default=None, gt=0, le=1e6)
    """How long to wait for each try. By default a second for ten tokens of the limit, and at least 600."""
    retries: int = Field(default=4, ge=0, le=100)
    """Further tries after a time-out, a lost connection, a rate limit or a server error."""
    temperature: float | None = Field(default=None, ge=0)
    """By default 0, or with --reasoning the endpoint's own."""
    reasoning: bool = False
    """For reasoning models: send max_completion_tokens and no temperature, and leave room to think."""
    extra_body: dict[str, JsonValue] | None = None
    """More fields for every request, as JSON, such as '{"reasoning_effort": "low"}'."""
    ignore_token_counts: bool = False
    """Go on though the endpoint counts too few prompt tokens, as one that leaves out images does."""

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_url(cls, url: str | None) -> str | None:
        # No message repeats the URL, which may hold a secret.
        if url is None:
            return None
        try:
            parts = urlsplit(url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if "@" in url or "?" in url or "#" in url:
            raise ValueError(
                f"the URL takes no user, password or query. Put the key in {DEFAULT_KEY_VARIABLE}."
            )
        if not valid or " " in url.strip() or not url.strip().isprintable():
            raise ValueError("expected a URL such as http://localhost:8000/v1")
        return url.strip().rstrip("/").removesuffix("/chat/completions")

    @field_validator("extra_body", mode="before")
    @classmethod
    def _is_a_json_object(cls, body: object) -> object:
        if body is None:
            return None
        if not isinstance(body, str):  # a YAML mapping arrives with every value as text, even false
            raise ValueError("give it as JSON text, in single quotes")
        try:
            fields = json.loads(body)
        except ValueError as error:
            raise ValueError(f"not JSON: {error}") from None
        if not isinstance(fields, dict):
            raise ValueError("expected a JSON object")
        if taken := _RESERVED & fields.keys():
            raise ValueError(f"{min(taken)} cannot be set here")
        return fields

    @property
    def sampling(self) -> dict[str, Any]:
        """The fields of every request that bear on its answer, other than the token limit."""
        temperature = 0.0 if self.temperature is None and not self.reasoning else self.temperature
        return ({} if temperature is None else {"temperature": temperature}) | (self.extra_body or {})


class NamedModelConfig(EndpointConfig):
    FOR_ENDPOINTS: ClassVar[tuple[str, ...]] = tuple(EndpointConfig.model_fields)

    model: str | None = None
    """A model's name or folder, or a NavMind run's folder. With --base-url, the endpoint's name for it."""

    @property
    def name_at_endpoint(self) -> str | None:
        return self.model

    @model_validator(mode="after")
    def _suits_the_back_end(self) -> NamedModelConfig:
        for name in self.FOR_ENDPOINTS:
            if name in self.changed and not self.base_url:
                raise ValueError(f"{flag(name)} is for endpoints, and there is no --base-url")
        if self.base_url and not self.model:
            raise ValueError("--base-url needs --model: the endpoint's name for it, or a run's folder")
        return self
