"""Parsing the compact form: lines in decimetres, closed by ``end``."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from navmind.formats.parsing.drafts import CutOff, Draft, Fields, UnusableAnswer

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


def compact_plans(text: str) -> Iterator[Draft]:
    return _drafts(text, lambda line: bool(_match(_ENDPOINT, line) or _match(_STEP, line)), _plan)


def compact_maps(text: str) -> Iterator[Draft]:
    return _drafts(text, lambda line: line.lower() in _MAP_SECTIONS, _map)


def readable_landmarks(text: str) -> Iterator[Fields]:
    pattern, lines = _MAP_SECTIONS["landmarks"], (" ".join(line.split()) for line in text.splitlines())
    landmarks = takewhile(lambda line: line.lower() not in ("regions", "objects"), lines)
    return (_read_line(pattern, line) for line in landmarks if _match(pattern, line))


def _drafts(text: str, opens: Callable[[str], bool], read: Callable[[list[str]], Fields]) -> Iterator[Draft]:
    """Parse each block. Prose may surround one, but an unreadable line within it may be a lost step."""
    block: list[str] = []
    for line in (" ".join(line.split()) for line in text.splitlines()):
        if block and line.lower() == "end":
            try:
                yield read(block)
            except UnusableAnswer as reason:
                yield reason
            block = []
        elif line and not line.startswith("```") and (block or opens(line)):
            block.append(line)
    if block:
        yield CutOff("before the closing 'end'")


def _match(pattern: re.Pattern[str], line: str) -> re.Match[str] | None:
    return pattern.fullmatch(line) if len(line) <= _MAX_LINE_CHARS else None


def _read_line(pattern: re.Pattern[str], line: str) -> Fields:
    match = _match(pattern, line)
    if match is None:
        raise UnusableAnswer(f"unreadable line {line[:80]!r}")
    return {name: _READERS.get(name, str)(value) for name, value in match.groupdict().items()}


def _plan(lines: list[str]) -> Fields:
    plan: Fields = {"steps": []}
    for line in lines:
        if line.lower().startswith(("start ", "goal ")):
            endpoint = _read_line(_ENDPOINT, line)
            if endpoint["role"] in plan:
                raise UnusableAnswer(f"two lines give the {endpoint['role']}")
            plan[endpoint["role"]] = endpoint
        else:
            plan["steps"].append(_read_line(_STEP, line))
    return plan


def _map(lines: list[str]) -> Fields:
    sections: Fields = {}
    section = ""
    for line in lines:
        if line.lower() in _MAP_SECTIONS:
            section = line.lower()
            sections.setdefault(section, [])
        else:
            sections[section].append(_read_line(_MAP_SECTIONS[section], line))
    in_room: dict[str, list[str]] = {}
    for landmark in sections.get("landmarks", []):
        in_room.setdefault(next(iter(landmark["rooms"]), ""), []).append(landmark["id"])
    for region in sections.get("regions", []):
        region["landmarks"] += in_room.pop(region["id"], [])
    return sections
