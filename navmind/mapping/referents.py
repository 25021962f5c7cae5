"""Reading a description back: every thing that it fits, taken literally."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence

from navmind.core.labels import head_word, noun_phrase
from navmind.core.objects import SceneObject
from navmind.mapping.landmarks import rests_on

_DESCRIPTION = re.compile(r"the (?:(larg|small)e(?:r|st) )?(.+?)(?: (on|nearest|farthest from) the (.+))?")
_TIE_M = 0.25
_TIE_RATIO = 1.1


def called(label: str, things: Sequence[SceneObject]) -> list[SceneObject]:
    """All that a person might call by this label.

    A coffee table is a table and an armchair a chair; and a plain "table" may be a coffee table.
    """
    name, bare = noun_phrase(label), head_word(label)
    return [t for t in things if noun_phrase(t.label).endswith(name) or noun_phrase(t.label) == bare]


def _least(
    things: list[SceneObject], measure: Callable[[SceneObject], float], tie: float
) -> list[SceneObject]:
    least = min(map(measure, things), default=0)
    return [thing for thing in things if measure(thing) <= least + tie]


def referents(description: str, things: Sequence[SceneObject]) -> list[SceneObject]:
    """A near tie counts for both sides."""
    match = _DESCRIPTION.fullmatch(description)
    if match is None:
        return []
    size, label, relation, other = match.groups()
    named = called(label, things)
    if size:
        sign = -1 if size == "larg" else 1
        return _least(named, lambda thing: sign * math.log(thing.box.area + 1e-9), math.log(_TIE_RATIO))
    if relation is None:
        return named
    anchors = called(other, things)
    if relation == "on":
        return [thing for thing in named if any(rests_on(thing, anchor) for anchor in anchors)]
    if len(anchors) != 1:
        return named if anchors else []
    sign = 1 if relation == "nearest" else -1
    return _least(named, lambda thing: sign * math.dist(thing.box.centre, anchors[0].box.centre), _TIE_M)
