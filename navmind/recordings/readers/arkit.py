"""What the iPhone apps have in common: ARKit's cameras and confidence, and images that lie on their side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from navmind.recordings.layers import DepthImages, Layer
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera, pinhole

_FULL_CONFIDENCE = 2  # low, medium and high are 0, 1 and 2


def arkit_camera(file: Path, matrices: np.ndarray, colour_size: tuple[int, int]) -> DepthCamera:
    """Make the colour camera from the median of its images' intrinsics, which focus changes."""
    return DepthCamera.of_matrix(pinhole(np.median(matrices.reshape(-1, 3, 3), axis=0), file), *colour_size)


def arkit_depth(
    file: Path, colour: DepthCamera, depth_size: tuple[int, int], units_per_m: float = 1000
) -> DepthImages:
    """Make the depth camera, which has the colour camera's view."""
    camera = DepthCamera.of_matrix(
        colour.matrix(),
        colour.width,
        colour.height,
        units_per_m=units_per_m,
        full_confidence=_FULL_CONFIDENCE,
    )
    return DepthImages(camera.resized(*depth_size), file)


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

    def turn(image: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(np.rot90(image, turns))

    def turned(layers: Mapping[int, Layer]) -> dict[int, Layer]:
        return {frame: Layer(one.name, partial(read_turned, one)) for frame, one in layers.items()}

    def read_turned(layer: Layer) -> np.ndarray:
        return turn(layer.read())

    def camera() -> DepthCamera | None:
        found = contents.camera() if contents.camera else None
        return found and found.turned(turns)

    colour, poses = contents.frame_source, replace(contents.poses, quarter_turns=turns)
    frame_source = replace(colour, decode=lambda wanted: map(turn, colour.decode(wanted)))
    if depth := contents.depth:
        images, confidences = turned(depth.images), turned(depth.confidences)
        depth = replace(depth, camera=depth.camera.turned(turns), images=images, confidences=confidences)
    upright = replace(contents, frame_source=frame_source, poses=poses, depth=depth, camera=camera)
    return replace(recording, contents=upright)
