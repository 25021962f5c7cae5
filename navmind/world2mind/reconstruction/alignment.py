"""Geometry–semantic alignment (World2Mind §2.1): from frames to one labelled cloud, a frame at a time."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from navmind.core.errors import InputError, NoRoute
from navmind.core.floor import PlanView
from navmind.core.records import SEEN_SHARE
from navmind.recordings.frames import DepthFrame, Watcher, back_project
from navmind.world2mind.perception.base import MaskSource
from navmind.world2mind.reconstruction.voxels import (
    MAX_CATEGORIES,
    MAX_FRAMES,
    SHAPE,
    VOXEL_M,
    VoxelCloud,
    Voxels,
    vote,
)

PIXEL_CONFIDENCE, FRAME_CONFIDENCE = 0.3, 0.4
MAX_DEPTH_M = 6.0
NEIGHBOURS = 8
LEVEL_M = 0.5
_TAIL_PERCENTILE, _TAIL_DENSITY = 20, 0.6
_FOCAL_PX = 80  # images are thinned to about this, at which a pixel spans a voxel at 4 m
_SECTORS = 240
_OVERHEAD_M = 0.3  # a ray higher above the camera could pass over anything
_REACH_M = SHAPE / 2 * VOXEL_M


@dataclass(frozen=True)
class Alignment:
    voxels: Voxels
    sweeps: dict[float, np.ndarray]
    """For the cameras in each `LEVEL_M` of height, a top-down uint8 raster: 1 where a ray passed over."""
    view: PlanView
    cameras: np.ndarray
    """(n, 4): x, y, z and bearing, for each frame that passed the gate."""
    frames: np.ndarray
    """Those frames' numbers."""
    walk: np.ndarray | None = None
    """(n, 3): all the camera's positions, if those frames are too few to show its way."""

    @property
    def track(self) -> np.ndarray:
        """(n, 2): the camera's way, from above."""
        return (self.cameras if self.walk is None else self.walk)[:, [0, 2]]

    @property
    def swept(self) -> np.ndarray:
        return np.maximum.reduce(list(self.sweeps.values()))


def valid_pixels(frame: DepthFrame, grid: tuple[slice, slice]) -> np.ndarray:
    """Mark the grid's pixels that are confident, in a frame that is so on average (the paper's eq. 1)."""
    depth = frame.depth[grid]
    valid = (depth > 0) & (depth < MAX_DEPTH_M)
    if frame.confidence is None:
        return valid
    confidence = frame.confidence[grid]
    return valid & (confidence > PIXEL_CONFIDENCE) & (confidence.mean() > FRAME_CONFIDENCE)


def align(
    depth: Iterable[DepthFrame],
    masks: MaskSource | None,
    watchers: Sequence[Watcher] = (),
    walk: np.ndarray | None = None,
) -> Alignment:
    """Fuse the frames into one labelled cloud. ``watchers`` are shown each frame on the way.

    A frame in which nothing is named, as when no network looked at it, has no vote.
    """
    if masks and len(masks.categories) > MAX_CATEGORIES:
        raise InputError(
            f"{len(masks.categories):,} categories are more than the limit of {MAX_CATEGORIES:,}"
        )
    clouds: list[VoxelCloud] = []
    cameras, frames = [], []
    sweeps: dict[float, np.ndarray] = defaultdict(lambda: np.zeros(SHAPE[::2], np.uint8))
    for number, frame in enumerate(depth):
        for watch in watchers:
            watch(frame)
        # The thinned grid shifts from frame to frame, so that a thin object is not always missed.
        stride = max(1, round(frame.intrinsics[0, 0] / _FOCAL_PX))
        grid = slice(number // stride % stride, None, stride), slice(number % stride, None, stride)
        valid = valid_pixels(frame, grid)
        if not valid.any():
            continue
        position, facing = frame.camera_to_world[:3, 3], frame.camera_to_world[:3, 2]
        silent, voting = clouds = clouds or [VoxelCloud(position), VoxelCloud(position)]
        camera = (position - silent.origin) / VOXEL_M
        rays = back_project(frame, *grid).reshape(3, -1).compress(valid.ravel(), axis=1) / VOXEL_M
        cells = rays + camera.astype(np.float32)[:, None]
        if not (cells.min() >= 0 and (cells.max(axis=1) < SHAPE).all() and frame.index < MAX_FRAMES):
            raise InputError(
                f"frame {frame.index} is past a limit: {_REACH_M[0]:.0f} m from the first frame, "
                f"{_REACH_M[1]:.0f} m above or below it, or {MAX_FRAMES:,} frames. "
                "Are the poses in metres, and is --up right?"
            )
        categories = masks.masks(frame)[grid][valid] if masks else np.zeros(valid.sum(), np.uint8)
        # A speck is no sighting, here as in a dataset's maps.
        shown = (np.bincount(categories) >= SEEN_SHARE * valid.size)[categories]
        cloud = voting if categories.any() else silent
        cloud.add(cells.compress(shown, axis=1), categories[shown], frame.index)
        _sweep(sweeps[position[1] // LEVEL_M], camera[::2], rays[:, ::7])
        cameras.append([*position, math.degrees(math.atan2(facing[0], facing[2])) % 360])
        frames.append(frame.index)
    if not clouds or not len(voxels := silent.voxels() + vote(voting.voxels())):
        if walk is not None:
            raise NoRoute("the frames show too little for their depth to be estimated")
        raise InputError(
            f"no frame has confident depth within {MAX_DEPTH_M:g} m. Are the depth's units right?"
        )

    corners = np.concatenate([voxels.points[:, ::2], np.array(cameras)[:, [0, 2]]])
    if walk is not None:
        walk = walk[(abs(walk - silent.origin - _REACH_M) < _REACH_M).all(axis=1)]
        corners = np.concatenate([corners, walk[:, ::2]])
    first = np.maximum((corners.min(axis=0) - silent.origin[::2]) // VOXEL_M - 2, 0).astype(int)
    last = ((corners.max(axis=0) - silent.origin[::2]) // VOXEL_M + 3).astype(int)
    sweeps = {level: one[first[1] : last[1], first[0] : last[0]].copy() for level, one in sweeps.items()}
    height, width = next(iter(sweeps.values())).shape
    x, z = silent.origin[::2] + first * VOXEL_M
    view = PlanView(origin=(x, z), pixels_per_m=1 / VOXEL_M, width=width, height=height)
    return Alignment(voxels, sweeps, view, np.array(cameras), np.array(frames), walk)


def _sweep(swept: np.ndarray, camera: np.ndarray, rays: np.ndarray) -> None:
    """Mark the fan that (3, n) rays cover from above, in voxels.

    In each direction it goes as far as the second longest, since one stray pixel would see through a wall.
    """
    x, rise, z = rays
    sectors = (np.arctan2(x, z) * (_SECTORS / (2 * np.pi)) + _SECTORS).astype(int) % _SECTORS
    lengths = np.hypot(x, z) / np.maximum(rise * (VOXEL_M / _OVERHEAD_M), 1)
    longest, reach = np.zeros((2, _SECTORS), lengths.dtype)
    np.maximum.at(longest, sectors, lengths)
    np.maximum.at(reach, sectors, lengths * (lengths < longest[sectors]))
    angles = (np.arange(_SECTORS) + 0.5) * (2 * np.pi / _SECTORS)
    outline = camera + reach[:, None] * np.column_stack([np.sin(angles), np.cos(angles)])
    cv2.fillPoly(swept, [outline.astype(np.int32)], (1,))


def density_filter(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return which points are dense enough to keep, and the distances and rows of their neighbours.

    The paper cuts a percentile. That alone would shave the edges off clean surfaces, so a point must be well
    under the median too.
    """
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    distances, neighbours = tree.query(points, range(2, min(NEIGHBOURS + 2, len(points) + 1)))
    density = (1 / distances).mean(axis=1)
    tail, median = np.percentile(density, [_TAIL_PERCENTILE, 50])
    return density >= min(tail, _TAIL_DENSITY * median), distances, neighbours
