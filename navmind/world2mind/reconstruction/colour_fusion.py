"""Fusing a bounded number of a tour's colour images into a voxel cloud, while the tour is mapped."""

from __future__ import annotations

import logging

import cv2
import numpy as np

from navmind.core.errors import InputError
from navmind.core.records import MAX_COORDINATE_M
from navmind.recordings.frames import DepthFrame, back_project
from navmind.world2mind.reconstruction.alignment import valid_pixels
from navmind.world2mind.reconstruction.colours import MAX_POINTS, SIDE, ColourCloud, voxel_cells, voxel_keys

log = logging.getLogger(__name__)

MAX_IMAGES = 240
_EARLY_SHARE = 0.3  # of the images may be taken at once; the rest are spread over the tour
_FINEST_M, _COARSER = 0.02, 1.5
_PIXELS, _PROBES = 40_000, 200  # of a frame that are fused, and that decide whether it is
_PATCH_M = 0.3
_LEAST_GAIN, _LEAST_GAINING_SHARE = 0.6, 0.15
_EDGE_SHARE = 0.06  # of the depth: a pixel so far off the plane of its neighbours floats between surfaces
_NEAREST_M = 0.7  # a nearer view is no sharper, at the size of a voxel
_FARTHEST_M = MAX_COORDINATE_M - 100  # for a camera, so that what it sees may be stored
_BATCH = 1_000_000


class ColourFusion:
    """Fuses the colour of the frames that `reconstruct` shows it.

    It decodes colour only if a frame shows something new, or nearer. A voxel's colour is the mean of its
    pixels, weighted towards near views. Voxels grow with the scene, so that there are never more than
    `MAX_POINTS`.
    """

    def __init__(self, frame_count: int) -> None:
        self._frame_count, self._frames, self._images = frame_count, 0, 0
        self._has_warned = False
        self._origin: np.ndarray | None = None
        self._voxel_m = _FINEST_M
        self._patch_weights: dict[int, float] = {}
        # The first part is merged. Each has keys and (4, n) sums: weighted red, green and blue, and weight.
        self._parts = [(np.empty(0, np.int64), np.empty((4, 0), np.float32))]

    def __call__(self, frame: DepthFrame) -> None:
        self._frames += 1
        share = _EARLY_SHARE + (1 - _EARLY_SHARE) * min(1, self._frames / max(1, self._frame_count))
        if self._images + 1 > MAX_IMAGES * share or not (patches := self._patches_if_wanted(frame)):
            return
        self._images += 1
        try:
            rgb = frame.rgb()
        except InputError as error:  # depth and labels are enough to plan with
            if not self._has_warned:
                log.warning("The picture of the place will lack some colour: %s", error)
            self._has_warned = True
            return
        for patch, weight in patches.items():
            self._patch_weights[patch] = self._patch_weights.get(patch, 0) + weight
        self._add(frame, rgb)

    def cloud(self) -> ColourCloud | None:
        """All that was fused so far. ``None`` if no frame gave any colour."""
        keys, sums = self._merged()
        if self._origin is None or not len(keys):
            return None
        colours = np.rint(sums[:3] / sums[3]).clip(0, 255).astype(np.uint8).T
        return ColourCloud.pack(self._origin, self._voxel_m, keys, colours)

    def _patches_if_wanted(self, frame: DepthFrame) -> dict[int, float]:
        """The weight that the frame would add to each patch of space, or nothing if few would gain much."""
        grid = _grid(frame, _PROBES, shift=0)
        pixels = np.flatnonzero(valid_pixels(frame, grid))
        cells = np.floor((_rays(frame, grid, pixels) + frame.camera_to_world[:3, 3:]) / _PATCH_M) % SIDE
        patches = dict(zip(voxel_keys(cells).tolist(), _weights(frame.depth[grid].take(pixels)).tolist()))
        gaining = sum(
            weight > _LEAST_GAIN * self._patch_weights.get(patch, 0) for patch, weight in patches.items()
        )
        return patches if gaining >= _LEAST_GAINING_SHARE * len(patches) else {}

    def _add(self, frame: DepthFrame, rgb: np.ndarray) -> None:
        grid, depth, camera = _grid(frame, _PIXELS, self._images), frame.depth, frame.camera_to_world[:3, 3]
        if self._origin is None:  # half a voxel off the round numbers, on which a model's walls tend to lie
            self._origin = (np.round(camera / _FINEST_M) - SIDE // 2 - 0.5) * _FINEST_M
        shrinks = rgb.shape[1] > depth.shape[1]
        rgb = cv2.resize(
            rgb, depth.shape[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
        red, green, blue = channels = np.array(cv2.split(rgb[grid]))
        on_a_surface = abs(cv2.Laplacian(depth, -1)[grid]) < _EDGE_SHARE * depth[grid]
        # Pure black is what the colour camera did not see.
        pixels = np.flatnonzero(valid_pixels(frame, grid) & on_a_surface & ((red | green | blue) > 0))
        start = ((camera - self._origin) / self._voxel_m).astype(np.float32)[:, None]
        cells = _rays(frame, grid, pixels) / np.float32(self._voxel_m) + start
        if not len(pixels) or cells.min() < 0 or cells.max() >= SIDE or abs(camera).max() > _FARTHEST_M:
            return
        weights = _weights(depth[grid].take(pixels))
        sums = np.vstack([channels.reshape(3, -1).take(pixels, axis=1) * weights, weights])
        self._parts.append(_summed(voxel_keys(cells), sums))
        if sum(len(keys) for keys, _ in self._parts[1:]) > _BATCH:
            self._merged()

    def _merged(self) -> tuple[np.ndarray, np.ndarray]:
        keys, sums = _summed(*(np.hstack(arrays) for arrays in zip(*self._parts)))
        while len(keys) > MAX_POINTS:
            keys, sums = _summed(voxel_keys((voxel_cells(keys) + 0.5) / _COARSER), sums)
            self._voxel_m *= _COARSER
        self._parts = [(keys, sums)]
        return keys, sums


def _grid(frame: DepthFrame, pixels: int, shift: int) -> tuple[slice, slice]:
    """About so many of the frame's pixels. Each shift gives others."""
    stride = max(1, round((frame.depth.size / pixels) ** 0.5))
    return slice(shift * 5 // 3 % stride, None, stride), slice(shift % stride, None, stride)


def _rays(frame: DepthFrame, grid: tuple[slice, slice], pixels: np.ndarray) -> np.ndarray:
    return back_project(frame, *grid).reshape(3, -1).take(pixels, axis=1)


def _weights(depths: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(depths, _NEAREST_M) ** 2


def _summed(keys: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and the total of each one's columns."""
    distinct, rows = np.unique(keys, return_inverse=True)
    return distinct, np.array([np.bincount(rows, values, len(distinct)) for values in sums], np.float32)
