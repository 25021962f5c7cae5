"""Where something unseen could still change which object a description means."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navmind.core.geometry import Point
from navmind.core.records import SceneObject
from navmind.planners.requests.meanings import Meanings, Notes
from navmind.planners.requests.phrases import SIZE_OF, Phrase
from navmind.planners.requests.table import PlaceTable
from navmind.world2mind.reconstruction.scene import Instance

_BELIEVED, _SURELY_NAMED = 0.5, 0.7
_NEAR_M, _BESIDE_M = 5.5, 1.5  # from its anchor: the most for "nearest", and for "on" and the like
_CLEARLY_M = 0.5  # nobody says "nearest" of a near tie
_APART_M = 0.3  # nearer, two instances may be pieces of one object
_LESS_LIKELY = 0.15


@dataclass(frozen=True)
class Doubt:
    """How much it matters to see each place. By default, all matter alike."""

    centres: Sequence[Point] = ()
    radius_m: float = 0
    within: float = 1
    elsewhere: float = 1
    fits: bool = False
    """Whether something seen fits the words, so that it serves once these places are seen."""

    def worth(self, points: np.ndarray) -> np.ndarray:
        is_within = np.zeros(points.shape[:-1], bool)
        for centre in self.centres:
            is_within |= np.linalg.norm(points - centre, axis=-1) < self.radius_m
        return np.where(is_within, self.within, self.elsewhere)


def doubt_about(phrase: Phrase, goal: Instance | None, table: PlaceTable, meanings: Meanings) -> Doubt:
    """``goal`` is the reader's best guess among what has been seen."""

    def things(one: Phrase) -> list[SceneObject]:
        weights = meanings.weights(one, Notes())
        return [table.things[row] for row in np.argsort(-weights, kind="stable") if weights[row]]

    relation = phrase.relations[0].name if phrase.relations else ""
    anchors = things(phrase.relations[0].anchors[0]) if relation else []
    centres = [anchor.box.centre for anchor in anchors]
    if not (goal and _is_believed(goal) and things(phrase)):
        if not anchors or relation == "farthest from":
            return Doubt()
        return Doubt(centres, _NEAR_M if relation == "nearest" else _BESIDE_M, elsewhere=_LESS_LIKELY)

    apart_m = math.dist(goal.box.centre, centres[0]) if anchors else 0
    has_rival = any(goal.box.gap(one.box) > _APART_M for one in things(Phrase(phrase.noun, phrase.is_known)))
    if relation == "farthest from":
        return Doubt(centres[:1], apart_m, _LESS_LIKELY, fits=True) if has_rival else Doubt(fits=True)
    if sizes := [word for word in phrase.modifiers if word in SIZE_OF]:
        # "The larger" is one of two, and "the largest" may have any number of rivals.
        return Doubt(elsewhere=float(not (has_rival and sizes[0].endswith("er"))), fits=True)
    if relation == "nearest" and anchors:
        if goal.box.gap(anchors[0].box) > _NEAR_M:
            return Doubt(centres[:1], _NEAR_M, elsewhere=_LESS_LIKELY)
        return Doubt(centres[:1], apart_m - _CLEARLY_M, elsewhere=0, fits=True)
    return Doubt(elsewhere=0, fits=True)


def _is_believed(thing: Instance) -> bool:
    """A network's object has a low score while it has few views, so it is enough that they agree."""
    is_agreed = thing.is_on_the_map and thing.label_scores.get(thing.label, 0) >= _SURELY_NAMED
    return is_agreed or thing.belief >= _BELIEVED
