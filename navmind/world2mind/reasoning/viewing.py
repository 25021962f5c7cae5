"""A recording as the model and its tools get it: some frames to look at, and surveys on demand."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from navmind.core.errors import InputError
from navmind.core.geometry import bearing_deg
from navmind.core.recording import Recording
from navmind.core.records import Pose
from navmind.models.endpoint import image_part
from navmind.world2mind.perception.base import DepthFrame
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.reasoning.place import Survey, ToolError
from navmind.world2mind.survey import survey
from navmind.world2mind.tree.hierarchy import floor_height

log = logging.getLogger(__name__)

# Questions come grouped by recording, so few are in use at once.
_KEPT_DEPTHS, _KEPT_VIEWS, _KEPT_SURVEYS = 4, 16, 64


def _spaced(frames: int, most: int) -> list[int]:
    return np.linspace(0, frames - 1, min(frames, most)).round().astype(int).tolist()


@dataclass
class _Watched:
    """A depth source that notes each frame's pose as it passes."""

    label: str
    frames: Iterable[DepthFrame]
    count: int
    poses: dict[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[DepthFrame]:
        for frame in self.frames:
            self.poses[frame.index] = frame.camera_to_world
            yield frame


def _pose(camera_to_world: np.ndarray, floor_y: float) -> Pose:
    (ahead_x, x), (ahead_z, z) = camera_to_world[[0, 2], 2:].tolist()
    return Pose(x=x, y=floor_y, z=z, yaw=bearing_deg((0, 0), (ahead_x, ahead_z)))


class Viewer:
    """Serves any number of recordings and threads. Networks run one at a time, and recent work is kept."""

    def __init__(self, config: PerceptionConfig, frames: int, frame_width: int) -> None:
        self._config, self._frames, self._frame_width = config, frames, frame_width
        self.perception = Perception(config)
        self._decoding, self._surveying = threading.Lock(), threading.Lock()
        self._views = lru_cache(_KEPT_VIEWS)(self._encode)
        self._depths: dict[Recording, list[DepthFrame]] = {}
        self._surveys = lru_cache(_KEPT_SURVEYS)(self._survey)

    def views(self, recording: Recording) -> list[dict[str, Any]]:
        """Evenly spaced frames, as parts of a message."""
        with self._decoding:
            return self._views(recording)

    def survey(self, recording: Recording, categories: tuple[str, ...]) -> Survey:
        # The others know a fixed list of categories, and one survey finds them all.
        takes_any_word = self._config.masks_from == "sam3"
        with self._surveying:
            return self._surveys(recording, categories if takes_any_word else ())

    def _encode(self, recording: Recording) -> list[dict[str, Any]]:
        footage = recording.footage()
        return list(map(image_part, footage.frames(_spaced(len(footage), self._frames), self._frame_width)))

    def _survey(self, recording: Recording, categories: tuple[str, ...]) -> Survey:
        depth, masks = self.perception.open(recording, categories or None)
        if self._config.depth_from == "recorded":
            source = _Watched(depth.label, depth, len(depth))
            scene = survey(source, masks)
        else:
            frames = self._depths.pop(recording, None) or list(depth)
            self._depths = dict([*self._depths.items(), (recording, frames)][-_KEPT_DEPTHS:])
            source = _Watched(depth.label, frames, len(frames))
            try:
                scene = survey(source, masks)
            except InputError as error:  # a network's poor depth is nothing that the user can mend
                log.warning("%s could not be reconstructed: %s", recording.video, error)
                raise ToolError("this place could not be reconstructed. Answer without the tools.") from None
        shown = enumerate(_spaced(len(recording.footage()), self._frames), start=1)
        floor_y = floor_height(scene)
        return Survey(scene, {n: _pose(source.poses[i], floor_y) for n, i in shown if i in source.poses})
