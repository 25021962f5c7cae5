"""One way to chat with a model, whether it is behind an endpoint or loaded here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, Protocol

from pydantic import model_validator

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.models.endpoint_config import NamedModelConfig
from navmind.models.replies import Reply
from navmind.models.run import finished_run


class Chat(Protocol):
    def submit(self, messages: Sequence[Mapping[str, Any]], max_tokens: int, **fields: Any) -> Future[Reply]:
        """Send a request, in the terms of the chat completions API, with images as data URLs."""

    def close(self) -> None: ...


class ChatConfig(NamedModelConfig):
    whole_images: bool = False
    """For a local model that cuts a picture into tiles, such as SmolVLM: show it whole, which is faster."""

    @model_validator(mode="after")
    def _tiles_locally(self) -> ChatConfig:
        if self.base_url and self.whole_images:
            raise ValueError("--whole-images is for a local model: an endpoint tiles as it likes")
        return self


def chat_settings(config: ChatConfig) -> dict[str, Any]:
    """The settings that decide a model's answers. ``model`` is in words fit for a results table."""
    model = _model(config)
    if config.base_url:  # the address is left out: a server that comes back on another node is the same
        return {"model": model, "backend": "endpoint", **config.sampling}
    run = finished_run(model)
    return {
        "model": run.label if run else model,
        "backend": "transformers",
        "whole_images": config.whole_images,
    }


def open_chat(config: NamedModelConfig, proven: bool = False, long_lived: bool = False) -> Chat:
    """Connect to the endpoint, or load the model. `ChatClient` explains the two options."""
    model = _model(config)
    if config.base_url:
        from navmind.models.endpoint import ChatClient

        return ChatClient(config, config.name_at_endpoint or model, proven, long_lived)
    require_extra("train", "A local model")
    from navmind.models.local_chat import LocalChat

    return LocalChat(model, isinstance(config, ChatConfig) and config.whole_images)


def _model(config: NamedModelConfig) -> str:
    if not config.model:
        raise InputError("missing --model")
    return config.model
