"""A `DepthEstimator`: Depth Anything 3, through its makers' package, since transformers does not have it."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np

from navmind.core.errors import InputError
from navmind.models.hub import loading_errors
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.networks import ready

_HALF_PIXEL = np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])  # its first pixel's centre is (0.5, 0.5)
_LEAST_SPREAD_M = 0.1
_MEDIAN_CONFIDENCE = 0.8


class DepthAnything:
    def __init__(self, model: str) -> None:
        if importlib.util.find_spec("depth_anything_3") is None:
            raise InputError(  # that package imports addict without declaring it
                "Depth Anything 3 needs its makers' package. Install it: "
                "pip install addict git+https://github.com/ByteDance-Seed/Depth-Anything-3"
            )
        os.environ.setdefault("DA3_LOG_LEVEL", "ERROR")  # it would print its timings among our results
        with loading_errors(model), redirect_stdout(sys.stderr):
            from depth_anything_3.api import DepthAnything3

            self._model, self._network = model, ready(DepthAnything3.from_pretrained(model))

    def estimate(
        self, images: Sequence[np.ndarray], poses: np.ndarray | None, camera: DepthCamera | None
    ) -> dict[str, Any]:
        from evo.core.geometry import GeometryException

        told = _told(images, poses, camera)
        try:
            prediction = self._network.inference(list(images), **told)
        except GeometryException:  # the cameras that it fitted to, after dropping outliers, stand in a line
            return self.estimate(images, None, camera)
        if prediction.extrinsics is None or prediction.conf is None:
            raise InputError(
                f"{self._model} looks at one image at a time. Give an any-view or a nested model."
            )
        world_to_camera = np.tile(np.eye(4), (len(images), 1, 1))
        world_to_camera[:, :3] = prediction.extrinsics[:, :3]
        intrinsics = _intrinsics(camera, prediction.depth) if camera else prediction.intrinsics
        return {
            "depth": prediction.depth,
            "confidence": unit_confidence(prediction.conf),
            "intrinsics": intrinsics - _HALF_PIXEL,
            "camera_to_world": np.linalg.inv(world_to_camera),
            "rgb": prediction.processed_images,  # images of unlike shapes come back cropped
            "metric": bool(prediction.is_metric or told),
        }


def _told(
    images: Sequence[np.ndarray], poses: np.ndarray | None, camera: DepthCamera | None
) -> dict[str, Any]:
    """The poses and intrinsics to give the network, if it can use them.

    It takes poses only with intrinsics, and can fit no scale to cameras in a line or on one spot.
    """
    if poses is None or camera is None or len(poses) < 3:
        return {}
    if np.linalg.eigvalsh(np.cov(poses[:, :3, 3].T))[1] < _LEAST_SPREAD_M**2:
        return {}
    return {"extrinsics": np.linalg.inv(poses), "intrinsics": _intrinsics(camera, images)}


def _intrinsics(camera: DepthCamera, images: Sequence[np.ndarray]) -> np.ndarray:
    """The intrinsics at each image's size, in the network's convention."""
    scales = [[[one.shape[1] / camera.width], [one.shape[0] / camera.height], [1]] for one in images]
    return (camera.matrix() + _HALF_PIXEL) * scales


def unit_confidence(raw: np.ndarray) -> np.ndarray:
    """Scale the network's confidence, which runs from 1 up with no fixed unit, to run from 0 to 1.

    The chunk's median pixel gets `_MEDIAN_CONFIDENCE`.
    """
    excess = np.nan_to_num(raw.astype(np.float32) - 1).clip(0, 1e9)
    half = max(float(np.median(excess)) * (1 / _MEDIAN_CONFIDENCE - 1), 1e-6)
    return excess / (excess + half)
