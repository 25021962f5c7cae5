"""Reading a model's answer, in either text form, back into a map or a plan."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from pydantic import ValidationError

from navmind.core.errors import explain
from navmind.core.records import CognitiveMap, MapObject, Plan, Record, Region

MAX_ANSWER_CHARS = 500_000
_MAX_JSON_STARTS = 200
_MAX_LINE_CHARS = 4000

R = TypeVar("R", bound=Record)
Fields = dict[str, Any]

_BOX = r"(?P<bbox>(?: -?\d{1,9}){4})"
_ENDPOINT = re.compile(rf"(?P<role>start|goal) (?P<label>.+){_BOX}")
_STEP = re.compile(rf"(?P<lm>\d+|-) (?P<sem>.+) (?P<rel>\S+){_BOX}")
_MAP_SECTIONS = {
    "landmarks": re.compile(rf"(?P<id>\d+) (?P<label>.+){_BOX}"),
    "regions": re.compile(r"(?P<id>\d+) (?P<label>.+):(?P<landmarks>(?: \d+)*)"),
    "objects": re.compile(r"(?P<landmark>\d+) (?P<label>.+) (?P<dir>\S+) (?P<h>same|on) (?P<dist>\d{1,9})"),
}
_FROM_COMPACT: dict[str, Callable[[str], object]] = {
    "bbox": lambda text: [int(bound) / 10 for bound in text.split()],
    "dist": lambda text: int(text) / 10,
    "landmarks": str.split,
    "lm": lambda text: None if text == "-" else text,
}


class UnusableAnswer(ValueError):
    """The text holds no valid map or plan; the message says why."""


def parse_plan(text: str) -> Plan:
    return _parse(text, Plan, "steps", _compact_plan)


def parse_map(text: str) -> CognitiveMap:
    return _parse(text, CognitiveMap, "regions|landmarks", _compact_map)


def _parse(text: str, record: type[R], key: str, compact: Callable[[list[str]], Fields]) -> R:
    if len(text) > MAX_ANSWER_CHARS:
        raise UnusableAnswer(f"longer than {MAX_ANSWER_CHARS} characters")
    answer = text.rpartition("</think>")[2]
    is_json = re.search(rf'"(?:{key})"\s*:', answer)
    fields = _json_fields(answer, record) if is_json else compact(_compact_lines(answer))
    try:
        return record.model_validate(_forgive(fields))
    except ValidationError as error:
        raise UnusableAnswer(explain(error)) from None


def _forgive(fields: Fields) -> Fields:
    """Faults in what no metric reads do not void an answer: a map's regions and objects, a step's names."""

    def entries(key: str) -> list[Any]:
        return fields[key] if isinstance(fields.get(key), list) else []

    def is_valid(entry: object, record: type[Record]) -> bool:
        try:
            return bool(record.model_validate(entry))
        except ValidationError:
            return False

    for step in entries("steps"):
        if isinstance(step, dict):
            step["lm"] = step["lm"] if re.fullmatch(r"[0-9]{1,9}", str(step.get("lm"))) else None
            step["sem"] = step["sem"] if isinstance(step.get("sem"), str) else ""
    return fields | {
        "regions": [entry for entry in entries("regions") if is_valid(entry, Region)],
        "objects": [entry for entry in entries("objects") if is_valid(entry, MapObject)],
    }


def _json_fields(text: str, record: type[Record]) -> Fields:
    """The first JSON object with the record's required keys, wherever it stands in the text."""
    required = {name for name, field in record.model_fields.items() if field.is_required()}
    for start in islice(re.finditer(r'\{\s*"', text), _MAX_JSON_STARTS):
        try:
            fields, _ = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        if required <= fields.keys():
            return fields
    raise UnusableAnswer(f"no complete JSON object with {', '.join(sorted(required))}")


def _compact_lines(text: str) -> list[str]:
    lines = [" ".join(line.split()) for line in text.splitlines()]
    if "end" not in lines:
        raise UnusableAnswer("neither JSON nor compact lines closed by 'end'")
    return [line for line in lines[: lines.index("end")] if line and not line.startswith("```")]


def _read_line(pattern: re.Pattern[str] | None, line: str) -> Fields:
    match = pattern.fullmatch(line) if pattern and len(line) <= _MAX_LINE_CHARS else None
    if match is None:
        raise UnusableAnswer(f"unreadable line {line[:80]!r}")
    return {name: _FROM_COMPACT.get(name, str)(value) for name, value in match.groupdict().items()}


def _compact_plan(lines: list[str]) -> Fields:
    plan: Fields = {"steps": []}
    for line in lines:
        if line.startswith(("start ", "goal ")):
            endpoint = _read_line(_ENDPOINT, line)
            plan[endpoint["role"]] = endpoint
        else:
            plan["steps"].append(_read_line(_STEP, line))
    return plan


def _compact_map(lines: list[str]) -> Fields:
    sections: Fields = {}
    section = ""
    for line in lines:
        if line in _MAP_SECTIONS:
            section = line
            sections.setdefault(section, [])
        else:
            entry = _read_line(_MAP_SECTIONS.get(section), line)
            sections[section].append(entry)
    return sections
