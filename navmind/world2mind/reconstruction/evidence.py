"""What all the views of a point say of it: whether anything is there, and what."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from navmind.core.labels import is_background
from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.base import Naming, ScoredMaskSource
from navmind.world2mind.perception.masks import resized_to
from navmind.world2mind.reconstruction.alignment import MAX_DEPTH_M, Alignment

_ON_THE_SURFACE_M, _PER_M = 0.1, 0.05  # how far a point may be from it, and more for each metre of depth
_BEST_VIEW_M = 2.5  # a view from this far weighs a half
_LEAST_CHANCE = 0.01
_SURELY_NAMED = 0.5  # the share of its views from which an object's voxel stays, though they see through it


class Witness:
    """Keeps what each frame showed, and then asks the frames about points."""

    def __init__(self, source: ScoredMaskSource) -> None:
        self._source, self.categories = source, source.categories
        self._views: list[tuple[DepthFrame, Naming]] = []

    def watch(self, frame: DepthFrame) -> None:
        if naming := self._source.naming(frame):
            self._views.append((resized_to(frame, naming.places.shape[:2]), naming))

    def carved(self, alignment: Alignment) -> Alignment:
        """Drop the voxels that most views see through, and let every view of the others vote on their names.

        An error in depth moves a point along its ray, and so out of its object's outline in other views. One
        that stays inside it is kept, or views that graze a bed would make free floor of it.
        """
        voxels = alignment.voxels
        solid, empty, named = np.zeros((3, len(voxels)), np.float32)
        for rows, gaps, weights, (places, chances) in self._sightings(voxels.points):
            solid[rows] += weights * (gaps <= 1)
            empty[rows] += weights * (gaps > 1)
            named[rows] += weights * (chances * (places + 1 == voxels.categories[rows, None])).sum(axis=1)
        shares = named / (solid + empty + 1e-9)
        is_object = ~np.array([True, *map(is_background, self.categories)])[voxels.categories]
        kept = (empty <= solid) | (is_object & (shares >= _SURELY_NAMED))
        return replace(alignment, voxels=replace(voxels, shares=shares)[kept])

    def votes(self, points: np.ndarray) -> tuple[csr_matrix, np.ndarray]:
        """The (points, categories) votes of the views, and the weight of those that showed each point."""
        shape = len(points), len(self.categories)
        ballots, shown = [(np.empty(0, np.float32), np.empty(0, int), np.empty(0, int))], np.zeros(shape[0])
        for rows, _, weights, (places, chances) in self._sightings(points):
            shown[rows] += weights
            which, _ = kept = np.nonzero(chances >= _LEAST_CHANCE)
            ballots.append((weights[which] * chances[kept], rows[which], places[kept]))
        values, *cells = map(np.concatenate, zip(*ballots))
        return csr_matrix((values, cells), shape), shown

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
