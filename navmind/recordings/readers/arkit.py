"""What the iPhone apps have in common: ARKit's cameras and confidence, and images that lie on their side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from navmind.recordings.contents import DepthImages, Layer
from navmind.recordings.readers.assembly import Cameras
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera, pinhole

_FULL_CONFIDENCE = 2  # low, medium and high are 0, 1 and 2


def arkit_cameras(
    file: Path,
    matrices: np.ndarray,
    colour_size: tuple[int, int],
    depth_size: tuple[int, int],
    units_per_m: float = 1000,
) -> Cameras:
    """Make the depth camera from the median of the colour images' intrinsics, which focus changes."""
    matrix = pinhole(np.median(matrices.reshape(-1, 3, 3), axis=0), file)
    camera = DepthCamera.of_matrix(
        matrix, *colour_size, units_per_m=units_per_m, full_confidence=_FULL_CONFIDENCE
    )
    return Cameras(file, camera.resized(*depth_size))


def turn_upright(recording: Recording) -> Recording:
    """Turn colour, depth, intrinsics and poses together, so that the top of most images is up.

    ARKit keeps its landscape axes however the phone is held, and networks need upright images.
    """
    contents = recording.contents
    assert contents
    right, down, _ = recording.trajectory().rotations.inv().apply([0, 1, 0]).mean(axis=0)
    turns = int(np.argmax([-down, right, down, -right]))
    if turns == 0:
        return recording
    contents = replace(
        contents,
        frame_source=contents.frame_source.turned(turns),
        poses=replace(contents.poses, quarter_turns=turns),
        depth=contents.depth and _turned_depth(contents.depth, turns),
    )
    return replace(recording, contents=contents)


def _turned_depth(depth: DepthImages, turns: int) -> DepthImages:
    def read(layer: Layer) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(layer.read(), turns))

    def turned(layers: Mapping[int, Layer]) -> dict[int, Layer]:
        return {frame: Layer(layer.name, partial(read, layer)) for frame, layer in layers.items()}

    images, confidences = turned(depth.images), turned(depth.confidences)
    return replace(depth, camera=depth.camera.turned(turns), images=images, confidences=confidences)
