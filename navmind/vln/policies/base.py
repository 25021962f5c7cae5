"""The Policy protocol."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol


class Policy(Protocol):
    """NaVid's interface, or habitat-lab's.

    A policy may also have ``next_instruction()``, which is then called between legs in place of ``reset()``.
    """

    def reset(self) -> None:
        """Forget all that was seen, and any actions that are queued."""

    @property
    def act(self) -> Callable[..., Any]:
        """``act(observations, info, episode_id)`` or ``act(observations)``, giving a habitat-lab action."""
