"""A labelled voxel cloud that takes points frame by frame, and grows with the scene alone."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from navmind.core.errors import InputError

VOXEL_M = 0.05
# A point is one integer, so that a plain sort groups a voxel's points, with the earliest first.
_CATEGORY_BITS, _SIDE_BITS, _HEIGHT_BITS, _FRAME_BITS = 11, 12, 9, 19
SHAPE = np.array([2**_SIDE_BITS, 2**_HEIGHT_BITS, 2**_SIDE_BITS])
MAX_CATEGORIES, MAX_FRAMES = 2**_CATEGORY_BITS - 1, 2**_FRAME_BITS
MAX_VOXELS = 10_000_000
_BATCH = 1_000_000
_OF_THE_BEST = 0.3  # two objects can share a voxel, as a book does with its table
_NO_NAME = 0.25  # the weight of a vote for nothing, since a detector misses more than it invents


@dataclass(frozen=True)
class Voxels:
    """One row for each category seen in each voxel, ordered by category."""

    points: np.ndarray
    """(n, 3) centres."""
    categories: np.ndarray
    hits: np.ndarray
    """How many points fell in it."""
    first_frames: np.ndarray
    shares: np.ndarray
    """The category's share of the voxel's votes, or 1 before a vote."""

    def __getitem__(self, rows: np.ndarray | slice) -> Voxels:
        return Voxels(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: Voxels) -> Voxels:
        return Voxels(*map(np.concatenate, zip(vars(self).values(), vars(other).values())))

    def __len__(self) -> int:
        return len(self.points)


def vote(voxels: Voxels) -> Voxels:
    """Let the views vote on each voxel's category, so that one false mask makes no object.

    It keeps the rows that are not outvoted, with their shares. The winner takes the others' hits.
    """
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


class VoxelIndex:
    """Finds the voxel that holds a point. The voxels are a cloud's, of one category."""

    def __init__(self, points: np.ndarray) -> None:
        self._corner = points.min(axis=0)
        self._keys = self._key(points)

    def _key(self, points: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(np.rint((points - self._corner) / VOXEL_M).astype(np.int64), -1, 0)
        return (x * 4 * SHAPE[2] + z) * 4 * SHAPE[1] + y  # with room for points outside the cloud

    def rows(self, points: np.ndarray) -> np.ndarray:
        """For (..., 3) points, their voxels' rows, or -1."""
        keys = self._key(points)
        rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[rows] == keys, rows, -1).astype(np.int32)


class VoxelCloud:
    def __init__(self, centre: np.ndarray) -> None:
        # Half a voxel off the round numbers, on which a model's floors and walls tend to lie.
        self.origin = (np.round(centre / VOXEL_M) - SHAPE // 2 - 0.5) * VOXEL_M
        self._keys, self._hits = np.empty(0, np.int64), np.empty(0, np.int64)
        self._waiting: list[np.ndarray] = []
        self._count = 0

    def add(self, cells: np.ndarray, categories: np.ndarray, frame: int) -> None:
        """Add a frame's points. ``cells`` is (3, n), in voxels from the origin, and within `SHAPE`."""
        x, y, z = cells.astype(np.int64)
        keys = ((categories.astype(np.int64) << _SIDE_BITS | x) << _SIDE_BITS | z) << _HEIGHT_BITS | y
        self._waiting.append(keys << _FRAME_BITS | frame)
        self._count += len(keys)
        if self._count > _BATCH:
            self._merge()

    def voxels(self) -> Voxels:
        self._merge()
        rest, frames = np.divmod(self._keys, MAX_FRAMES)
        categories, x, z, y = np.unravel_index(rest, (MAX_CATEGORIES + 1, *SHAPE[[0, 2, 1]]))
        points = (np.column_stack([x, y, z]) + 0.5) * VOXEL_M + self.origin
        return Voxels(points, categories, self._hits, frames, np.ones(len(points), np.float32))

    def _merge(self) -> None:
        if not self._count:
            return
        fresh = np.sort(np.concatenate(self._waiting))
        self._waiting, self._count = [], 0
        starts = _starts(fresh)
        keys = np.concatenate([self._keys, fresh[starts]])
        hits = np.concatenate([self._hits, np.diff(starts, append=len(fresh))])
        order = keys.argsort(kind="stable")  # quick on two sorted runs
        starts = _starts(keys[order])
        self._keys, self._hits = keys[order[starts]], np.add.reduceat(hits[order], starts)
        if len(self._keys) > MAX_VOXELS:
            raise InputError(
                f"the depth images fill more than {MAX_VOXELS:,} voxels, far more than a building does. "
                "Are the depth's units and the poses right?"
            )


def _starts(keys: np.ndarray) -> np.ndarray:
    """Where each voxel's run begins."""
    voxels = keys >> _FRAME_BITS
    return np.flatnonzero(np.append(True, voxels[1:] != voxels[:-1]))
