"""Splitting a query into the descriptions of its start and its goal."""

from __future__ import annotations

import re

MAX_WORDS_CHARS = 1000

_GO = r"(?:go|get|walk|head|move|come|navigate|(?:take|bring|lead|guide) me|find (?:your|the|a|my) way) to"
_AT = (
    r"(?:(?:start|begin)(?:ing|ning)? (?:at|from|by)"
    r"|(?:i am|i'm|you are|you're)(?: standing)? (?:at|by|beside|near))"
)
# "Farthest from" and "next to" belong to a description.
_FROM = r"(?<!thest )(?<!far )(?<!away )\bfrom"
_NOT_NEAR = "(?<!next)(?<!nearest)(?<!closest)(?<!close)"
_SHAPES = tuple(
    re.compile(shape)
    for shape in (
        rf"{_AT} (?P<start>.+?)[.,;]?(?: and| then| and then| please| how do i)? {_GO} (?P<goal>.+)",
        rf"(?:{_GO}|way to|route to) (?P<goal>.+?)[.,;]?(?: you| i)? {_AT} (?P<start>.+)",
        rf"{_FROM} (?P<start>.+?),?{_NOT_NEAR} (?:{_GO}|to) (?P<goal>.+)",
        rf"(?:{_GO}|way to|route to) (?P<goal>.+?),? {_FROM} (?P<start>.+)",
    )
)


def plain(words: str) -> str:
    """The text in lower case, with single spaces, and without closing punctuation or quotes."""
    return " ".join(words.lower().replace("’", "'").split()).strip(" .?!\"'“”")


def split_query(query: str) -> tuple[str, str] | None:
    """The start's and the goal's descriptions."""
    if len(query) <= MAX_WORDS_CHARS:
        for shape in _SHAPES:
            if match := shape.search(plain(query)):
                return match["start"], match["goal"]
    return None
