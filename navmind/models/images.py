"""The frames of a tour that a model is shown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from navmind.core.records import TourPose
from navmind.formats.dataset import Tour
from navmind.models.prompts import Prompt
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.video import read_frames


def load_frames(video: Path | FrameSource, poses: Sequence[TourPose], max_width: int) -> np.ndarray:
    """The poses' frames as (n, height, width, 3) RGB, scaled down to ``max_width`` if they are wider."""
    return read_frames(video, [pose.frame for pose in poses], max_width)


@dataclass(frozen=True, eq=False)
class ShownFrames:
    images: np.ndarray
    """(n, height, width, 3) RGB."""
    poses: Sequence[TourPose]

    @classmethod
    def choose(cls, video: Path | FrameSource, poses: Sequence[TourPose], prompt: Prompt) -> ShownFrames:
        shown = prompt.shown(poses)
        return cls(load_frames(video, shown, prompt.frame_width), shown)

    @classmethod
    def of_tour(cls, tour: Tour, prompt: Prompt) -> ShownFrames:
        return cls.choose(tour.video, tour.poses(), prompt) if prompt.frames else cls.none()

    @classmethod
    def none(cls) -> ShownFrames:
        return cls(np.empty((0, 0, 0, 3), np.uint8), [])
