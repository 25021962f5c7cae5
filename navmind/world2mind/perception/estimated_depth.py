"""Depth from a model, which is run over a video a chunk of frames at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.frames import DepthFrame
from navmind.recordings.plugin_checks import checked_array, checked_dict
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera, pinhole
from navmind.recordings.trajectory import are_rotations
from navmind.world2mind.perception.base import DepthEstimator
from navmind.world2mind.perception.stitching import DepthChunk, grounded, joined, posed

_MAX_WIDTH_PX = 1008
_OPTIONAL_KEYS = ("confidence", "intrinsics", "camera_to_world", "rgb", "metric")


def chunks(count: int, most: int, shared: int) -> list[range]:
    """Cut the frames into as few chunks as will do, of even length so that the last is not too short."""
    number = max(1, math.ceil((count - shared) / (most - shared)))
    starts = [(count - shared) * place // number for place in range(number + 1)]
    return [range(start, following + shared) for start, following in zip(starts, starts[1:])]


@dataclass(frozen=True)
class EstimatedDepth:
    """A `DepthSource` that runs a depth model, and brings its chunks into one world."""

    label: str
    estimator: DepthEstimator
    recording: Recording
    frames: Sequence[int]
    poses: np.ndarray | None
    """The camera's, for each frame of the video, if they are known."""
    chunk_size: int

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[DepthFrame]:
        recording = self.recording
        camera = recording.colour_camera()
        shared = self.chunk_size // 4 if self.poses is None else 0
        unread = recording.frame_source().frames(self.frames, _MAX_WIDTH_PX)
        images: list[np.ndarray] = []
        before = None
        for places in chunks(len(self), self.chunk_size, shared):
            indices = [self.frames[place] for place in places]
            images = images[len(images) - shared :]
            old = len(images)
            images += [next(unread) for _ in indices[old:]]
            poses = None if self.poses is None else self.poses[indices]
            before = chunk = self._placed(self._estimate(images, poses, camera), poses, before, shared)
            for frame in chunk.frames[old:]:
                yield replace(frame, index=indices[frame.index], confidence=chunk.confidence[frame.index])

    def _estimate(
        self, images: list[np.ndarray], poses: np.ndarray | None, camera: DepthCamera | None
    ) -> DepthChunk:
        """Run the model and check its result. The recording supplies what the model leaves out."""
        name, count = f"{self.label}: estimate()", len(images)
        camera = camera and camera.resized(images[0].shape[1], images[0].shape[0])
        result = checked_dict(self.estimator.estimate(images, poses, camera), ["depth"], _OPTIONAL_KEYS, name)
        depth = checked_array(result["depth"], (count, "height", "width"), f"{name}'s depth", finite=False)
        height, width = depth.shape[1:]
        metric = bool(result.get("metric", True))
        if not metric and "camera_to_world" not in result:
            raise InputError(f"{name}'s depth is not metric, and only its own camera_to_world could scale it")

        def array(key: str, shape: tuple[int, ...], default: Any) -> np.ndarray:
            if key not in result and default is None:
                raise InputError(f"{name} must return {key!r}, since the recording gives none")
            return checked_array(result.get(key, default), shape, f"{name}'s {key}")

        confidence = array("confidence", depth.shape, np.ones(depth.shape, np.float32))
        if confidence.min() < 0 or confidence.max() > 1:
            raise InputError(f"{name}'s confidence must run from 0 to 1")
        lenses = array(
            "intrinsics", (count, 3, 3), camera and [camera.resized(width, height).matrix()] * count
        )
        own_poses = array("camera_to_world", (count, 4, 4), poses).astype(float)
        if not are_rotations(own_poses[:, :3, :3]).all():
            raise InputError(f"{name}'s camera_to_world must hold rotations that neither scale nor mirror")
        if "rgb" in result:
            images = list(checked_array(result["rgb"], (count, "height", "width", 3), f"{name}'s rgb"))
        depth = np.nan_to_num(depth.astype(np.float32), posinf=0).clip(0)
        intrinsics = np.array([pinhole(lens, name) for lens in lenses])
        return DepthChunk(depth, confidence, intrinsics, own_poses, images, metric)

    def _placed(
        self, chunk: DepthChunk, poses: np.ndarray | None, before: DepthChunk | None, shared: int
    ) -> DepthChunk:
        if poses is not None:
            chunk = posed(chunk, poses)
            return chunk if chunk.metric else posed(grounded(chunk, self.recording.elevation_m()), poses)
        return joined(chunk, before, shared) if before else grounded(chunk, self.recording.elevation_m())
