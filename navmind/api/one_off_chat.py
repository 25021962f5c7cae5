"""An endpoint for a planner that lives long."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import closing
from typing import Any

from navmind.core.errors import InputError, Unavailable
from navmind.models.endpoint import ChatClient, Message
from navmind.models.endpoint_config import EndpointConfig
from navmind.models.replies import Reply


class OneOffChat:
    """A client for each request. One that is kept gives up for good on an endpoint that was once down."""

    def __init__(self, config: EndpointConfig, model: str) -> None:
        self._config, self._model = config, model
        self._slots = threading.Semaphore(config.concurrency)

    def submit(self, messages: Sequence[Message], max_tokens: int, **fields: Any) -> Future[Reply]:
        with self._slots, closing(ChatClient(self._config, self._model)) as client:
            reply = client.submit(messages, max_tokens, **fields)
            try:
                fault = reply.result().error
            except InputError as error:
                fault = str(error)
        if fault:
            raise Unavailable(f"the model could not be asked: {fault}")
        return reply

    def close(self) -> None:
        """Nothing stays open between requests."""
