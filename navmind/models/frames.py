"""Which frames of a tour a model sees, chosen from the poses alone."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from navmind.core.geometry import left_turn_deg
from navmind.core.records import TourPose
from navmind.core.video import read_frames

_GOLDEN_ANGLE_DEG = 137.508  # any run of its multiples is spread round the circle


def choose_frames(poses: Sequence[TourPose], count: int) -> list[TourPose]:
    """One frame from each of ``count`` equal stretches of the tour; every frame of a shorter tour.

    A tour repeats "walk, then turn 360°", so a fixed stride can fall in step with it and face one way
    throughout. Each stretch therefore gives the frame that faces closest to a heading of its own.
    """
    if len(poses) <= count:
        return list(poses)
    return [
        _facing(poses[index * len(poses) // count : (index + 1) * len(poses) // count], index)
        for index in range(count)
    ]


def _facing(stretch: Sequence[TourPose], index: int) -> TourPose:
    return min(stretch, key=lambda pose: abs(left_turn_deg(pose.yaw, index * _GOLDEN_ANGLE_DEG)))


def load_frames(video: Path, poses: Sequence[TourPose], max_width: int) -> np.ndarray:
    """The poses' frames as (n, height, width, 3) RGB, scaled down to ``max_width`` if they are wider."""
    frames = read_frames(video, [pose.frame for pose in poses])
    height, width = frames.shape[1:3]
    if width <= max_width:
        return frames
    size = max_width, max(1, round(height * max_width / width))
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
