"""Reading a description back: every thing that it fits, taken literally."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from navmind.core.labels import head_word, noun_phrase
from navmind.core.objects import SceneObject
from navmind.mapping.landmarks import rests_on

_DESCRIPTION = re.compile(r"the (?:(larg|small)e(?:r|st) )?(.+?)(?: (on|nearest|farthest from) the (.+))?")
TIE_M = 0.25
_TIE_RATIO = 1.1


@lru_cache(maxsize=2**16)
def may_mean(words: str, label: str) -> bool:
    """Whether a person might use these words for a thing with that label.

    A coffee table is a table and an armchair a chair; and a plain "table" may be a coffee table.
    """
    name = noun_phrase(label)
    return name.endswith(noun_phrase(words)) or name == head_word(words)


def called(words: str, things: Sequence[SceneObject]) -> list[SceneObject]:
    """All that a person might call by these words."""
    return [thing for thing in things if may_mean(words, thing.label)]


def _least(
    things: list[SceneObject], measure: Callable[[SceneObject], float], tie: float
) -> list[SceneObject]:
    least = min(map(measure, things), default=0)
    return [thing for thing in things if measure(thing) <= least + tie]


def read_description(description: str) -> tuple[str | None, str, str | None, str | None] | None:
    """Its parts: "larg" or "small", the noun, the relation, and the noun that it is related to."""
    match = _DESCRIPTION.fullmatch(description)
    return (match[1], match[2], match[3], match[4]) if match else None


def referents(description: str, things: Sequence[SceneObject]) -> list[SceneObject]:
    """A near tie counts for both sides."""
    parts = read_description(description)
    if parts is None:
        return []
    size, label, relation, other = parts
    named = called(label, things)
    if size:
        sign = -1 if size == "larg" else 1
        return _least(named, lambda thing: sign * math.log(thing.box.area + 1e-9), math.log(_TIE_RATIO))
    if other is None:
        return named
    anchors = called(other, things)
    if relation == "on":
        return [thing for thing in named if any(rests_on(thing, anchor) for anchor in anchors)]
    if len(anchors) != 1:
        return named if anchors else []
    sign = 1 if relation == "nearest" else -1
    return _least(named, lambda thing: sign * math.dist(thing.box.centre, anchors[0].box.centre), TIE_M)
