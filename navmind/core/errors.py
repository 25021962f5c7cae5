"""Errors that the user can fix, and their messages."""

from __future__ import annotations

import difflib
import reprlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

    from navmind.core.records import Candidate


class InputError(Exception):
    """Bad input. The command prints the message and exits with 2."""


class NoRoute(InputError):
    """Raised when a planner cannot tell which object is meant, or knows no way to it."""

    def __init__(self, message: object = "", candidates: Sequence[Candidate] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)
        """What may have been meant, the likeliest first."""


class NotDownloaded(InputError):
    """Raised when a model's weights are not on this machine, and cannot be fetched."""


class Unavailable(InputError):
    """Raised when a server or endpoint is unavailable. The call itself may be sound."""


def explain(error: ValidationError) -> str:
    """The first fault as ``place: cause``."""
    fault = error.errors()[0]
    place = ".".join(str(part) for part in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] not in ("missing", "value_error", "json_invalid", "too_long", "too_short"):
        cause += f", not {reprlib.repr(fault['input'])}"
    return f"{place}: {cause}" if place else cause


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence naming the closest known word, or nothing."""
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
