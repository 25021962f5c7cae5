"""Group voxels into things, by the regions that showed them together and by what those looked like."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax

from navmind.world2mind.perception.vocabulary import size_fit
from navmind.world2mind.recognition.shapes import connected
from navmind.world2mind.recognition.votes import Votes
from navmind.world2mind.reconstruction.voxels import VOXEL_M

TEMPERATURE = 100.0
_TOGETHER, _ALIKE, _JOIN = 0.3, 0.9, 0.88
_DOUBT = 0.3  # of a view: two groups that one poor crop showed together are not yet one
_PAIRS_AT_ONCE = 20_000
_TRIM = 2  # percent of a group's voxels, which may be strays


def members(groups: np.ndarray) -> csr_matrix:
    """(groups, items): 1 where the item is in the group."""
    return csr_matrix((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)


def rows_of(groups: np.ndarray) -> list[np.ndarray]:
    """The items of each group."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def bounds(points: np.ndarray, parts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """(parts, 3) twice: the low and the high corners."""
    corners = np.empty((2, len(parts), 3))
    for number, rows in enumerate(parts):
        strays = len(rows) * _TRIM // 100
        corners[:, number] = np.sort(points[rows], axis=0)[[strays, -1 - strays]]
    return corners[0], corners[1]


def fit_of(words: Sequence[str], low: np.ndarray, high: np.ndarray, floor_y: float) -> np.ndarray:
    return size_fit(words, (high - low)[:, ::2].max(axis=1) + VOXEL_M / 2, high[:, 1] - floor_y)


def between(pairs: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The pairs of groups that those pairs of items link, each once."""
    linked = np.sort(groups[pairs], axis=1).astype(np.int64)
    linked = linked[linked[:, 0] != linked[:, 1]]
    return np.column_stack(np.divmod(np.unique(linked @ [len(groups), 1]), len(groups)))


def group_voxels(pairs: np.ndarray, votes: Votes, texts: np.ndarray) -> np.ndarray:
    """A group for each voxel. In each round, neighbours join if each is the other's best match."""
    best_region = np.asarray(votes.weights.argmax(axis=1)).ravel()
    groups = connected(pairs[best_region[pairs[:, 0]] == best_region[pairs[:, 1]]], len(best_region))
    pairs, weights = between(pairs, groups), members(groups) @ votes.weights
    chances = softmax(TEMPERATURE * votes.embeddings @ texts.T, axis=1)
    while len(pairs):
        affinity = _affinity(weights, votes.crops, chances, pairs)
        best = np.zeros(weights.shape[0])
        np.maximum.at(best, pairs, affinity[:, None])
        sizes = np.bincount(groups)[pairs]
        # A crumb need not wait for its turn, or a wall would take one round for each.
        may_join = (affinity[:, None] == best[pairs]) | (sizes > 8 * sizes[:, ::-1])
        joining = (affinity > _JOIN) & may_join.all(axis=1)
        if not joining.any():
            break
        merged = connected(pairs[joining], len(best))
        groups, pairs, weights = merged[groups], between(pairs, merged), members(merged) @ weights
    return groups


def _affinity(weights: csr_matrix, crops: np.ndarray, chances: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """How alike each pair of groups is, and how often a crop that shows both has them in one region."""
    trust, shares = (weights @ members(crops).T).power(0.25), weights.tocoo()
    values = np.sqrt(shares.data) / np.asarray(trust[shares.row, crops[shares.col]]).ravel()
    roots = csr_matrix((values, (shares.row, shares.col)), weights.shape)
    looks = unit(np.sqrt(weights @ chances))

    def of(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        same, both = (np.asarray(m[one].multiply(m[other]).sum(axis=1)).ravel() for m in (roots, trust))
        return _TOGETHER * same / (both + _DOUBT) + _ALIKE * (looks[one] * looks[other]).sum(axis=1)

    return np.concatenate([of(*some.T) for some in np.array_split(pairs, 1 + len(pairs) // _PAIRS_AT_ONCE)])
