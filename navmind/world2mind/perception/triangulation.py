"""Depth at a frame's corners and edges, from where other posed frames show them.

It needs no training and has the poses' scale, so it anchors a network's depth in any kind of place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from navmind.recordings.frames import spread
from navmind.world2mind.perception.depth_maps import DepthMaps, rays_through, sampled

GREY_WIDTH_PX = 320
_CORNERS, _MARGIN_PX = 200, 8
_PATCH = np.mgrid[-4:5:2, -4:5:2].reshape(2, 1, -1).astype(np.float32)
_STEP = 0.025
_FACTORS = np.arange(-18, 19) * _STEP
"""The logs of those by which a patch's depth is tried."""
_ALIKE, _DISTINCT, _PEAK_STEPS = 0.8, 0.12, 5  # in correlation; what lies within so many steps is one peak
_ON_ONE_SURFACE = 0.15  # the most that a patch spans in log depth
_NOISE = 2.0  # in grey levels, so that a blank patch is like no other
_SCALE_PAIRS, _SCALE_FACTORS = 40, np.arange(-55, 56) * 2 * _STEP
_USUAL_BASELINE_M, _LEAST_TRAVEL = 0.25, 0.04  # the second as a share of the track's extent
_LEAST_MATCHES = 20


class Anchors(NamedTuple):
    """Triangulated points of one frame."""

    pixels: np.ndarray
    """The depth image's pixel that each lies in."""
    corrections: np.ndarray
    """What to add to the log depth there."""


def grey_image(rgb: np.ndarray) -> np.ndarray:
    size = GREY_WIDTH_PX, max(1, round(GREY_WIDTH_PX * rgb.shape[0] / rgb.shape[1]))
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(grey, (0, 0), 0.8)


def triangulate(
    maps: DepthMaps,
    greys: Sequence[np.ndarray],
    frame: int,
    others: np.ndarray,
    factors: np.ndarray = _FACTORS,
) -> Anchors:
    """Slide a patch at each corner along its ray, and keep those that look like the others at one depth."""
    height, width = greys[frame].shape
    inner = np.zeros_like(greys[frame])
    inner[_MARGIN_PX:-_MARGIN_PX, _MARGIN_PX:-_MARGIN_PX] = 1
    corners = cv2.goodFeaturesToTrack(greys[frame], _CORNERS, 0.001, 7, mask=inner)
    if corners is None or not len(others):
        return Anchors(np.empty(0, int), np.empty(0))
    u, v = corners.reshape(-1, 2).T[..., None] + _PATCH
    coarse = (u + 0.5) * (maps.camera.width / width) - 0.5, (v + 0.5) * (maps.camera.height / height) - 0.5
    own = np.array([frame])
    log_depth = sampled(maps.log_depth, own, *(one[None] for one in coarse))[0]
    look = _normalised(sampled(greys, own, u[None], v[None])[0])

    camera = maps.camera.resized(width, height)
    points = rays_through(camera, u, v)[:, None] * np.exp(
        log_depth + factors.astype(np.float32)[:, None, None]
    )
    shape = len(others), len(factors), *u.shape
    *places, depth = (
        one.reshape(*shape[:2], -1) for one in maps.project(frame, points.reshape(3, -1), others, camera)
    )
    in_view = (depth.reshape(shape) > 0).all(axis=3)
    alike = (_normalised(sampled(greys, others, *places).reshape(shape)) * look).sum(axis=3) * in_view
    # A frame that shows the patch at no depth has it hidden, and is left out.
    counted = alike.max(axis=1, keepdims=True) > _ALIKE
    alike = (alike * counted).sum(axis=0) / counted.sum(axis=0).clip(1)

    best, each = alike.argmax(axis=0), np.arange(len(u))
    before, peak, after = (alike[(best + step).clip(0, len(factors) - 1), each] for step in (-1, 0, 1))
    rival = np.where(abs(np.arange(len(factors))[:, None] - best) > _PEAK_STEPS, alike, -1).max(axis=0)
    kept = (peak > _ALIKE) & (peak - rival > _DISTINCT) & (best > 0) & (best < len(factors) - 1)
    kept &= np.ptp(log_depth, axis=1) < _ON_ONE_SURFACE
    between = (after - before) / (2 * (2 * peak - before - after)).clip(1e-6)
    columns, rows = (np.rint(one.mean(axis=1)).astype(int) for one in coarse)
    corrections = factors[best] + between * (factors[1] - factors[0])
    return Anchors((rows * maps.camera.width + columns)[kept], corrections[kept])


def _normalised(patches: np.ndarray) -> np.ndarray:
    centred = patches - patches.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred**2).sum(axis=-1, keepdims=True) + patches.shape[-1] * _NOISE**2)


def rough_pose_scale(maps: DepthMaps, greys: Sequence[np.ndarray]) -> float | None:
    """The metres in a unit of the poses, by the network's depth. ``None`` if too few patches match."""
    positions, facing = maps.poses[:, :3, 3], maps.poses[:, :3, 2]
    least = _LEAST_TRAVEL * np.linalg.norm(np.ptp(positions, axis=0))
    if not least > 0:
        return None
    pairs = {}
    for frame in spread(len(maps), _SCALE_PAIRS):
        apart = np.linalg.norm(positions - positions[frame], axis=1)
        cost = np.where(
            apart >= least, apart / least + 10 * np.linalg.norm(facing - facing[frame], axis=1), np.inf
        )
        pairs[frame] = int(cost.argmin())
    guess = _USUAL_BASELINE_M / np.median(
        [np.linalg.norm(positions[a] - positions[b]) for a, b in pairs.items()]
    )
    guessed = with_scaled_poses(maps, guess)
    found = np.concatenate(
        [triangulate(guessed, greys, a, np.array([b]), _SCALE_FACTORS).corrections for a, b in pairs.items()]
    )
    if len(found) < _LEAST_MATCHES:
        return None
    counts, edges = np.histogram(found, _SCALE_FACTORS)
    return float(guess / np.exp(edges[gaussian_filter1d(counts.astype(float), 2).argmax()] + _STEP))


def with_scaled_poses(maps: DepthMaps, scale: float) -> DepthMaps:
    poses = maps.poses.copy()
    poses[:, :3, 3] *= scale
    return replace(maps, poses=poses)
