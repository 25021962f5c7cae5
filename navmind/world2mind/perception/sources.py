"""Opening the perception that the settings choose."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from navmind.core.extras import require_extra
from navmind.core.recording import Recording
from navmind.core.track import Track
from navmind.models.frames import choose_frames
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import DepthSource
from navmind.world2mind.perception.base import Segmenter
from navmind.world2mind.perception.config import DEFAULT_MODELS, PerceptionConfig
from navmind.world2mind.perception.masks import Finder, FoundMasks
from navmind.world2mind.perception.noise import NoisyDepth, noise_label
from navmind.world2mind.perception.reconstruction import Estimator, ReconstructedDepth
from navmind.world2mind.perception.recorded import RecordedLabels


class Perception:
    """Any network is loaded once, at its first use, and serves every recording."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config, self._loading = config, threading.Lock()
        self._depth_model = config.depth_model or DEFAULT_MODELS["depth-anything-3"]
        self._mask_model = config.mask_model or DEFAULT_MODELS.get(config.masks_from, "")
        for flag, choice in ("--depth-from", config.depth_from), ("--masks-from", config.masks_from):
            if choice != "recorded":
                require_extra("world2mind", f"{flag} {choice}")

    @property
    def label(self) -> str:
        noise = noise_label(self._config.depth_noise, self._config.pose_noise)
        return f"{self._depth_label()}{noise}, {self._mask_label()}"

    def _depth_label(self) -> str:
        if self._config.depth_from == "recorded":
            return RecordedDepth.label
        return f"depth from {self._depth_model} on {self._config.neural_frames} frames"

    def _mask_label(self) -> str:
        if self._config.masks_from == "recorded":
            return RecordedLabels.label
        what = "boxes cut by depth" if self._config.masks_from == "detr" else "masks"
        return f"{self._mask_model} {what} on {self._config.neural_frames} frames"

    def recorded(
        self, recording: Recording, wanted: Sequence[str] = ()
    ) -> tuple[RecordedDepth | None, RecordedLabels | None]:
        """The parts that come from files. Opening them checks those files, and loads no network."""
        return (
            RecordedDepth(recording) if self._config.depth_from == "recorded" else None,
            RecordedLabels(recording, wanted) if self._config.masks_from == "recorded" else None,
        )

    def open(
        self, recording: Recording, categories: Sequence[str] | None = None, posed: Sequence[int] = ()
    ) -> tuple[DepthSource, Segmenter]:
        """``categories`` replaces those of the settings. A depth network's frames include ``posed``."""
        config, wanted = self._config, categories or self._config.categories
        recorded, labels = self.recorded(recording, wanted)
        if recorded is not None and labels is not None:
            return self._noisy(recorded), labels

        if recorded is not None:
            depth: DepthSource = recorded
            frames = _spread(recorded.coloured, recorded.track, config.neural_frames)
        else:
            track = recording.track() if recording.poses else None
            offered = list(labels.files if labels else range(len(recording.footage())))
            frames = _including(_spread(offered, track, config.neural_frames), set(posed) & set(offered))
            poses = track.camera_to_world if track else None
            with self._loading:
                estimator = self._estimator
            depth = ReconstructedDepth(
                self._depth_label(), estimator, recording, frames, poses, config.depth_chunk
            )
        if labels is not None:
            return self._noisy(depth), labels
        with self._loading:
            finder = self._finder
        return self._noisy(depth), FoundMasks(
            self._mask_label(), finder, finder.categories(wanted), set(frames)
        )

    def _noisy(self, depth: DepthSource) -> DepthSource:
        levels = self._config.depth_noise, self._config.pose_noise
        return NoisyDepth(depth, *levels, self._config.noise_seed) if any(levels) else depth

    @cached_property
    def _estimator(self) -> Estimator:
        from navmind.world2mind.perception.depth_anything import DepthAnything

        return DepthAnything(self._depth_model)

    @cached_property
    def _finder(self) -> Finder:
        if self._config.masks_from == "sam3":
            from navmind.world2mind.perception.sam3 import Sam3

            return Sam3(self._mask_model, self._config.mask_threshold)
        from navmind.world2mind.perception.detr import Detr

        return Detr(self._mask_model, self._config.mask_threshold)


def _including(frames: list[int], wanted: set[int]) -> list[int]:
    """Each wanted frame takes the place of the nearest other, if there are enough for all."""
    if len(wanted) > len(frames):
        return frames
    others = [frame for frame in frames if frame not in wanted]
    for frame in sorted(wanted.difference(frames)):
        del others[int(abs(np.subtract(others, frame)).argmin())]
    return sorted([*others, *wanted])


def _spread(frames: list[int], track: Track | None, count: int) -> list[int]:
    """Those that show most of the floor, or without poses, evenly spaced ones."""
    if track is None:
        return [
            frames[place] for place in np.linspace(0, len(frames) - 1, min(count, len(frames)), dtype=int)
        ]
    poses = track.tour_poses()
    return [pose.frame for pose in choose_frames([poses[frame] for frame in frames], count)]
