"""The pixels of the frames that a model is shown."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from navmind.core.records import TourPose
from navmind.core.video import read_frames


def load_frames(video: Path, poses: Sequence[TourPose], max_width: int) -> np.ndarray:
    """The poses' frames as (n, height, width, 3) RGB, scaled down to ``max_width`` if they are wider."""
    frames = read_frames(video, [pose.frame for pose in poses])
    height, width = frames.shape[1:3]
    if width <= max_width:
        return frames
    size = max_width, max(1, round(height * max_width / width))
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
