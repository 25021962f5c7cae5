"""A draft is one attempt at a map or a plan within an answer: its fields, or why it is broken."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Union

Fields = dict[str, Any]
Span = tuple[int, int]
Place = tuple[Union[str, int], ...]
"""A part of a map or a plan, such as ``("steps", 2)`` or ``("goal",)``."""


class UnusableAnswer(ValueError):
    """Raised when the text holds no valid map or plan. The message says why, and counts from 1."""

    def __init__(self, reason: str, span: Span | None = None, place: Place = ()) -> None:
        super().__init__(reason)
        self.place = place
        self.span = span
        """The characters of the answer that are at fault, unless all are."""
        self.line: int | None = None
        """The line of the answer, from 1, on which `span` begins."""


class CutOff(UnusableAnswer):
    """Raised when the text ends in the middle of a map, a plan or its thinking."""


class Draft(NamedTuple):
    fields: Fields
    locate: Callable[[Place], Span]
    """Finds a part in the text. For one that is missing, it gives the whole draft."""


Attempt = Union[Draft, UnusableAnswer]
