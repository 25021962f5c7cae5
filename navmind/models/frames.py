"""Which frames of a tour a model sees, chosen from the poses alone."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from navmind.core.geometry import advance
from navmind.core.records import TourPose
from navmind.core.video import read_frames

FrameChoice = Literal["coverage", "uniform"]


def choose_frames(poses: Sequence[TourPose], count: int, choice: FrameChoice = "coverage") -> list[TourPose]:
    """``count`` of the poses in time order, or all those of a shorter tour."""
    if len(poses) <= count:
        return list(poses)
    indexes = _covering(poses, count) if choice == "coverage" else _uniform(len(poses), count)
    return [poses[index] for index in sorted(indexes)]


def _uniform(length: int, count: int) -> list[int]:
    gaps = max(count - 1, 1)
    return [(index * (length - 1) + gaps // 2) // gaps for index in range(count)]


def _covering(poses: Sequence[TourPose], count: int) -> list[int]:
    """Each frame in turn is the one that looks at the place farthest from those already looked at."""
    targets = np.array([[round(100 * at) for at in advance(pose.point, pose.yaw, 1.5)] for pose in poses])
    apart = np.full(len(poses), np.iinfo(np.int64).max)
    chosen: list[int] = []
    while len(chosen) < count:
        chosen.append(int(apart.argmax()))
        apart = np.minimum(apart, ((targets - targets[chosen[-1]]) ** 2).sum(axis=1))
        apart[chosen[-1]] = -1
    return chosen


def load_frames(video: Path, poses: Sequence[TourPose], max_width: int) -> np.ndarray:
    """The poses' frames as (n, height, width, 3) RGB, scaled down to ``max_width`` if they are wider."""
    frames = read_frames(video, [pose.frame for pose in poses])
    height, width = frames.shape[1:3]
    if width <= max_width:
        return frames
    size = max_width, max(1, round(height * max_width / width))
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
