"""Which parts of which frames the networks look at. Most of a tour shows bare wall, which depth can tell."""

from __future__ import annotations

import heapq
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from navmind.recordings.frames import DepthFrame, back_project
from navmind.world2mind.perception.masks import resized
from navmind.world2mind.reconstruction.alignment import valid_pixels
from navmind.world2mind.reconstruction.points import grid_cells
from navmind.world2mind.reconstruction.voxels import VOXEL_M, VoxelIndex

log = logging.getLogger(__name__)

FLOOR_M, OVERHEAD_M = 0.075, 2.15
_ON_A_WALL = 0.04  # the worth of a wall's voxel, where a picture may hang, beside one of furniture
_SPAN_M = 2.4  # the best width of view at an object: it shows a bed whole, and still a vase
_SPAN_SPREAD = 0.55
_SIDES = (1.0, 0.66, 0.44)  # of the frame's short side
_LEARNT = 0.7  # of what a voxel has left to show, by an ideal view
_SAMPLES = 24  # along a crop's side
_WORTHWHILE = 12.0  # voxels
_MUCH_MISSED = 0.4
_SHORT_SIDE_PX = 120


class Crop(NamedTuple):
    """A square in a keyframe, in the pixels of its depth."""

    keyframe: int
    top: int
    left: int
    side: int

    def of(self, image: np.ndarray, shape: tuple[int, ...] | None = None) -> np.ndarray:
        """Its part of the depth image, or of a larger one of the same view if given the depth's shape."""
        down, across = np.divide(image.shape[:2], shape or image.shape[:2])
        rows = slice(round(self.top * down), round((self.top + self.side) * down))
        return image[rows, round(self.left * across) : round((self.left + self.side) * across)]


def shrunk(frame: DepthFrame) -> DepthFrame:
    """Thin the depth to about a pixel for each voxel, and set it to 0 wherever the map does not trust it."""
    stride = max(1, round(min(frame.depth.shape) / _SHORT_SIDE_PX))
    grid = (slice(stride // 2, None, stride),) * 2
    depth = frame.depth[grid] * valid_pixels(frame, grid)
    intrinsics = frame.intrinsics.copy()
    intrinsics[:2, 2] -= stride // 2
    intrinsics[:2] /= stride
    return replace(frame, depth=depth, intrinsics=intrinsics, confidence=None)


def world_points(frame: DepthFrame) -> np.ndarray:
    """(height, width, 3) positions of the frame's pixels."""
    return np.moveaxis(back_project(frame, slice(None), slice(None)), 0, 2) + frame.camera_to_world[:3, 3]


def view_quality(depth_m: np.ndarray, side_px: int, focal_px: float) -> np.ndarray:
    """From 0 to 1: how well a crop of that side shows what lies at each depth."""
    depth_m = np.maximum(depth_m, 0.01)
    scale = np.log(depth_m * side_px / focal_px / _SPAN_M) / _SPAN_SPREAD
    return np.exp(-(scale**2) / 2) * np.minimum(1, 2.3 / depth_m)


def _worth(points: np.ndarray, floor_y: float) -> np.ndarray:
    """How much it is worth to see each voxel. Walls are told from furniture by reaching overhead."""
    above = points[:, 1] - floor_y
    x, _, z = grid_cells(points)
    tall = np.zeros((x.max() + 1, z.max() + 1), np.uint8)
    band = abs(above - OVERHEAD_M) < 0.1
    tall[x[band], z[band]] = 1
    is_wall = cv2.dilate(tall, np.ones((3, 3), np.uint8))[x, z]
    worth = np.where(is_wall, _ON_A_WALL * (1 + 3 * (above > 1.1)), 1.0)
    return worth * ((above > FLOOR_M) & (above < OVERHEAD_M))


def _squares(keyframe: int, shape: tuple[int, ...]) -> Iterator[Crop]:
    for share in _SIDES:
        side = max(1, round(share * min(shape)))
        tops, lefts = (np.linspace(0, n - side, 1 + int(np.ceil(2.2 * (n - side) / side))) for n in shape)
        yield from (Crop(keyframe, int(top), int(left), side) for top in tops for left in lefts)


def covering_crops(frames: Sequence[DepthFrame], points: np.ndarray, floor_y: float, most: int) -> list[Crop]:
    """Crops that show the voxels at ``points``: each in turn best shows what earlier ones have not."""
    crops, columns, values = [], [], []
    worth, index = _worth(points, floor_y), VoxelIndex(points)
    # Coarse cells, so that a crop's few samples find what another crop showed.
    _, cell_of = np.unique((points // (3 * VOXEL_M)) @ [1, 2**16, 2**32], return_inverse=True)
    for number, frame in enumerate(frames):
        voxels = np.where(frame.depth > 0, index.rows(world_points(frame)), -1)
        for crop in _squares(number, voxels.shape):
            rows, depth = (resized(crop.of(image), _SAMPLES) for image in (voxels, frame.depth))
            shown = (rows >= 0) & (worth[rows] > 0)
            cells, first = np.unique(cell_of[rows[shown]], return_index=True)
            crops.append(crop)
            columns.append(cells.astype(np.int32))
            values.append(
                view_quality(depth[shown][first], crop.side, frame.intrinsics[0, 0]).astype(np.float32)
            )
    whole = np.bincount(cell_of, worth)
    chosen, left = _greedy(columns, values, whole, most)
    if len(chosen) == most and (missed := left[left == whole].sum() / whole.sum()) > _MUCH_MISSED:
        log.warning(
            "The limit on crops, %d, leaves %.0f%% of the furniture unseen. Raise --neural-frames.",
            most,
            100 * missed,
        )
    return sorted(crops[row] for row in chosen)


def _greedy(
    cells: list[np.ndarray], qualities: list[np.ndarray], worth: np.ndarray, most: int
) -> tuple[list[int], np.ndarray]:
    """The chosen rows, and the worth that each cell has left. Gains only fall, so few are reckoned twice."""
    left, chosen = worth.copy(), list[int]()

    def entry(row: int) -> tuple[float, int]:
        return -float(left[cells[row]] @ qualities[row]), row

    queue = sorted(map(entry, range(len(cells))))
    while queue and len(chosen) < most and -queue[0][0] >= _WORTHWHILE:
        stored = heapq.heappop(queue)
        if (fresh := entry(row := stored[1])) == stored:
            chosen.append(row)
            left[cells[row]] *= 1 - _LEARNT * qualities[row]
        else:
            heapq.heappush(queue, fresh)
    return chosen, left
