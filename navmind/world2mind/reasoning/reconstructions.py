"""Reconstructions of recordings, made when a tool needs one and kept for the questions that follow."""

from __future__ import annotations

import logging
import threading
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from navmind.core.errors import InputError
from navmind.core.geometry import bearing_deg
from navmind.core.records import Pose
from navmind.recordings.frames import DepthFrame, DepthSource, SparseDepth, spread
from navmind.recordings.recording import Recording
from navmind.world2mind.perception.base import RegionSource
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct
from navmind.world2mind.reasoning.lazy_scene import Reconstruction, ToolError
from navmind.world2mind.recognition.matching import Matcher

log = logging.getLogger(__name__)

_KEPT_DEPTHS, _KEPT_SCENES = 4, 64


def _pose(camera_to_world: np.ndarray, floor_y: float) -> Pose:
    (ahead_x, x), (ahead_z, z) = camera_to_world[[0, 2], 2:].tolist()
    return Pose(x=x, y=floor_y, z=z, yaw=bearing_deg((0, 0), (ahead_x, ahead_z)))


class _KeptDepth(list[DepthFrame]):
    def __init__(self, depth: DepthSource) -> None:
        super().__init__(depth)
        self.label = depth.label


class ReconstructionCache:
    """Reconstructs recordings for any threads, one at a time. ``views`` is the most frames shown."""

    def __init__(self, config: PerceptionConfig, views: int) -> None:
        self._config, self._views = config, views
        self._perception, self._lock = Perception(config), threading.Lock()
        self._cached = lru_cache(_KEPT_SCENES)(self._reconstruct)
        self._depths: dict[Recording, _KeptDepth] = {}

    @property
    def label(self) -> str:
        return self._perception.label

    def check(self, recording: Recording) -> None:
        """Refuse missing files now, before a model is asked."""
        self._perception.recorded(recording)

    def of(self, recording: Recording, categories: tuple[str, ...]) -> Reconstruction:
        # Unless the model must be prompted, one reconstruction finds all that can be found.
        with self._lock:
            found = self._cached(recording, categories if self._config.mask_kind.is_prompted else ())
        if found is None:
            raise ToolError("the place could not be reconstructed for this call.")
        if not found.scene.encoder:
            return found
        matcher = Matcher(found.scene.instances, partial(self._perception.embed_texts, found.scene.encoder))
        return replace(
            found, scene=found.scene.model_copy(update={"instances": matcher.with_names(categories)})
        )

    def _kept(self, recording: Recording, depth: DepthSource) -> DepthSource:
        """Keep a depth model's frames, so that looking for other categories does not run it again."""
        if isinstance(depth, SparseDepth) or self._perception.settled(recording).depth_kind.is_recorded:
            return depth
        frames = self._depths.pop(recording, None) or _KeptDepth(depth)
        self._depths = dict([*self._depths.items(), (recording, frames)][-_KEPT_DEPTHS:])
        return frames

    def _reconstruct(self, recording: Recording, categories: tuple[str, ...]) -> Reconstruction | None:
        shown = spread(len(recording.frame_source()), self._views)
        depth, masks = self._perception.open(recording, categories, shown)
        config, poses = self._perception.settled(recording), {}

        def note_pose(frame: DepthFrame) -> None:
            poses[frame.index] = frame.camera_to_world

        try:
            scene = reconstruct(self._kept(recording, depth), masks, square=False, watch=note_pose)
        except InputError as error:
            if config.depth_kind.is_recorded and config.mask_kind.is_recorded:
                raise
            # A network fails on some places, and on some of a model's words. The question still stands.
            log.warning("%s could not be reconstructed: %s", recording.video, error)
            return None
        views = {n: _pose(poses[i], scene.floor_y) for n, i in enumerate(shown, 1) if i in poses}
        kind = config.mask_kind
        is_limited = bool(config.categories) if kind.is_recorded else not kind.is_prompted
        only = masks.categories if is_limited and not isinstance(masks, RegionSource) else ()
        return Reconstruction(scene, views, only)
