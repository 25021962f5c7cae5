"""What a reader finds in an answer: each attempt at a map or a plan, whole or broken."""

from __future__ import annotations

from typing import Any, Union

Fields = dict[str, Any]


class UnusableAnswer(ValueError):
    """The text holds no valid map or plan; the message says why."""


class CutOff(UnusableAnswer):
    """The text ends in the middle of something."""


Draft = Union[Fields, UnusableAnswer]
