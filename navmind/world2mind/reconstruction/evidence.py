"""Instances from uncertain masks. Every view of one has a say in what it is, and whether it is there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from navmind.core.labels import canonical, is_structure
from navmind.mapping.walls import Walls
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.base import Naming, ScoredMaskSource
from navmind.world2mind.perception.masks import resized_to
from navmind.world2mind.reconstruction.alignment import Alignment
from navmind.world2mind.reconstruction.instances import clusters_by_category, make_instance
from navmind.world2mind.reconstruction.scene import Instance, ranked, with_chances
from navmind.world2mind.reconstruction.voxels import Voxels

_SAMPLES = 48  # of an instance's voxels
_ON_THE_SURFACE_M, _PER_M = 0.1, 0.05
_BEST_VIEW_M = 2.5
_HALF_SURE = 0.5  # good views
_TRIM = 0.02


class Witness:
    """Keeps what each frame showed, and then asks the frames about each instance."""

    def __init__(self, source: ScoredMaskSource) -> None:
        self._source = source
        self._views: list[tuple[DepthFrame, Naming]] = []

    def watch(self, frame: DepthFrame) -> None:
        if naming := self._source.naming(frame):
            self._views.append((resized_to(frame, naming.places.shape[:2]), naming))

    def instances(self, alignment: Alignment, walls: Walls) -> list[Instance]:
        names = list(map(canonical, self._source.categories))
        parts = [part for _, part in clusters_by_category(alignment.voxels, names, walls)]
        if not parts:
            return []
        # A part that was misnamed in a few views takes the name that most give it, and joins its whole.
        votes, _ = self._votes(parts)
        own = np.array([part.categories[0] - 1 for part in parts])
        best = (votes * ~np.array(list(map(is_structure, names)))).argmax(axis=1)
        renamed = np.where(
            votes[np.arange(len(own)), own] < 0.3 * votes[np.arange(len(own)), best], best, own
        )
        voxels = Voxels.joined(
            [replace(p, categories=np.full(len(p), n + 1)) for p, n in zip(parts, renamed)]
        )
        parts = [_trimmed(part) for _, part in clusters_by_category(voxels.merged(), names, walls)]
        if not parts:
            return []
        votes, views = self._votes(parts)
        instances = []
        for part, its_votes, seen in zip(parts, votes, views):
            chances = its_votes / (its_votes.sum() + 1e-9)
            instance = make_instance(0, names[part.categories[0] - 1], part, alignment)
            score = seen / (seen + _HALF_SURE)
            instances.append(with_chances(instance, names, chances, score))
        return ranked(instances)

    def _votes(self, parts: Sequence[Voxels]) -> tuple[np.ndarray, np.ndarray]:
        """The (parts, categories) votes of the views, and how many good views those make."""
        points = np.concatenate([_sample(part) for part in parts]).T
        owners, count = np.repeat(np.arange(len(parts)), _SAMPLES), len(self._source.categories)
        votes = np.zeros((len(parts), count))
        for frame, (places, chances) in self._views:
            pose, (height, width) = frame.camera_to_world, frame.depth.shape
            x, y, z = frame.intrinsics @ pose[:3, :3].T @ (points - pose[:3, 3:])
            u, v = (np.rint(one / z.clip(1e-3)).astype(int) for one in (x, y))
            (rows,) = np.nonzero((z > 0.1) & (u >= 0) & (u < width) & (v >= 0) & (v < height))
            rows = rows[z[rows] < frame.depth[v[rows], u[rows]] + _ON_THE_SURFACE_M + _PER_M * z[rows]]
            weights = chances[v[rows], u[rows]] / (_SAMPLES * (1 + (z[rows, None] / _BEST_VIEW_M) ** 2))
            cells = owners[rows, None] * count + places[v[rows], u[rows]]
            votes += np.bincount(cells.ravel(), weights.ravel(), votes.size).reshape(votes.shape)
        return votes, votes.sum(axis=1)


def _sample(part: Voxels) -> np.ndarray:
    """`_SAMPLES` of its points, drawn evenly by their hits."""
    totals = np.cumsum(part.hits)
    return part.points[np.searchsorted(totals, (np.arange(_SAMPLES) + 0.5) * totals[-1] / _SAMPLES)]


def _trimmed(part: Voxels) -> Voxels:
    """The part without the fringe that depth's errors give it."""
    kept = np.ones(len(part), bool)
    for values in part.points.T:
        order = values.argsort(kind="stable")
        shares = np.cumsum(part.hits[order]) / part.hits.sum()
        low, high = values[order[np.searchsorted(shares, [_TRIM, 1 - _TRIM])]]
        kept &= (values >= low) & (values <= high)
    return part[kept]
