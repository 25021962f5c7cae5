"""The frames of a tour that a model is shown, and a model that is asked about them one route at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from navmind.core.records import TourPose
from navmind.models.images import load_frames
from navmind.models.prompts import Prompt
from navmind.planners.base import Answer
from navmind.recordings.frame_source import FrameSource


@dataclass(frozen=True, eq=False)
class Views:
    frames: np.ndarray
    """(n, height, width, 3) RGB."""
    poses: Sequence[TourPose]


def choose_views(video: Path | FrameSource, poses: Sequence[TourPose], prompt: Prompt) -> Views:
    shown = prompt.shown(poses)
    return Views(load_frames(video, shown, prompt.frame_width), shown)


class TourModel(Protocol):
    """Any number of threads may ask at once."""

    def write_map(self, views: Views) -> Answer:
        """An answer with a map and no plan."""

    def write_plan(self, views: Views, own_map: str, query: str) -> Answer: ...
