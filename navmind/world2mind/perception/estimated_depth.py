"""Depth from a network that looks at many views at once, run over a video a chunk at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Optional

import numpy as np

from navmind.recordings.frames import DepthFrame
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.stitching import Views, grounded, joined, posed

Estimator = Callable[[Sequence[np.ndarray], Optional[np.ndarray], Optional[DepthCamera]], Views]
"""From pictures, and their poses and camera where those are known."""

_MAX_WIDTH_PX = 1008


def chunks(count: int, most: int, shared: int) -> list[range]:
    """As few as will do, and of even length, so that the last is not left with a view or two."""
    number = max(1, math.ceil((count - shared) / (most - shared)))
    starts = [(count - shared) * place // number for place in range(number + 1)]
    return [range(start, following + shared) for start, following in zip(starts, starts[1:])]


@dataclass(frozen=True)
class ReconstructedDepth:
    label: str
    estimate: Estimator
    recording: Recording
    frames: Sequence[int]
    poses: np.ndarray | None
    """The camera's, for each frame of the video, if they are known."""
    chunk: int

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[DepthFrame]:
        recording = self.recording
        camera = recording.colour_camera()
        shared = self.chunk // 4 if self.poses is None else 0
        unread = recording.frame_source().frames(self.frames, _MAX_WIDTH_PX)
        pictures: list[np.ndarray] = []
        before = None
        for places in chunks(len(self), self.chunk, shared):
            indices = [self.frames[place] for place in places]
            pictures = pictures[len(pictures) - shared :]
            old = len(pictures)
            pictures += [next(unread) for _ in indices[old:]]
            poses = None if self.poses is None else self.poses[indices]
            before = views = self._placed(self.estimate(pictures, poses, camera), poses, before, shared)
            for row, index in list(enumerate(indices))[old:]:
                yield DepthFrame(
                    index,
                    views.depth[row],
                    views.intrinsics[row],
                    views.camera_to_world[row],
                    views.rgb[row].copy,
                    views.confidence[row],
                )

    def _placed(self, views: Views, poses: np.ndarray | None, before: Views | None, shared: int) -> Views:
        if poses is not None:
            views = posed(views, poses)
            return views if views.metric else posed(grounded(views, self.recording.elevation_m()), poses)
        return joined(views, before, shared) if before else grounded(views, self.recording.elevation_m())
