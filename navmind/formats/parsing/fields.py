"""Normalising a draft's keys and values, as models spell them, for the records.

Errors in what no metric reads do not void an answer: ids, a plan's labels, a map's regions and objects.
"""

from __future__ import annotations

import re
from typing import Any

from pydantic import ValidationError

from navmind.core.geometry import Box
from navmind.core.records import MAX_LANDMARKS, MAX_STEPS, MapObject, Record, Region
from navmind.formats.parsing.drafts import Fields, UnusableAnswer

_MAX_LABEL_CHARS = 200
_MAX_NUMBER_CHARS = 40
_MAX_EXTRAS = 5000

_OTHER_NAMES = {
    "bbox": ("boundingbox", "box"),
    "rel": ("relation", "bearing"),
    "lm": ("landmarkid", "landmark"),
    "sem": ("label", "name"),
    "label": ("sem", "name"),
}
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_METRES = re.compile(rf"({_NUMBER}) ?(?:m|meters?|metres?)?")
_DEGREES = re.compile(rf"({_NUMBER}) ?(?:°|deg|degrees?)?")
_ID = re.compile(r"([0-9]{1,9})(?:\.0)?")


def plan_fields(draft: Fields) -> Fields:
    plan = {role: _named_box(draft[role]) for role in ("start", "goal") if role in draft}
    steps = _entries(draft, "steps", MAX_STEPS)
    return plan | {"steps": [_step(step) for step in steps]}


def map_fields(draft: Fields) -> Fields:
    landmarks = [
        _landmark(entry, index) for index, entry in enumerate(_entries(draft, "landmarks", MAX_LANDMARKS))
    ]
    return {
        "landmarks": landmarks,
        "regions": _valid(draft.get("regions"), Region),
        "objects": _valid(draft.get("objects"), MapObject),
    }


def _entries(draft: Fields, key: str, most: int) -> list[Any]:
    entries = draft.get(key)
    if not isinstance(entries, list):
        raise UnusableAnswer(f"the {key} are not a list", place=(key,))
    if len(entries) > most:
        raise UnusableAnswer(f"{len(entries)} {key}, where at most {most} are allowed", place=(key, most))
    return entries


def _valid(entries: object, record: type[Record]) -> list[Record]:
    kept = []
    for entry in entries[:_MAX_EXTRAS] if isinstance(entries, list) else []:
        if isinstance(entry, dict) and (label := _label(_get(entry, "label"))):
            tidy: Fields = {"label": label, "h": _label(entry.get("h")).lower()}
            tidy |= {"dir": _number(entry.get("dir"), _DEGREES), "dist": _number(entry.get("dist"), _METRES)}
            try:
                kept.append(record.model_validate(entry | tidy))
            except ValidationError:
                continue
    return kept


def _get(entry: Fields, name: str) -> Any:
    return next((entry[key] for key in (name, *_OTHER_NAMES[name]) if key in entry), None)


def _named_box(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {"label": _label(_get(entry, "label")), "bbox": _box(_get(entry, "bbox"))}


def _landmark(entry: Any, index: int) -> Any:
    if not isinstance(entry, dict):
        return entry
    listed = entry.get("rooms")
    rooms = [_id(room, None) for room in listed[:2]] if isinstance(listed, list) else []
    return {"id": _id(entry.get("id"), index), **_named_box(entry), "rooms": [] if None in rooms else rooms}


def _step(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    return {
        "lm": _id(_get(entry, "lm"), None),
        "sem": _label(_get(entry, "sem")),
        "rel": _number(_get(entry, "rel"), _DEGREES),
        "bbox": _box(_get(entry, "bbox")),
    }


def _id(value: object, otherwise: int | None) -> int | None:
    match = _ID.fullmatch(str(value)) if isinstance(value, (str, float)) else None
    return int(match[1]) if match else otherwise


def _label(value: object) -> str:
    # JSON can spell half a surrogate pair, which no file can hold.
    return value[:_MAX_LABEL_CHARS].encode(errors="replace").decode() if isinstance(value, str) else ""


def _box(value: object) -> object:
    """Read four bounds from a list, a string or a dict. Two pairs, ranges or corners, are ambiguous."""
    if isinstance(value, str):
        value = value.strip("[]() ").split(",")
    elif isinstance(value, dict) and value.keys() >= set(Box._fields):
        value = [value[name] for name in Box._fields]
    if not isinstance(value, list) or len(value) != len(Box._fields):
        return value
    return [_number(bound, _METRES) for bound in value]


def _number(value: object, pattern: re.Pattern[str]) -> Any:
    """Read a number with its unit. Anything else is left for the record to read or refuse."""
    if isinstance(value, bool):
        return str(value)  # or it would pass for 0 or 1
    if isinstance(value, str) and len(value) <= _MAX_NUMBER_CHARS:
        match = pattern.fullmatch(value.strip().lower().replace("−", "-"))
        return float(match[1]) if match else value
    return value
