"""The frames, poses and depth images of a recording, wherever its format keeps them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from navmind.recordings.frame_source import FrameSource
from navmind.recordings.layers import match_frames, read_layer
from navmind.recordings.rgbd import CAMERA_FILE, CONFIDENCE_FOLDER, DepthCamera
from navmind.recordings.trajectory import StoredPoses


@dataclass(frozen=True)
class Layer:
    """A depth or confidence image that is read when it is needed."""

    name: object
    """For messages."""
    read: Callable[[], np.ndarray]
    """(height, width), in the stored type."""

    @classmethod
    def of_file(cls, path: Path) -> Layer:
        return cls(path, partial(read_layer, path))


@dataclass(frozen=True, eq=False)
class DepthImages:
    camera: DepthCamera
    camera_file: Path
    """Where the camera was read, for messages."""
    images: Mapping[int, Layer]
    """By frame number, in order."""
    confidences: Mapping[int, Layer] = field(default_factory=dict)
    colour_camera: DepthCamera | None = None
    """Given if the colour images do not show exactly the depth images' view."""
    depth_to_colour: np.ndarray | None = None
    """(4, 4) between the two cameras' optical axes, if they are not at one place."""

    @classmethod
    def of_folder(cls, folder: Path, camera: DepthCamera, frame_source: FrameSource) -> DepthImages:
        """List the depth images in a folder of NavMind's own layout."""

        def layers(inside: Path) -> dict[int, Layer]:
            return {frame: Layer.of_file(path) for frame, path in match_frames(inside, frame_source).items()}

        confidence = folder / CONFIDENCE_FOLDER
        return cls(
            camera, folder / CAMERA_FILE, layers(folder), layers(confidence) if confidence.is_dir() else {}
        )


@dataclass(frozen=True, eq=False)
class Contents:
    """What a reader found in a recording that is not in NavMind's own layout."""

    frame_source: FrameSource
    poses: StoredPoses
    depth: DepthImages | None
    fixes_up: bool
    """Whether the format says which way is up."""
