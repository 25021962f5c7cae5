"""Instances from uncertain masks. Every view of one has a say in what it is, and whether it is there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from navmind.core.labels import canonical, is_structure
from navmind.mapping.walls import Walls
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.base import Naming, ScoredMaskSource
from navmind.world2mind.perception.masks import resized_to
from navmind.world2mind.reconstruction.alignment import MAX_DEPTH_M, Alignment
from navmind.world2mind.reconstruction.instances import clusters_by_category, make_instance
from navmind.world2mind.reconstruction.scene import Instance, ranked, with_chances
from navmind.world2mind.reconstruction.voxels import Voxels

_SAMPLES = 48  # of an instance's voxels
_ON_THE_SURFACE_M, _PER_M = 0.1, 0.05
_BEST_VIEW_M = 2.5
_HALF_SURE = 0.5  # good views
_TRIM = 0.02
_THROUGH = 1.0
_NAMED = 0.35
_FRINGE = 0.5


class Witness:
    """Keeps what each frame showed, and then asks the frames about each instance."""

    def __init__(self, source: ScoredMaskSource) -> None:
        self._source = source
        self._views: list[tuple[DepthFrame, Naming]] = []

    def watch(self, frame: DepthFrame) -> None:
        if naming := self._source.naming(frame):
            self._views.append((resized_to(frame, naming.places.shape[:2]), naming))

    def carved(self, alignment: Alignment) -> Alignment:
        """Drop the voxels that most views see through, and let every view of the others vote on their names.

        An error in depth moves a point along its ray, and so out of its object's outline in other views.
        """
        voxels = alignment.voxels
        solid, empty, named, shown = np.zeros((4, len(voxels)), np.float32)
        for rows, gaps, weights, (places, chances) in self._sightings(voxels.points):
            solid[rows] += weights * (gaps <= 1)
            empty[rows] += weights * (gaps > 1)
            named[rows] += weights * (chances * (places + 1 == voxels.categories[rows, None])).sum(axis=1)
        shown = solid + empty
        voxels = replace(voxels, shares=named / (shown + 1e-9))
        return replace(alignment, voxels=voxels[empty <= _THROUGH * solid])

    def instances(self, alignment: Alignment, walls: Walls) -> list[Instance]:
        names = list(map(canonical, self._source.categories))
        voxels = alignment.voxels[alignment.voxels.shares >= _NAMED]
        parts = [part for _, part in clusters_by_category(voxels, names, walls)]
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
        points = np.concatenate([_sample(part) for part in parts])
        owners, count = np.repeat(np.arange(len(parts)), _SAMPLES), len(self._source.categories)
        votes = np.zeros((len(parts), count))
        for rows, _, weights, (places, chances) in self._sightings(points):
            cells, ballots = owners[rows, None] * count + places, weights[:, None] * chances / _SAMPLES
            votes += np.bincount(cells.ravel(), ballots.ravel(), votes.size).reshape(votes.shape)
        return votes, votes.sum(axis=1)

    def _sightings(self, points: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, Naming]]:
        """For each view, the rows of the points that it does not hide, and three things of each.

        They are how far the point lies before the surface, in tolerances; the view's weight; and the naming.
        """
        columns = np.ascontiguousarray(points.T, np.float32)
        for frame, (places, chances) in self._views:
            height, width = frame.depth.shape
            to_image = (frame.intrinsics @ np.linalg.inv(frame.camera_to_world)[:3]).astype(np.float32)
            z = to_image[2, :3] @ columns + to_image[2, 3]
            (rows,) = np.nonzero((z > 0.1) & (z < MAX_DEPTH_M))
            z = z[rows]
            u, v = (to_image[:2, :3] @ columns.take(rows, axis=1) + to_image[:2, 3:]) / z + 0.5
            (inside,) = np.nonzero((u >= 0) & (u < width) & (v >= 0) & (v < height))
            pixels, z = v[inside].astype(int) * width + u[inside].astype(int), z[inside]
            gaps = (frame.depth.take(pixels) - z) / (_ON_THE_SURFACE_M + _PER_M * z)
            (shown,) = np.nonzero(gaps > -1)
            naming = (one.reshape(height * width, -1)[pixels[shown]] for one in (places, chances))
            yield rows[inside[shown]], gaps[shown], 1 / (1 + (z[shown] / _BEST_VIEW_M) ** 2), Naming(*naming)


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
