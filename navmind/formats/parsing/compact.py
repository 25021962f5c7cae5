"""Parsing the compact form: lines in decimetres, closed by ``end``."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from navmind.formats.parsing.drafts import Attempt, CutOff, Draft, Fields, Place, Span, UnusableAnswer

_MAX_LINE_CHARS = 4000

_BOX = r"(?P<bbox>(?: -?\d{1,9}){4})"
_ENDPOINT = re.compile(rf"(?P<role>(?i:start|goal)) (?P<label>.+){_BOX}")
_STEP = re.compile(rf"(?P<lm>\d+|-) (?P<sem>.+) (?P<rel>\S+){_BOX}")
_MAP_SECTIONS = {
    "landmarks": re.compile(rf"(?P<id>\d+) (?P<label>.+){_BOX}(?P<rooms>(?: r\d+){{0,2}})"),
    "regions": re.compile(r"(?P<id>\d+) (?P<label>.+):(?P<landmarks>(?: \d+)*)"),
    "objects": re.compile(
        r"(?P<landmark>\d+) (?P<label>.+) (?P<dir>\S+) (?P<h>(?i:same|on)) (?P<dist>\d{1,9})"
    ),
}
_READERS: dict[str, Callable[[str], object]] = {
    "bbox": lambda text: [int(bound) / 10 for bound in text.split()],
    "dist": lambda text: int(text) / 10,
    "landmarks": str.split,
    "rooms": lambda text: text.replace("r", "").split(),
    "role": str.lower,
}


class _Line(NamedTuple):
    words: str
    span: Span


def compact_plans(text: str) -> Iterator[Attempt]:
    return _drafts(text, lambda words: bool(_match(_ENDPOINT, words) or _match(_STEP, words)), _plan)


def compact_maps(text: str) -> Iterator[Attempt]:
    return _drafts(text, lambda words: words.lower() in _MAP_SECTIONS, _map)


def readable_landmarks(text: str) -> Iterator[Fields]:
    pattern = _MAP_SECTIONS["landmarks"]
    landmarks = takewhile(lambda line: line.words.lower() not in ("regions", "objects"), _lines(text))
    return (_read_line(pattern, line) for line in landmarks if _match(pattern, line.words))


def _lines(text: str) -> Iterator[_Line]:
    """The lines that are not blank, with single spaces between their words."""
    start = 0
    for line in text.splitlines(keepends=True):
        if words := " ".join(line.split()):
            yield _Line(words, (start + len(line) - len(line.lstrip()), start + len(line.rstrip())))
        start += len(line)


def _drafts(
    text: str, opens: Callable[[str], bool], read: Callable[[list[_Line]], Draft]
) -> Iterator[Attempt]:
    """Parse each block. Prose may surround one, but an unreadable line within it may be a lost step."""
    block: list[_Line] = []
    for line in _lines(text):
        if block and line.words.lower() == "end":
            try:
                yield read(block)
            except UnusableAnswer as reason:
                yield reason
            block = []
        elif not line.words.startswith("```") and (block or opens(line.words)):
            block.append(line)
    if block:
        yield CutOff("before the closing 'end'")


def _match(pattern: re.Pattern[str], words: str) -> re.Match[str] | None:
    return pattern.fullmatch(words) if len(words) <= _MAX_LINE_CHARS else None


def _read_line(pattern: re.Pattern[str], line: _Line) -> Fields:
    match = _match(pattern, line.words)
    if match is None:
        raise UnusableAnswer(f"unreadable line {line.words[:80]!r}", line.span)
    return {name: _READERS.get(name, str)(value) for name, value in match.groupdict().items()}


def _plan(lines: list[_Line]) -> Draft:
    plan: Fields = {"steps": []}
    spans: dict[Place, Span] = {}
    for line in lines:
        if line.words.lower().startswith(("start ", "goal ")):
            endpoint = _read_line(_ENDPOINT, line)
            if (role := endpoint["role"]) in plan:
                raise UnusableAnswer(f"two lines give the {role}", line.span)
            plan[role], spans[(role,)] = endpoint, line.span
        else:
            spans["steps", len(plan["steps"])] = line.span
            plan["steps"].append(_read_line(_STEP, line))
    return _draft(plan, spans, lines)


def _map(lines: list[_Line]) -> Draft:
    sections: Fields = {}
    spans: dict[Place, Span] = {}
    section = ""
    for line in lines:
        if line.words.lower() in _MAP_SECTIONS:
            section = line.words.lower()
            sections.setdefault(section, [])
        else:
            spans[section, len(sections[section])] = line.span
            sections[section].append(_read_line(_MAP_SECTIONS[section], line))
    in_room: dict[str, list[str]] = {}
    for landmark in sections.get("landmarks", []):
        in_room.setdefault(next(iter(landmark["rooms"]), ""), []).append(landmark["id"])
    for region in sections.get("regions", []):
        region["landmarks"] += in_room.pop(region["id"], [])
    return _draft(sections, spans, lines)


def _draft(fields: Fields, spans: dict[Place, Span], lines: list[_Line]) -> Draft:
    return Draft(fields, lambda place: spans.get(place, (lines[0].span[0], lines[-1].span[1])))
