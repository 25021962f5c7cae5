"""Opens the depth and the masks that the settings choose."""

from __future__ import annotations

import logging
import pkgutil
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from navmind.core.config import flag
from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.labels import noun_phrase
from navmind.core.plugins import load_function
from navmind.mapping.regions import ROOM_KINDS
from navmind.models.frames import choose_frames
from navmind.recordings.agreement import check_agreement
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import DepthSource, spread
from navmind.recordings.plugin_checks import check_methods
from navmind.recordings.recording import Recording
from navmind.recordings.track import Track
from navmind.world2mind.perception.base import MaskSource, RegionEncoder, RegionSource
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.estimated_depth import EstimatedDepth
from navmind.world2mind.perception.head_sources import (
    HeadDepth,
    HeadMasks,
    check_has_a_camera,
    sureness,
    track_for_a_head,
)
from navmind.world2mind.perception.masks import DetectedMasks, RecordedLabels, detector_categories
from navmind.world2mind.perception.noise import NoisyDepth, noise_label
from navmind.world2mind.perception.table import DEFAULT_MASKS, MASK_MODELS, SHIPPED_HEAD, ModelKind
from navmind.world2mind.perception.vocabulary import Vocabulary, caption, with_words

if TYPE_CHECKING:
    from navmind.world2mind.perception.trained import TrainedHead

log = logging.getLogger(__name__)

_PERIOD_S, _HEAD_PERIOD_S = 300, 180
_FAMILIAR = 0.75  # the head's `sureness` is about 0.95 in generated houses, and 0.6 in real rooms
_FRAMES_A_CROP = 3


class Perception:
    """Opens depth and masks for any recording. Each model is loaded once, at its first use."""

    def __init__(self, config: PerceptionConfig) -> None:
        self._config, self._loading = config, threading.RLock()
        self._models: dict[tuple[Any, ...], Any] = {}
        self._warned: set[str] = set()
        for name, kind in ("depth_from", config.depth_kind), ("masks_from", config.mask_kind):
            if kind.is_own:
                load_function(getattr(config, name), flag(name))  # so that a wrong name fails now
            elif name in config.changed:
                require_extra("world2mind", f"{flag(name)} {getattr(config, name)}")

    @property
    def label(self) -> str:
        config = self._config
        depth = config.label_for(config.depth_kind) + noise_label(config.depth_noise, config.pose_noise)
        masks = [config.label_for(config.settled(has_labels).mask_kind) for has_labels in (True, False)]
        if self._may_switch(config.settled(has_labels=False)):
            masks.append(config.label_for(MASK_MODELS[DEFAULT_MASKS]))
        fallback = (
            f"; with no depth, the {config.head or SHIPPED_HEAD} head" if config.depth_from == "auto" else ""
        )
        return f"{depth}, {' or else '.join(dict.fromkeys(masks))}{fallback}"

    def settled(self, recording: Recording) -> PerceptionConfig:
        return self._config.settled(recording.labels is not None, recording.depth is not None)

    def recorded(
        self, recording: Recording, wanted: Sequence[str] = ()
    ) -> tuple[RecordedDepth | None, RecordedLabels | None]:
        """Open the parts that come from files. This checks those files, and loads no model."""
        config = self.settled(recording)
        depth = RecordedDepth(recording) if config.depth_kind.is_recorded else None
        if depth is not None:
            check_agreement(recording)
        if config.depth_kind.is_head:
            if config.depth_noise or config.pose_noise:
                raise InputError(
                    "--depth-noise and --pose-noise imitate a depth camera, and the head is none"
                )
            check_has_a_camera(recording)
        self._warn_of_unused(config)
        if config.mask_kind.is_recorded:
            return depth, RecordedLabels(recording, wanted)
        if not config.mask_kind.is_own:
            purpose = f"{recording.video} has no category images (--labels), and naming objects from pixels"
            require_extra("world2mind", purpose)
        return depth, None

    def open(
        self, recording: Recording, categories: Sequence[str] | None = None, posed: Sequence[int] = ()
    ) -> tuple[DepthSource, MaskSource | RegionSource]:
        """Open a recording's depth and masks.

        ``categories`` replaces those of the settings. A depth model's frames include ``posed``.
        """
        config, wanted = self.settled(recording), categories or self._config.categories
        recorded, labels = self.recorded(recording, wanted)
        track: Track | None
        namings = {}
        if recorded is not None:
            depth: DepthSource = recorded
            frames, track = recorded.coloured, recorded.track
        else:
            kind, label = config.depth_kind, config.label_for(config.depth_kind)
            track = None
            if recording.poses:
                track = track_for_a_head(recording) if kind.is_head else recording.track()
            source = recording.frame_source()
            offered = list(labels.files if labels else filter(source.has_colour, range(len(source))))
            frames = _including(self._frames_for(kind, offered, track), set(posed) & set(offered))
            poses = track.camera_to_world if track else None
            if kind.is_head:
                assert poses is not None
                depth = HeadDepth(label, head := self._head(kind), recording, frames, poses)
                namings = depth.namings
                if self._may_switch(config) and sureness(namings.values(), head.categories) < _FAMILIAR:
                    log.info(
                        "This place is unlike those that the head learnt, so %s names its objects. "
                        "--masks-from head keeps the head's names.",
                        DEFAULT_MASKS,
                    )
                    config = config.model_copy(update={"masks_from": DEFAULT_MASKS})
            else:
                estimator = self._model(kind, "--depth-from", ["estimate"])
                depth = EstimatedDepth(label, estimator, recording, frames, poses, config.depth_chunk)
        if config.depth_noise or config.pose_noise:
            depth = NoisyDepth(depth, config.depth_noise, config.pose_noise, config.noise_seed)
        if labels is not None:
            return depth, labels
        kind, label = config.mask_kind, config.label_for(config.mask_kind)
        if kind.embeds:
            return depth, self._regions(config, frames, track, wanted)
        if recorded is not None:
            frames = self._frames_for(kind, frames, track)
        if kind.is_head:
            if unknown := [word for word in wanted if not _has_word(self._head(kind).categories, word)]:
                log.warning(
                    "The head has no name for: %s. --masks-from siglip takes any.", ", ".join(unknown)
                )
            return depth, HeadMasks(label, self._head(kind), set(frames), namings)
        detector = self._model(kind, "--masks-from", ["categories", "detect"])
        return depth, DetectedMasks(
            label, detector, detector_categories(detector, wanted, label), set(frames)
        )

    def _may_switch(self, settled: PerceptionConfig) -> bool:
        """Whether the head's names are only a default, which gives way in an unfamiliar place."""
        return self._config.masks_from == "auto" and settled.mask_kind.is_head and not settled.head

    def _frames_for(self, kind: ModelKind, frames: list[int], track: Track | None) -> list[int]:
        periods = max(1, track.times[-1] / _HEAD_PERIOD_S) if kind.is_head and track else 1
        return _choose(frames, track, round(self._config.neural_frames * periods))

    def _head(self, kind: ModelKind) -> TrainedHead:
        return self._model(kind, "--head", ["estimate_frame"])

    def embed_texts(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Embed texts to match against what ``model`` embedded. A stored name alone loads no other model."""
        if model not in (self._config.mask_model, self._encoder_kind.settings["mask_model"]):
            raise InputError(
                f"new words need the model that mapped this place. Give --mask-model {model[:200]!r}."
            )
        return self._encoder(model).texts(texts)

    @property
    def _encoder_kind(self) -> ModelKind:
        return self._config.mask_kind if self._config.mask_kind.embeds else MASK_MODELS[DEFAULT_MASKS]

    def _encoder(self, model: str) -> RegionEncoder:
        require_extra("world2mind", "a word outside the place's vocabulary")
        return self._model(self._encoder_kind, "--masks-from", ["texts"], mask_model=model)

    def _regions(
        self, config: PerceptionConfig, frames: list[int], track: Track | None, wanted: Sequence[str]
    ) -> RegionSource:
        words = with_words(wanted)
        crops = round(config.neural_frames * max(1, track.times[-1] / _PERIOD_S if track else 0))
        model = config.values_for(config.mask_kind)["mask_model"]
        with self._loading:
            encoder = self._encoder(model)
            return RegionSource(
                config.label_for(config.mask_kind),
                model,
                encoder.describe,
                Vocabulary(words, *(encoder.texts(list(map(caption, some))) for some in (words, ROOM_KINDS))),
                set(_choose(frames, None, _FRAMES_A_CROP * crops)),
                crops,
            )

    def _model(self, kind: ModelKind, option: str, methods: Sequence[str], **settings: Any) -> Any:
        """Load a model with these methods, or return the one that is loaded already."""
        assert kind.maker
        arguments = (self._config.values_for(kind) | settings).values()
        key = (option, kind.maker, *arguments)
        with self._loading:
            if key not in self._models:
                make = load_function(kind.maker, option) if kind.is_own else pkgutil.resolve_name(kind.maker)
                check_methods(model := make(*arguments), methods, f"{option} {kind.maker}")
                self._models[key] = model
            return self._models[key]

    def _warn_of_unused(self, config: PerceptionConfig) -> None:
        masks = f"masks are from --masks-from {config.masks_from}"
        depth = f"depth is from --depth-from {config.depth_from}"
        reasons = {"mask_model": masks, "mask_threshold": masks, "depth_model": depth}
        for name, reason in (reasons | {"head": f"{depth} and the {masks}"}).items():
            is_used = name in config.mask_kind.settings or name in config.depth_kind.settings
            is_used |= name in self._encoder_kind.settings and self._may_switch(config)
            if name in config.changed and not is_used and name not in self._warned:
                self._warned.add(name)
                log.warning("%s is not used, since the %s.", flag(name), reason)


def _has_word(categories: Sequence[str], word: str) -> bool:
    return any(noun_phrase(name).endswith(noun_phrase(word)) for name in categories)


def _including(frames: list[int], wanted: set[int]) -> list[int]:
    """Put each wanted frame in the place of the nearest other, if there are enough for all."""
    if len(wanted) > len(frames):
        return frames
    others = [frame for frame in frames if frame not in wanted]
    for frame in sorted(wanted.difference(frames)):
        del others[int(abs(np.subtract(others, frame)).argmin())]
    return sorted([*others, *wanted])


def _choose(frames: list[int], track: Track | None, count: int) -> list[int]:
    """Choose the frames that show most of the floor, or without poses, evenly spaced ones."""
    if track is None:
        return [frames[index] for index in spread(len(frames), count, int)]
    poses = track.tour_poses()
    return [pose.frame for pose in choose_frames([poses[frame] for frame in frames], count)]
