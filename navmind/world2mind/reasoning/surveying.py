"""Surveys of recordings, made when a tool needs one and kept for the questions that follow."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from navmind.core.errors import InputError
from navmind.core.geometry import bearing_deg
from navmind.core.recording import Recording
from navmind.core.records import Pose
from navmind.recordings.frames import DepthFrame, DepthSource, Frames
from navmind.recordings.levelling import level
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.reasoning.place import Survey, ToolError
from navmind.world2mind.reasoning.viewing import shown_frames
from navmind.world2mind.survey import survey_levelled
from navmind.world2mind.tree.hierarchy import floor_height

log = logging.getLogger(__name__)

_KEPT_DEPTHS, _KEPT_SURVEYS = 4, 64


@dataclass
class _Watched:
    """Frames whose poses are noted as they pass."""

    frames: Frames
    poses: dict[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[DepthFrame]:
        for frame in self.frames:
            self.poses[frame.index] = frame.camera_to_world
            yield frame


def _pose(camera_to_world: np.ndarray, floor_y: float) -> Pose:
    (ahead_x, x), (ahead_z, z) = camera_to_world[[0, 2], 2:].tolist()
    return Pose(x=x, y=floor_y, z=z, yaw=bearing_deg((0, 0), (ahead_x, ahead_z)))


class Surveys:
    """Serves any number of recordings and threads, one at a time. ``views`` is the most frames shown."""

    def __init__(self, config: PerceptionConfig, views: int) -> None:
        self._config, self._views = config, views
        self._perception, self._lock = Perception(config), threading.Lock()
        self._surveys = lru_cache(_KEPT_SURVEYS)(self._survey)
        self._depths: dict[Recording, list[DepthFrame]] = {}
        self._is_recorded = config.depth_from == config.masks_from == "recorded"

    @property
    def label(self) -> str:
        return self._perception.label

    def check(self, recording: Recording) -> None:
        """Refuse missing files now, before a model is asked."""
        self._perception.recorded(recording)

    def of(self, recording: Recording, categories: tuple[str, ...]) -> Survey:
        # The others know a fixed list of categories, and one survey finds them all.
        takes_any_word = self._config.masks_from == "sam3"
        with self._lock:
            found = self._surveys(recording, categories if takes_any_word else ())
        if found is None:
            raise ToolError("the place could not be reconstructed for this call.")
        return found

    def _frames(self, recording: Recording, depth: DepthSource) -> Frames:
        """A network's depth is kept, so that looking for other categories does not run it again."""
        if self._config.depth_from == "recorded":
            return depth
        frames = self._depths.pop(recording, None) or list(depth)
        self._depths = dict([*self._depths.items(), (recording, frames)][-_KEPT_DEPTHS:])
        return frames

    def _survey(self, recording: Recording, categories: tuple[str, ...]) -> Survey | None:
        shown = shown_frames(len(recording.footage()), self._views)
        depth, masks = self._perception.open(recording, categories, shown)
        try:
            frames = level(self._frames(recording, depth), square=False)
            source = _Watched(frames)
            scene = survey_levelled(source, frames.rotation, masks, depth.label)
        except InputError as error:
            if self._is_recorded:
                raise
            # A network fails on some places, and on some of a model's words. The question still stands.
            log.warning("%s could not be reconstructed: %s", recording.video, error)
            return None
        floor_y = floor_height(scene)
        views = {n: _pose(source.poses[i], floor_y) for n, i in enumerate(shown, 1) if i in source.poses}
        config = self._config
        is_limited = config.masks_from == "detr" or (config.masks_from == "recorded" and config.categories)
        return Survey(scene, views, masks.categories if is_limited else ())
