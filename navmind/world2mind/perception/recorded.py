"""Category images that were recorded with the video."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np

from navmind.core.errors import InputError
from navmind.core.files import read_text
from navmind.core.labels import canonical, noun_phrase
from navmind.recordings.frames import DepthFrame
from navmind.recordings.layers import match_frames, read_layer
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import CATEGORIES_FILE
from navmind.world2mind.perception.masks import distinct, fit_to_depth
from navmind.world2mind.perception.table import MASK_MODELS

log = logging.getLogger(__name__)

_MAX_CATEGORIES_BYTES = 10_000_000


class RecordedLabels:
    """A `MaskSource` that reads a recording's labels/."""

    label = MASK_MODELS["recorded"].label

    def __init__(self, recording: Recording, wanted: Sequence[str] = ()) -> None:
        if recording.labels is None:
            raise InputError(
                f"{recording.video}: no category images were recorded with it. Generate tours with "
                "--save-depth, give --labels for a recording of your own, or use --masks-from siglip."
            )
        self._names_file = recording.labels / CATEGORIES_FILE
        recorded = [
            canonical(line) for line in read_text(self._names_file, _MAX_CATEGORIES_BYTES).splitlines()
        ]
        self.categories = distinct(wanted or recorded)
        if not self.categories:
            raise InputError(f"{self._names_file}: it names no category")
        numbers = {noun_phrase(name): number for number, name in enumerate(self.categories, start=1)}
        self._numbers = np.array([0, *(numbers.get(noun_phrase(name), 0) for name in recorded)], np.uint16)
        if absent := [name for name, number in numbers.items() if number not in self._numbers]:
            log.warning("%s has no category %s", self._names_file, ", ".join(absent))
        self._as_recorded = self.categories == recorded
        self.files = match_frames(recording.labels, recording.frame_source())

    def masks(self, frame: DepthFrame) -> np.ndarray:
        if frame.index not in self.files:
            return np.zeros(frame.depth.shape, np.uint16)
        path = self.files[frame.index]
        image = read_layer(path)
        if image.dtype.kind == "f" or image.min() < 0 or image.max() >= len(self._numbers):
            raise InputError(
                f"{path}: it holds {image.dtype} from {image.min()} to {image.max()}, not whole numbers "
                f"from 0 to the {len(self._numbers) - 1} lines of {self._names_file}"
            )
        masks = image if self._as_recorded and image.dtype != bool else self._numbers.take(image)
        return fit_to_depth(masks, frame, path)
