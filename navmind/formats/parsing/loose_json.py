"""Finding JSON objects in prose, also as JavaScript or Python would spell them, in linear time.

Repair libraries close whatever was left open, which would turn a cut-off plan into a shorter one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from navmind.formats.parsing.drafts import CutOff, Draft, Fields, UnusableAnswer

_MAX_OBJECTS = 500
_MAX_DEPTH = 32
_MAX_WRAPPERS = 3

_OPENING = re.compile(
    r"""\{\s{0,200}(?:(?://|\#|/\*)[^\n]{0,200}\n\s{0,200})?["'“]?\w[\w -]{0,40}["'”]?\s?:"""
)
# Closing marks are optional, so that no token is scanned twice.
_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*"?)
    |(?<!\w)'(?P<single>(?:[^'\\\n]|\\.)*)'?
    |“(?P<curly>[^”\n]*)”?
    |(?P<comment>(?://|\#)[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<word>[\w.+°−-]+)
    |(?P<mark>\S)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\.")
_LITERALS = {"null": "null", "none": "null", "true": "true", "false": "false"}
_BRACKETS = {"{": "{", "}": "}", "[": "[", "]": "]", "(": "[", ")": "]"}


def json_drafts(text: str, key: str, signs: str) -> Iterator[Draft]:
    """Each object that has ``key``, and an error for each broken one in which a key matches ``signs``."""
    sign = re.compile(rf"""\b(?:{signs})["'”]?\s?:""", re.IGNORECASE)
    end = 0
    for _ in range(_MAX_OBJECTS):
        opening = _OPENING.search(text, end)
        if opening is None:
            return
        value, end = _read(text, opening.start())
        if not isinstance(value, UnusableAnswer):
            yield from _holders(value, key)
        elif sign.search(text, opening.start(), end):
            yield value
    yield UnusableAnswer(f"looping: {_MAX_OBJECTS} JSON objects or more")


def _holders(value: Fields, key: str) -> list[Fields]:
    """The outermost objects with the key, as in ``{"answer": {"plan": ...}}``."""
    level = [value]
    for _ in range(_MAX_WRAPPERS):
        if found := [fields for fields in level if key in fields]:
            return found
        level = [inner for fields in level for inner in fields.values() if isinstance(inner, dict)]
    return []


def _fields(pairs: list[tuple[str, Any]]) -> Fields:
    """Drop keys' case and separators, and refuse a repeat: where braces are missing, it would hide data."""
    fields: Fields = {}
    for name, value in pairs:
        name = name.lower().replace("_", "").replace(" ", "").replace("-", "")
        if name in fields and fields[name] != value:
            raise UnusableAnswer(f"the key {name[:40]!r} has two values in one object")
        fields[name] = value
    return fields


# Integers are read as floats, since a long one takes quadratic time on older Pythons.
_DECODER = json.JSONDecoder(object_pairs_hook=_fields, parse_int=float, strict=False)


def _read(text: str, start: int) -> tuple[Draft, int]:
    """The object that opens at ``start``, and where it ends."""
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text, start)
    parts: list[str] = []
    depth = 0
    for token in _TOKEN.finditer(text, start):
        part = _strict(token)
        if part in ("}", "]") and parts[-1] == ",":
            parts.pop()
        if part:
            parts.append(part)
        depth += (part in ("{", "[")) - (part in ("}", "]"))
        if depth > _MAX_DEPTH:
            return UnusableAnswer(f"JSON nested over {_MAX_DEPTH} deep"), len(text)
        if depth == 0:
            return _decode(" ".join(parts)), token.end()
    return CutOff("before its JSON object closes"), len(text)


def _strict(token: re.Match[str]) -> str:
    """The token in JSON's own spelling. A bare word becomes a string, for its field to judge."""
    kind = str(token.lastgroup)
    content = token[kind]
    if kind == "comment":
        return ""
    if kind == "mark":
        return _BRACKETS.get(content, content)
    if kind == "word":
        return _LITERALS.get(content.lower(), f'"{content}"')
    content = _ESCAPE.sub(lambda escape: "'" if escape[0] == "\\'" else escape[0], content)
    return content if kind == "string" else json.dumps(content, ensure_ascii=False)


def _decode(strict: str) -> Draft:
    try:
        return dict(_DECODER.decode(strict))
    except json.JSONDecodeError as error:
        return UnusableAnswer(f"malformed JSON near {strict[max(error.pos - 20, 0) : error.pos + 20]!r}")
    except UnusableAnswer as reason:
        return reason
