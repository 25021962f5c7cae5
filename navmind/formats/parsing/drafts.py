"""A draft is one attempt at a map or a plan within an answer: its fields, or why it is broken."""

from __future__ import annotations

from typing import Any, Union

Fields = dict[str, Any]


class UnusableAnswer(ValueError):
    """Raised when the text holds no valid map or plan; the message says why."""


class CutOff(UnusableAnswer):
    """Raised when the text ends in the middle of a map, a plan or its thinking."""


Draft = Union[Fields, UnusableAnswer]
