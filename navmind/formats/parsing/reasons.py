"""Why a draft is not a valid map or plan, in plain words."""

from __future__ import annotations

import reprlib
from typing import Any

from pydantic import ValidationError

from navmind.core.records import MAX_COORDINATE_M
from navmind.formats.parsing.drafts import Fields, UnusableAnswer

_MAX_QUOTED_CHARS = 60
# Only these can be wrong, since ids and labels are forgiven.
_WANTED = {
    "rel": ("bearing", "a multiple of 45 or a name such as front-left"),
    "bbox": ("box", f"four numbers within {MAX_COORDINATE_M:,} m of the origin"),
}


def first_fault(error: ValidationError, fields: Fields) -> UnusableAnswer:
    """The first fault that validation found in ``fields``."""
    path = error.errors()[0]["loc"]
    key = str(path[0])
    if key not in fields or (fields[key] == [] and len(path) == 1):
        return UnusableAnswer(f"the plan has no {key}", place=(key,))
    place, entry, name = path[:1], fields[key], f"the {key}"
    if key in ("steps", "landmarks"):
        place, index = path[:2], int(path[1])
        # A landmark's number would be taken for its id.
        entry, name = (
            entry[index],
            f"step {index + 1}" if key == "steps" else f"entry {index + 1} of the {key}",
        )
    if not isinstance(entry, dict):
        return UnusableAnswer(f"{name} is only {_quoted(entry)}, with no box", place=place)
    field = str(path[len(place)])
    noun, wanted = _WANTED[field]
    fault = (
        f"no {noun}" if entry[field] is None else f"the {noun} {_quoted(entry[field])}, which is not {wanted}"
    )
    return UnusableAnswer(f"{name} has {fault}", place=place)


class _AsWritten(reprlib.Repr):
    def repr_float(self, number: float, level: int) -> str:
        return repr(number).removesuffix(".0")  # integers were read as floats

    def repr_NoneType(self, nothing: None, level: int) -> str:
        return "null"


def _quoted(value: Any) -> str:
    words = _AsWritten().repr1(value, level=2)
    return words if len(words) <= _MAX_QUOTED_CHARS else f"{words[:_MAX_QUOTED_CHARS]}..."
