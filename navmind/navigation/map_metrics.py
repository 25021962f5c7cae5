"""How well a predicted map's landmarks match the true ones. Doorways are left out on both sides."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from navmind.core.geometry import Box
from navmind.core.labels import noun_phrase
from navmind.core.records import DOORWAY, CognitiveMap

MATCH_M = 1.0


def _match(
    predicted: CognitiveMap, truth: CognitiveMap, worth: Callable[[Box, Box], float]
) -> tuple[float, int, int]:
    """The greatest total worth of one-to-one pairs with the same label, and the two landmark counts."""
    guesses, facts = (
        [(noun_phrase(lm.label), lm.bbox) for lm in side.landmarks if noun_phrase(lm.label) != DOORWAY]
        for side in (predicted, truth)
    )
    table = np.array([[worth(a, b) if label == other else 0.0 for other, b in facts] for label, a in guesses])
    table = table.reshape(len(guesses), len(facts))
    return float(table[linear_sum_assignment(table, maximize=True)].sum()), len(guesses), len(facts)


def landmark_iou(predicted: CognitiveMap, truth: CognitiveMap) -> float:
    """The mean IoU over true landmarks, from 0 to 1."""
    total, _, facts = _match(predicted, truth, Box.iou)
    return total / facts if total else 0.0


def landmark_f1(predicted: CognitiveMap, truth: CognitiveMap) -> float:
    hits, guesses, facts = _match(predicted, truth, lambda a, b: math.dist(a.centre, b.centre) <= MATCH_M)
    return 2 * hits / (guesses + facts) if hits else 0.0
