"""Which of two lines about one question counts."""

from __future__ import annotations

from pydantic import BaseModel

from navmind.core.errors import InputError


def is_answer(line: BaseModel | None) -> bool:
    """A line with an ``error`` is none: a run that was killed while retrying leaves it beside the answer."""
    return line is not None and getattr(line, "error", None) is None


def replaces(line: BaseModel, earlier: BaseModel | None, if_twice: str) -> bool:
    """Whether ``line`` counts in place of ``earlier``. Two answers are refused, with ``if_twice``."""
    if is_answer(earlier) and is_answer(line):
        raise InputError(if_twice)
    return not is_answer(earlier)
