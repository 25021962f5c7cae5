"""The Policy protocol."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from navmind.vln.observations import POINT_GOAL, Observations


class Policy(Protocol):
    """NaVid's interface, or habitat-lab's.

    A policy may also have ``next_instruction()``, which is then called between legs in place of ``reset()``.
    """

    def reset(self) -> None:
        """Forget all that was seen, and any actions that are queued."""

    @property
    def act(self) -> Callable[..., Any]:
        """``act(observations, info, episode_id)`` or ``act(observations)``, giving a habitat-lab action."""


def ask(policy: Policy, observations: Observations, info: Any, episode_id: Any) -> Any:
    """The policy's action, by whichever interface it has."""
    try:
        inspect.signature(policy.act).bind(observations, info, episode_id)
    except TypeError:
        arguments: tuple[Any, ...] = ()
    else:
        arguments = info, episode_id
    return policy.act(observations, *arguments)


def show(policy: Policy, observations: Observations, info: Any, episode_id: Any) -> None:
    """Let a point navigator see a view while its leader turns on the spot. Its goal is where it stands."""
    ask(policy, {**observations, POINT_GOAL: np.zeros(2, np.float32)}, info, episode_id)
