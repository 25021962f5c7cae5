"""Views vote on what each voxel is, so that one false mask makes no thing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from navmind.world2mind.reconstruction.voxels import VOXEL_M, Voxels

_OF_THE_BEST = 0.3  # two things can share a voxel, as a book does with its table
_NO_NAME = 0.25  # the weight of a vote for nothing, since a detector misses more than it invents


def vote(voxels: Voxels) -> Voxels:
    """The rows that are not outvoted in their voxel, with their shares. The winner takes the others' hits."""
    if not len(voxels):
        return voxels
    _, places = np.unique(np.rint(voxels.points / VOXEL_M) @ [2**32, 1, 2**16], return_inverse=True)
    votes = voxels.hits * np.where(voxels.categories == 0, _NO_NAME, 1)
    best, winners = np.zeros(places.max() + 1), np.zeros(places.max() + 1, int)
    np.maximum.at(best, places, votes)
    winning = np.flatnonzero(votes == best[places])
    winners[places[winning]] = winning
    kept = votes >= _OF_THE_BEST * best[places]
    hits = voxels.hits.copy()
    np.add.at(hits, winners[places[~kept]], hits[~kept])
    return replace(voxels, hits=hits, shares=votes / np.bincount(places, votes)[places])[kept]
