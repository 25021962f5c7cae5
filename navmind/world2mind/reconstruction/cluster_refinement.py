"""Merge and split clusters by size priors.

Occlusion cuts one object apart, and two that touch make one cluster.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans

from navmind.core.geometry import Box
from navmind.core.labels import head_word, noun_phrase
from navmind.mapping.walls import Walls
from navmind.world2mind.perception.vocabulary import size_fit
from navmind.world2mind.reconstruction.voxels import VOXEL_M

# For furniture that comes in sets or is often half hidden: the least footprint of a whole one (m²), and its
# greatest side (m). These are limits, unlike the typical sizes in perception/vocabulary.py.
_USUAL = {
    "chair": (0.14, 0.85),
    "stool": (0.08, 0.7),
    "armchair": (0.4, 1.25),
    "nightstand": (0.12, 0.85),
    "bed": (1.3, 2.6),
    "desk": (0.55, 2.4),
    "dog bed": (0.2, 1.4),
    "refrigerator": (0.3, 1.4),
    "toilet": (0.2, 1.0),
    "cabinet": (0.16, math.inf),
    "table": (0.13, math.inf),
    "sofa": (0.9, math.inf),
}
_OVER_M = 1.5 * VOXEL_M
_GAP_M = 0.35
_CRUMB_GAP_M, _CRUMB_SHARE = 0.3, 0.25
_TOO_LONG = 1.25


def _usual(label: str) -> tuple[float, float]:
    return _USUAL.get(noun_phrase(label)) or _USUAL.get(head_word(label), (0.0, math.inf))


def box_fit(words: Sequence[str], low: np.ndarray, high: np.ndarray, floor_y: float) -> np.ndarray:
    """(boxes, words): `size_fit` for boxes with these corners."""
    return size_fit(words, (high - low)[:, ::2].max(axis=1) + VOXEL_M / 2, high[:, 1] - floor_y)


def join(clusters: list[np.ndarray], points: np.ndarray, label: str, walls: Walls) -> list[np.ndarray]:
    """Merge each cluster, as rows of ``points``, into the nearest larger one of which it can be a piece."""
    least_m2, longest_m = _usual(label)
    wholes: list[np.ndarray] = []
    bounds: list[tuple[np.ndarray, np.ndarray]] = []
    for rows in sorted(clusters, key=len, reverse=True):
        piece = points[rows]
        low, high = piece.min(axis=0), piece.max(axis=0)
        owners, centre = [], tuple((low + high)[::2] / 2)
        for index, (its_low, its_high) in enumerate(bounds):
            apart = np.maximum(np.maximum(low - its_high, its_low - high), 0)
            gap_m = math.hypot(*apart[::2])
            if gap_m > _GAP_M:
                continue
            box = Box(its_low[0], its_high[0], its_low[2], its_high[2])
            if walls.separate(centre, box) and not walls.touch(centre):
                continue
            over = ((piece > its_low - _OVER_M) & (piece < its_high + _OVER_M))[:, ::2].all(
                axis=1
            ).mean() > 0.5
            crumb = math.hypot(*apart) <= _CRUMB_GAP_M and len(rows) <= _CRUMB_SHARE * len(wholes[index])
            joined_m = (np.maximum(high, its_high) - np.minimum(low, its_low))[::2].max()
            partial = min((high - low)[::2].prod(), (its_high - its_low)[::2].prod()) < least_m2
            if over or ((crumb or partial) and joined_m <= longest_m):
                owners.append((gap_m, index))
        if owners:
            _, index = min(owners)
            wholes[index] = np.concatenate([wholes[index], rows])
            bounds[index] = np.minimum(low, bounds[index][0]), np.maximum(high, bounds[index][1])
        else:
            wholes.append(rows)
            bounds.append((low, high))
    return wholes


def split(rows: np.ndarray, points: np.ndarray, label: str) -> list[np.ndarray]:
    """Cut a cluster that is far longer than one such object into the fewest parts that are not."""
    _, longest_m = _usual(label)
    plan = points[rows, ::2]
    parts = [rows]
    if np.ptp(plan, axis=0).max() > _TOO_LONG * longest_m:
        for count in range(2, min(len(rows), 8)):
            groups = KMeans(count, n_init=3, random_state=0).fit_predict(plan)
            parts = [rows[groups == group] for group in range(count)]
            if all(np.ptp(points[part, ::2], axis=0).max() <= 1.1 * longest_m for part in parts):
                break
    return parts
