"""Opening the perception that the settings choose."""

from __future__ import annotations

import logging
import threading
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.models.frames import choose_frames
from navmind.recordings.agreement import check_agreement
from navmind.recordings.config import flag
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import DepthSource, spread
from navmind.recordings.recording import Recording
from navmind.recordings.track import Track
from navmind.world2mind.perception.base import MaskSource, RegionSource
from navmind.world2mind.perception.config import DEFAULT_MODELS, PerceptionConfig
from navmind.world2mind.perception.estimated_depth import Estimator, ReconstructedDepth
from navmind.world2mind.perception.masks import Finder, FoundMasks
from navmind.world2mind.perception.noise import NoisyDepth, noise_label
from navmind.world2mind.perception.recorded import RecordedLabels
from navmind.world2mind.perception.vocabulary import Vocabulary, caption, with_words

if TYPE_CHECKING:
    from navmind.world2mind.perception.encoders import Dino, Siglip

log = logging.getLogger(__name__)

_PERIOD_S = 300
_FRAMES_A_CROP = 3
_WHAT = {
    "siglip": "regions in up to {} crops for each five minutes",
    "sam3": "masks on {} frames",
    "detr": "boxes cut by depth on {} frames",
}


class Perception:
    """Any network is loaded once, at its first use, and serves every recording."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config, self._loading = config, threading.RLock()
        self._depth_model = config.depth_model or DEFAULT_MODELS["depth-anything-3"]
        self._network = config.masks_for(has_labels=False)
        self._mask_model = config.mask_model or DEFAULT_MODELS.get(self._network, "")
        self._encoders: dict[str, Siglip] = {}
        self._warned: set[str] = set()
        for name in "depth_from", "masks_from":
            if name in config.changed:
                require_extra("world2mind", f"{flag(name)} {getattr(config, name)}")

    @property
    def label(self) -> str:
        noise = noise_label(self._config.depth_noise, self._config.pose_noise)
        choices = dict.fromkeys(map(self._config.masks_for, (True, False)))
        return f"{self._depth_label()}{noise}, " + " or else ".join(map(self._mask_label, choices))

    def _depth_label(self) -> str:
        if self._config.depth_from == "recorded":
            return RecordedDepth.label
        return f"depth from {self._depth_model} on {self._config.neural_frames} frames"

    def _mask_label(self, choice: str) -> str:
        if choice == "recorded":
            return RecordedLabels.label
        return f"{self._mask_model} {_WHAT[choice].format(self._config.neural_frames)}"

    def recorded(
        self, recording: Recording, wanted: Sequence[str] = ()
    ) -> tuple[RecordedDepth | None, RecordedLabels | None]:
        """The parts that come from files. Opening them checks those files, and loads no network."""
        depth = RecordedDepth(recording) if self._config.depth_from == "recorded" else None
        if depth is not None:
            check_agreement(recording)
        choice = self._config.masks_for(has_labels := recording.labels is not None)
        for name in set(self._config.idle(has_labels)) - self._warned:
            self._warned.add(name)
            log.warning("%s is not used, since the masks are from --masks-from %s.", flag(name), choice)
        if choice == "recorded":
            return depth, RecordedLabels(recording, wanted)
        require_extra(
            "world2mind", f"{recording.video} has no category images, and naming things from pixels"
        )
        return depth, None

    def open(
        self, recording: Recording, categories: Sequence[str] | None = None, posed: Sequence[int] = ()
    ) -> tuple[DepthSource, MaskSource | RegionSource]:
        """``categories`` replaces those of the settings. A depth network's frames include ``posed``."""
        config, wanted = self._config, categories or self._config.categories
        recorded, labels = self.recorded(recording, wanted)
        track: Track | None
        if recorded is not None:
            depth: DepthSource = recorded
            frames, track = recorded.coloured, recorded.track
        else:
            track = recording.track() if recording.poses else None
            offered = list(labels.files if labels else range(len(recording.frame_source())))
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
            if self._network == "siglip":
                return self._noisy(depth), self._recogniser(frames, track, wanted)
            finder = self._finder
        if recorded is not None:
            frames = _spread(frames, track, config.neural_frames)
        masks = FoundMasks(self._mask_label(self._network), finder, finder.categories(wanted), set(frames))
        return self._noisy(depth), masks

    def embed_texts(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Embeddings to match against those that ``model`` made. A stored name alone loads no other model."""
        if model not in (self._mask_model, DEFAULT_MODELS["siglip"]):
            raise InputError(
                f"new words need the model that mapped this place. Give --mask-model {model[:200]!r}."
            )
        return self._encoder(model).texts(texts)

    def _encoder(self, model: str) -> Siglip:
        require_extra("world2mind", "a word outside the place's vocabulary")
        from navmind.world2mind.perception.encoders import Siglip

        with self._loading:
            if model not in self._encoders:
                self._encoders[model] = Siglip(model)
            return self._encoders[model]

    def _recogniser(self, frames: list[int], track: Track | None, wanted: Sequence[str]) -> RegionSource:
        from navmind.world2mind.perception.encoders import describe

        views = round(self._config.neural_frames * max(1, track.times[-1] / _PERIOD_S if track else 0))
        siglip, words = self._encoder(self._mask_model), with_words(wanted)
        return RegionSource(
            self._mask_label("siglip"),
            self._mask_model,
            partial(describe, self._dino, siglip),
            Vocabulary(words, siglip.texts([caption(word) for word in words])),
            set(_spread(frames, None, _FRAMES_A_CROP * views)),
            views,
        )

    @cached_property
    def _dino(self) -> Dino:
        from navmind.world2mind.perception.encoders import Dino

        return Dino()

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
        return [frames[index] for index in spread(len(frames), count, int)]
    poses = track.tour_poses()
    return [pose.frame for pose in choose_frames([poses[frame] for frame in frames], count)]
