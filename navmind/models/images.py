"""The pixels of the frames that a model is shown."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from navmind.core.records import TourPose
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.video import read_frames


def load_frames(video: Path | FrameSource, poses: Sequence[TourPose], max_width: int) -> np.ndarray:
    """The poses' frames as (n, height, width, 3) RGB, scaled down to ``max_width`` if they are wider."""
    return read_frames(video, [pose.frame for pose in poses], max_width)
