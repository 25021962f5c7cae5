"""The surfaces in one depth image, in its camera's axes."""

from __future__ import annotations

import cv2
import numpy as np

_CREASE_DEG = 20
_SPILL = 0.35  # the share of a surface that may lie outside an object's box
_LEAST_KEPT = 0.1
_REACH, _LEAST_REACH_M = 0.6, 0.15  # how far an object extends in depth either way, as a share of its size


def _normal_step(intrinsics: np.ndarray) -> int:
    """The pixels in about 0.7°, over which a millimetre's rounding no longer tilts a normal."""
    return max(1, round(intrinsics[0, 0] / 80))


def _normals(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """(height, width, 3) unit normals that face the camera. They are 0 beside unknown depth and borders."""
    rows, columns = np.indices(depth.shape)
    rays = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(intrinsics).T
    points = (rays * np.where(depth > 0, depth, np.nan)[..., None]).astype(np.float32)
    step = _normal_step(intrinsics)
    padded = np.pad(points, [(step, step), (step, step), (0, 0)], constant_values=np.nan)
    down = padded[2 * step :, step:-step] - padded[: -2 * step, step:-step]
    right = padded[step:-step, 2 * step :] - padded[step:-step, : -2 * step]
    normals = np.cross(down, right)
    return np.nan_to_num(normals / np.linalg.norm(normals, axis=2, keepdims=True).clip(1e-12))


def smooth_surfaces(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """A number for each stretch with no crease or jump in it, and 0 on the creases."""
    normals = _normals(depth, intrinsics)
    step = _normal_step(intrinsics)
    smooth = np.ones(depth.shape, bool)
    for axis in (0, 1):
        agreement = (np.roll(normals, step, axis) * np.roll(normals, -step, axis)).sum(axis=2)
        smooth &= agreement > np.cos(np.radians(_CREASE_DEG))
    return cv2.connectedComponents(smooth.astype(np.uint8), connectivity=4)[1]


def cut_box(box: np.ndarray, depth: np.ndarray, intrinsics: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """The pixels of the object in a box (left, top, right, bottom), without what lies around it.

    A wall, a floor or a table top runs on past the box. Of the rest, the object is what lies at about the
    depth of the box's middle.
    """
    inside = _filled(box, 1.0, depth.shape) & (depth > 0)
    sizes = np.bincount(surfaces.ravel())
    foreign = (
        np.bincount(surfaces[_filled(box, 1.1, depth.shape)], minlength=len(sizes)) < (1 - _SPILL) * sizes
    )
    foreign[0] = False
    crease = np.ones((4 * _normal_step(intrinsics) + 1,) * 2, np.uint8)
    mask = inside & (cv2.dilate(foreign[surfaces].astype(np.uint8), crease) == 0)
    if mask.sum() < _LEAST_KEPT * inside.sum():  # it lies flat on something, as an oven's door does
        mask = inside
    if not mask.any():
        return mask
    middle = mask & _filled(box, 0.5, depth.shape)
    distance_m = np.median(depth[middle if middle.any() else mask])
    size_m = max(box[2:] - box[:2]) * distance_m / intrinsics[0, 0]
    return mask & (abs(depth - distance_m) <= max(_REACH * size_m, _LEAST_REACH_M))


def _filled(box: np.ndarray, scale: float, shape: tuple[int, ...]) -> np.ndarray:
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]) / 2 * scale
    left, top, right, bottom = np.rint([*(centre - half), *(centre + half)]).astype(int).clip(0)
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask
