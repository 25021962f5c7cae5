"""A colour image as the depth camera would have seen it."""

from __future__ import annotations

import cv2
import numpy as np

from navmind.recordings.rgbd import DepthCamera

_SAME_VIEW_PX = 1.0
_NEAREST_M = 1e-3


def register_colour(
    rgb: np.ndarray,
    colour_camera: DepthCamera,
    depth: np.ndarray,
    depth_camera: DepthCamera,
    depth_to_colour: np.ndarray | None,
) -> np.ndarray:
    """Resample ``rgb`` to the depth image's view, at about its own sharpness. What it did not see is black.

    ``depth`` is in metres. ``depth_to_colour`` is (4, 4), or ``None`` for two cameras at one place.
    """
    height, width = depth.shape
    if depth_to_colour is None and _same_view(colour_camera.resized(width, height), depth_camera):
        return rgb
    colour_camera = colour_camera.resized(rgb.shape[1], rgb.shape[0])
    move = np.eye(4) if depth_to_colour is None else depth_to_colour
    known = depth > 0
    distance = np.where(known, depth, np.median(depth[known]) if known.any() else 1)
    v, u = np.indices(depth.shape, np.float32)
    scaled = np.dstack([u * distance, v * distance, distance]).astype(np.float32)
    turn = move[:3, :3] @ np.linalg.inv(depth_camera.matrix())
    seen = cv2.transform(scaled, colour_camera.matrix() @ np.column_stack([turn, move[:3, 3]]))
    pixels = seen[..., :2] / np.maximum(seen[..., 2:], _NEAREST_M)
    scale = max(1.0, min(colour_camera.fx / depth_camera.fx, rgb.shape[1] / width))
    sources = cv2.resize(pixels, (round(width * scale), round(height * scale)))
    return cv2.remap(rgb, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR)


def _same_view(one: DepthCamera, other: DepthCamera) -> bool:
    corners = np.array([[0, other.width], [0, other.height], [1, 1]])
    moved = one.matrix() @ np.linalg.inv(other.matrix()) @ corners
    return bool(abs(moved - corners).max() <= _SAME_VIEW_PX)
