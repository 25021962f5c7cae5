"""Group voxels into objects, by the regions that showed them together and by what those looked like."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax

from navmind.world2mind.recognition.votes import Votes, unit
from navmind.world2mind.reconstruction.points import between, connected, members

TEMPERATURE = 100.0
_TOGETHER, _ALIKE, _JOIN = 0.3, 0.9, 0.88
_DOUBT = 0.3  # of a view: two groups that one poor crop showed together are not yet one
_PAIRS_AT_ONCE = 20_000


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
