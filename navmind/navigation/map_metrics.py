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
    predicted: CognitiveMap, truth: CognitiveMap, score: Callable[[Box, Box], float]
) -> tuple[float, int, int]:
    """The greatest total score of one-to-one pairs with the same label, and the two landmark counts."""
    found, true = (
        [(noun_phrase(lm.label), lm.bbox) for lm in side.landmarks if noun_phrase(lm.label) != DOORWAY]
        for side in (predicted, truth)
    )
    table = np.array([[score(a, b) if label == other else 0.0 for other, b in true] for label, a in found])
    table = table.reshape(len(found), len(true))
    return float(table[linear_sum_assignment(table, maximize=True)].sum()), len(found), len(true)


def landmark_iou(predicted: CognitiveMap, truth: CognitiveMap) -> float:
    """The mean IoU over true landmarks, from 0 to 1."""
    total, _, true = _match(predicted, truth, Box.iou)
    return total / true if total else 0.0


def _is_near(a: Box, b: Box) -> bool:
    return math.dist(a.centre, b.centre) <= MATCH_M


def landmark_precision(predicted: CognitiveMap, truth: CognitiveMap) -> float:
    """The share of predicted landmarks that match a true one. Unlike the IoU, it falls with each guess."""
    hits, found, _ = _match(predicted, truth, _is_near)
    return hits / found if hits else 0.0


def landmark_f1(predicted: CognitiveMap, truth: CognitiveMap) -> float:
    hits, found, true = _match(predicted, truth, _is_near)
    return 2 * hits / (found + true) if hits else 0.0
