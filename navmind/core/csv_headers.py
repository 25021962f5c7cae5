"""What a column's heading means: the field that it names, and its unit."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

_MAX_HEADING_CHARS = 100
_OPENING = r"(\[{\uff08\u3010"  # the last two as a Chinese keyboard types them
_BRACKETED = re.compile(rf"(.*)[{_OPENING}](.*)[)\]}}\uff09\u3011]\s*")


def _spelt(scales: dict[str, float]) -> dict[str, float]:
    """Each unit by all its spellings. A word may be plural, but "rads" may have been "rad/s"."""
    units = {word: scale for words, scale in scales.items() for word in words.split()}
    return units | {f"{word}s": scale for word, scale in units.items() if len(word) > 3}


_METRES = _spelt(
    {
        "m metre meter": 1,
        "cm centimetre centimeter": 0.01,
        "mm millimetre millimeter": 0.001,
        "ft foot feet": 0.3048,
    }
)
_SECONDS = _spelt(
    {
        "s sec secs second": 1,
        "ms msec millisecond": 1e-3,
        "us μs usec microsecond": 1e-6,
        "ns nsec nanosecond": 1e-9,
    }
)
_DEGREES = _spelt({"deg degree °": 1, "rad radian": math.degrees(1)})
_UNITS = {
    **{axis + end: _METRES for axis in "xyz" for end in ("", "min", "max")},
    **dict.fromkeys(("time", "timestamp"), _SECONDS),
    "yaw": _DEGREES,
}
# "heading" is no name for the yaw, since a compass turns the other way.
_OTHER_NAMES = {
    "time": ("timestamp", "timestamps", "times", "stamp", "t", "ts"),
    "frame": ("frameindex", "frameidx", "framenumber"),
    **{axis: (f"t{axis}", f"p{axis}", f"pos{axis}", f"position{axis}", f"{axis}pos") for axis in "xyz"},
}


class Column(NamedTuple):
    field: str
    heading: str
    scale: float | None
    """What its values are multiplied by. ``None`` if its unit is unknown."""
    has_unit: bool
    is_renamed: bool

    @property
    def fault(self) -> str:
        """Why a column whose unit is unknown is refused."""
        firsts = {scale: unit for unit, scale in reversed(_UNITS.get(self.field, {}).items())}
        advice = f"Give one of {', '.join(reversed(firsts.values()))}." if firsts else "It takes none."
        return f"the unit of {self.heading!r} is unknown. {advice}"


def read_heading(heading: str, fields: Collection[str]) -> Column | None:
    """The column that a heading such as ``X``, ``x (mm)`` or ``timestamp_ns`` stands over, if any."""
    if len(heading) > _MAX_HEADING_CHARS:
        return None
    bracketed = _BRACKETED.fullmatch(heading)
    letters = _letters(bracketed[1] if bracketed else heading)
    names = {name: field for field in fields for name in _OTHER_NAMES.get(field, ())}
    names |= {_letters(field): field for field in fields}
    for name in sorted(names, key=len, reverse=True):
        field, rest = names[name], letters.removeprefix(name)
        if letters == name or (letters.startswith(name) and not bracketed and _scale(rest, field)):
            unit = _unit(bracketed[2]) if bracketed else rest
            return Column(field, heading, _scale(unit, field), bool(unit), name != _letters(field))
    return None


def taken_as(heading: str, field: str) -> Column:
    """A column whose place gives its field. Whatever it is called, its unit counts."""
    if (named := read_heading(heading, [field])) is not None:
        return named
    bracketed = _BRACKETED.fullmatch(heading[-_MAX_HEADING_CHARS:])
    unit = _unit(bracketed[2] if bracketed else re.split(r"[\s_/]", heading)[-1])
    has_unit = bool(unit and (bracketed or _scale(unit, field)))
    return Column(field, heading, _scale(unit, field) if has_unit else 1, has_unit, True)


def spaced_headings(words: Sequence[str]) -> list[str]:
    """The headings of a line that spaces divide. A unit in brackets belongs to the word before it."""
    return re.split(f" (?![{_OPENING}])", " ".join(" ".join(words).lstrip("#% ").split()))


def _letters(text: str) -> str:
    return re.sub(r"[\s_./#%-]", "", text.casefold())


def _unit(text: str) -> str:
    return re.sub(r"[\s.#-]", "", text.casefold())


def _scale(unit: str, field: str) -> float | None:
    units = _UNITS.get(field, {})
    return units.get(unit) or units.get(unit.removeprefix("in")) if unit else 1
