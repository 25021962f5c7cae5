"""Frames that are kept for the networks to look at, with depth thinned to about a pixel for each voxel."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from navmind.recordings.frames import DepthFrame, back_project
from navmind.world2mind.reconstruction.alignment import valid_pixels

_SHORT_SIDE_PX = 120


def shrunk(frame: DepthFrame) -> DepthFrame:
    """The frame with small depth, which is 0 wherever the map does not trust it."""
    stride = max(1, round(min(frame.depth.shape) / _SHORT_SIDE_PX))
    grid = (slice(stride // 2, None, stride),) * 2
    depth, confidence = frame.depth[grid], None if frame.confidence is None else frame.confidence[grid]
    intrinsics = frame.intrinsics.copy()
    intrinsics[:2, 2] -= stride // 2
    intrinsics[:2] /= stride
    return replace(
        frame, depth=depth * valid_pixels(depth, confidence), intrinsics=intrinsics, confidence=None
    )


def world_points(frame: DepthFrame) -> np.ndarray:
    """(height, width, 3) positions of the frame's pixels."""
    return np.moveaxis(back_project(frame, slice(None), slice(None)), 0, 2) + frame.camera_to_world[:3, 3]
