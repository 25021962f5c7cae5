"""Objects that grouping loses in a larger one, as a sink in its counter, though some views name them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from navmind.world2mind.recognition.votes import Votes
from navmind.world2mind.reconstruction.points import connected, rows_of, touching

_SURE = 0.5  # a region's chance of a word
_LEAST_SHARE = 0.1  # of a voxel's votes
_OF_THE_PEAK = 0.4
_LEAST_VOXELS = 4
_HALF_SURE = 10.0, 1.0, 0.15  # votes, views, and the share of all the votes there; each halves the score


def find_details(
    points: np.ndarray, votes: Votes, support: np.ndarray, chances: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Find where regions that are sure of one word agree. ``chances`` has that word's, for each region.

    Each detail is its voxels, the votes that each sure region gave it, and its score.
    """
    sure = chances * (chances > _SURE)
    named = votes.weights @ sure
    candidates = np.flatnonzero(named > _LEAST_SHARE * support)
    for blob in _blobs(points, candidates):
        for rows in _blobs(points, blob[named[blob] > _OF_THE_PEAK * named[blob].max()]):
            weights = np.asarray(votes.weights[rows].sum(axis=0)).ravel() * sure
            total, views = weights.sum(), len(set(votes.crops[weights > 0]))
            evidence = np.array([total, views, total / support[rows].sum()])
            yield rows, weights, float(np.prod(evidence / (evidence + _HALF_SURE)))


def _blobs(points: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    if len(rows) < _LEAST_VOXELS:
        return []
    parts = rows_of(connected(touching(points[rows]), len(rows)))
    return [rows[part] for part in parts if len(part) >= _LEAST_VOXELS]
