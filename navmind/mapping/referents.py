"""Finding every object that a description fits, taken literally."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from navmind.core.labels import canonical, head_word, noun_phrase, singular
from navmind.core.records import SceneObject
from navmind.mapping.landmarks import rests_on

_DESCRIPTION = re.compile(r"the (?:(larg|small)e(?:r|st) )?(.+?)(?: (on|nearest|farthest from) the (.+))?")
TIE_M = 0.25
_TIE_RATIO = 1.1

_Means = Callable[[str, str], bool]


@lru_cache(maxsize=2**16)
def may_mean(words: str, label: str) -> bool:
    """Whether a person might use these words for an object with that label.

    A coffee table is a table, an armchair a chair and a washer/dryer a dryer; and a plain "table" may be a
    coffee table.
    """
    said, names = noun_phrase(words), map(noun_phrase, canonical(label).split("/"))
    return any(name.endswith(said) or name == head_word(words) or head_word(name) == said for name in names)


def spells(words: str, label: str) -> bool:
    """`may_mean` with no synonyms."""
    said, name = singular(words), singular(label)
    return name.endswith(said) or name == said.rpartition(" ")[2]


def called(words: str, objects: Sequence[SceneObject], means: _Means = may_mean) -> list[SceneObject]:
    """The objects that a person might call by these words."""
    return [obj for obj in objects if means(words, obj.label)]


def _least(
    objects: list[SceneObject], measure: Callable[[SceneObject], float], tie: float
) -> list[SceneObject]:
    least = min(map(measure, objects), default=0)
    return [obj for obj in objects if measure(obj) <= least + tie]


def referents(
    description: str, objects: Sequence[SceneObject], means: _Means = may_mean
) -> list[SceneObject]:
    """The objects that the description fits. A near tie counts for both sides."""
    parts = _DESCRIPTION.fullmatch(description)
    if parts is None:
        return []
    size, label, relation, other = parts.groups()
    named = called(label, objects, means)
    if size:
        sign = -1 if size == "larg" else 1
        return _least(named, lambda obj: sign * math.log(obj.box.area + 1e-9), math.log(_TIE_RATIO))
    if other is None:
        return named
    anchors = called(other, objects, means)
    if relation == "on":
        return [obj for obj in named if any(rests_on(obj, anchor) for anchor in anchors)]
    if len(anchors) != 1:
        return named if anchors else []
    sign = 1 if relation == "nearest" else -1
    return _least(named, lambda obj: sign * math.dist(obj.box.centre, anchors[0].box.centre), TIE_M)
