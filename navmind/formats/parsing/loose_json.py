"""Finding JSON objects in prose, also as JavaScript or Python would spell them, in linear time.

Repair libraries close whatever was left open, which would turn a cut-off plan into a shorter one.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

from navmind.formats.parsing.drafts import Attempt, CutOff, Draft, Fields, Place, Span, UnusableAnswer

_MAX_OBJECTS = 500
_MAX_DEPTH = 32
_MAX_WRAPPERS = 3
_QUOTED_CHARS = 20  # on each side of a fault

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


def json_drafts(text: str, key: str, signs: str) -> Iterator[Attempt]:
    """Each object that has ``key``, and an error for each broken one in which a key matches ``signs``."""
    sign = re.compile(rf"""\b(?:{signs})["'”]?\s?:""", re.IGNORECASE)
    end = 0
    for _ in range(_MAX_OBJECTS):
        opening = _OPENING.search(text, end)
        if opening is None:
            return
        value, end = _read(text, opening.start())
        if not isinstance(value, UnusableAnswer):
            locate = partial(_locate, text, (opening.start(), end))
            yield from (Draft(fields, locate) for fields in _holders(value, key))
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
        name = _key(name)
        if name in fields and fields[name] != value:
            raise UnusableAnswer(f"the key {name[:40]!r} has two values in one object", place=(name,))
        fields[name] = value
    return fields


def _key(name: str) -> str:
    return name.lower().replace("_", "").replace(" ", "").replace("-", "")


# Integers are read as floats, since a long one takes quadratic time on older Pythons.
_DECODER = json.JSONDecoder(object_pairs_hook=_fields, parse_int=float, strict=False)


def _read(text: str, start: int) -> tuple[Fields | UnusableAnswer, int]:
    """The object that opens at ``start``, and where it ends."""
    with suppress(ValueError, RecursionError):
        return _DECODER.raw_decode(text, start)
    parts: list[tuple[str, Span]] = []
    depth = 0
    for part, span in _parts(text, (start, len(text))):
        if part in ("}", "]") and parts[-1][0] == ",":
            parts.pop()
        parts.append((part, span))
        depth += (part in ("{", "[")) - (part in ("}", "]"))
        if depth > _MAX_DEPTH:
            return UnusableAnswer(f"JSON nested over {_MAX_DEPTH} deep", span), len(text)
        if depth == 0:
            return _decode(text, parts), span[1]
    return CutOff("before its JSON object closes"), len(text)


def _parts(text: str, span: Span) -> Iterator[tuple[str, Span]]:
    return ((part, token.span()) for token in _TOKEN.finditer(text, *span) if (part := _strict(token)))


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


def _decode(text: str, parts: list[tuple[str, Span]]) -> Fields | UnusableAnswer:
    whole = parts[0][1][0], parts[-1][1][1]
    try:
        return dict(_DECODER.decode(" ".join(part for part, _ in parts)))
    except json.JSONDecodeError as error:
        index = bisect_right(list(accumulate(len(part) + 1 for part, _ in parts)), error.pos)
        _, span = parts[min(index, len(parts) - 1)]
        near = text[max(span[0] - _QUOTED_CHARS, whole[0]) : min(span[0] + _QUOTED_CHARS, whole[1])]
        return UnusableAnswer(f"malformed JSON near {' '.join(near.split())!r}", span)
    except UnusableAnswer as repeat:
        firsts: dict[Place, Span] = {}
        named = ((path, span) for path, span in _entries(text, whole) if path[-1:] == repeat.place)
        repeat.span = next((span for path, span in named if firsts.setdefault(path, span) != span), whole)
        return repeat


def _locate(text: str, whole: Span, place: Place) -> Span:
    """Find a part of the object. Of several, the outermost and then the last counts, as for `_holders`."""
    found = [(-len(path), span) for path, span in _entries(text, whole) if path[-len(place) :] == place]
    return max(found)[1] if found else whole


def _entries(text: str, whole: Span) -> Iterator[tuple[Place, Span]]:
    """The path and the span of each entry of an object, and of the objects and lists within it."""
    path: list[str | int] = []
    starts: list[int | None] = []  # of the entry being read in each open bracket
    last, last_end = "", 0
    for part, (start, end) in _parts(text, whole):
        if part in (",", "}", "]"):
            if starts[-1] is not None:
                yield tuple(path), (starts[-1], last_end)
            key, _ = path.pop(), starts.pop()
            if part == ",":
                path.append(key + 1 if isinstance(key, int) else "")
                starts.append(None)
        elif part == ":":
            path[-1] = _key(last.strip('"'))
        else:
            if starts and starts[-1] is None:
                starts[-1] = start
            if part in ("{", "["):
                path.append(0 if part == "[" else "")
                starts.append(None)
        last, last_end = part, end
