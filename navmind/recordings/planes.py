"""The small flat patches in depth images, with their normals."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from navmind.recordings.frames import DepthFrame

_FOCAL_PX = 80  # images are thinned to about this
_SIDE_PX = 8  # of a patch in the thinned image: about 6°, which averages out a sensor's noise
_LEAST_PIXELS = 24
_ROUGHEST = 0.03  # the misfit of a patch that still counts as flat, as a share of its distance
_FARTHEST_M = 8.0
_FULL_WEIGHT_M = 3.0  # a farther patch is larger, but no surer
_LEAST_CONFIDENCE = 0.3


@dataclass(frozen=True)
class Planes:
    """Flat patches in the world, with a row for each."""

    points: np.ndarray
    normals: np.ndarray
    """They face the camera."""
    weights: np.ndarray
    """By area and flatness. They sum to 1."""


def find_planes(frames: Iterable[DepthFrame]) -> Planes:
    rows = np.concatenate([np.empty((0, 7)), *map(_patches, frames)])
    return Planes(rows[:, :3], rows[:, 3:6], rows[:, 6] / (rows[:, 6].sum() or 1))


def _patches(frame: DepthFrame) -> np.ndarray:
    """(n, 7): each flat patch's centre, normal and weight.

    A plane is linear in inverse depth, where a depth camera's noise is also even, so the fit is made there.
    """
    stride = max(1, round(frame.intrinsics[0, 0] / _FOCAL_PX))
    depth = frame.depth[::stride, ::stride]
    valid = (depth > 0) & (depth < _FARTHEST_M)
    if frame.confidence is not None:
        valid &= frame.confidence[::stride, ::stride] > _LEAST_CONFIDENCE
    v, u = np.indices(depth.shape) * stride
    rays = np.dstack([u, v, np.ones_like(u)]) @ np.linalg.inv(frame.intrinsics).T
    inverse = 1 / np.where(valid, depth, np.inf)
    pixels = _tiles(np.dstack([rays * valid[..., None], inverse]))
    counts = pixels[..., 2].sum(axis=1)
    pixels, counts = pixels[counts >= _LEAST_PIXELS], counts[counts >= _LEAST_PIXELS]
    rays, inverse = pixels[..., :3], pixels[..., 3:]

    across = rays.transpose(0, 2, 1)
    planes = np.linalg.solve(across @ rays, across @ inverse)
    distances = counts / inverse.sum(axis=(1, 2))
    misfits = np.sqrt(((rays @ planes - inverse) ** 2).sum(axis=(1, 2)) / counts) * distances
    weights = counts * np.minimum(distances, _FULL_WEIGHT_M) ** 2 * (1 - misfits / _ROUGHEST)
    centres = rays.sum(axis=1) * (distances / counts)[:, None]
    normals = -planes[..., 0] / np.linalg.norm(planes, axis=1)
    turn, position = frame.camera_to_world[:3, :3], frame.camera_to_world[:3, 3]
    return np.column_stack([centres @ turn.T + position, normals @ turn.T, weights])[weights > 0]


def _tiles(image: np.ndarray) -> np.ndarray:
    """From (height, width, channels) to (tiles, pixels, channels)."""
    rows, columns, channels = image.shape[0] // _SIDE_PX, image.shape[1] // _SIDE_PX, image.shape[2]
    tiles = image[: rows * _SIDE_PX, : columns * _SIDE_PX].reshape(
        rows, _SIDE_PX, columns, _SIDE_PX, channels
    )
    return tiles.swapaxes(1, 2).reshape(rows * columns, _SIDE_PX**2, channels)
