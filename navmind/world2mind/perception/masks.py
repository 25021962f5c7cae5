"""Category masks: recorded with the video, or painted from a detector's results."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from navmind.core.errors import InputError
from navmind.core.files import read_text
from navmind.core.labels import canonical, noun_phrase, warn_of_cuts
from navmind.recordings.frames import DepthFrame
from navmind.recordings.layers import match_frames, read_layer
from navmind.recordings.plugin_checks import checked_array
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import CATEGORIES_FILE, DepthCamera
from navmind.world2mind.perception.base import Detection, Detector
from navmind.world2mind.perception.table import MASK_MODELS

log = logging.getLogger(__name__)

COMMON = (
    *("sofa", "armchair", "chair", "stool", "bench", "bed", "nightstand", "wardrobe", "dresser", "desk"),
    *("dining table", "coffee table", "side table", "tv stand", "bookshelf", "shelf", "cabinet", "counter"),
    *("refrigerator", "stove", "microwave", "toaster", "dishwasher", "washing machine", "sink", "toilet"),
    *("bathtub", "shower", "fireplace", "piano", "tv", "laptop", "lamp", "plant", "vase", "bowl", "book"),
    *("clock", "picture", "mirror", "pillow", "teddy bear", "trash can", "door", "window", "wall"),
)
_SAME_OBJECT_IOU = 0.7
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
        lines = read_text(self._names_file, _MAX_CATEGORIES_BYTES).splitlines()
        warn_of_cuts(lines, self._names_file)
        recorded = list(map(canonical, lines))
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


@dataclass(frozen=True)
class DetectedMasks:
    """A `MaskSource` that checks a detector's results and paints them into one image."""

    label: str
    detector: Detector
    categories: Sequence[str]
    frames: Collection[int]
    """The frames that the detector looks at. The others still show free space."""

    def masks(self, frame: DepthFrame) -> np.ndarray:
        image = np.zeros(frame.depth.shape, np.uint16)
        if frame.index not in self.frames:
            return image
        rgb = frame.rgb()
        check_same_view(rgb, frame, f"frame {frame.index} of the video")
        kept: list[Detection] = []
        for detection in sorted(self._detections(rgb, frame), key=lambda one: -one.score):
            # A seat may be detected as both "chair" and "armchair". The surer name stands.
            if not any(_same_object(detection.mask, other.mask) for other in kept):
                kept.append(detection)
        for detection in sorted(kept, key=lambda one: -one.mask.sum()):  # small objects lie on large ones
            image[detection.mask] = 1 + self.categories.index(detection.category)
        return image

    def _detections(self, rgb: np.ndarray, frame: DepthFrame) -> Iterator[Detection]:
        name, results = f"{self.label}: detect()", self.detector.detect(rgb, frame, self.categories)
        for result in results if isinstance(results, Iterable) else [results]:
            if not (isinstance(result, (tuple, list)) and len(result) == len(Detection._fields)):
                raise InputError(f"{name} must return a list of (category, score, mask)")
            category, score, mask = result
            if not (isinstance(category, str) and category in self.categories):
                raise InputError(f"{name} returned {category!r:.60}, which is not one of its categories()")
            mask = checked_array(mask, ("height", "width"), f"{name}'s mask")
            if mask.dtype != bool:
                raise InputError(f"{name}'s mask must be boolean, not {mask.dtype}")
            mask = fit_to_depth(mask.astype(np.uint8), frame, f"{name}'s mask") > 0
            yield Detection(category, float(checked_array(score, (), f"{name}'s score")), mask)


def detector_categories(detector: Detector, wanted: Sequence[str], name: str) -> list[str]:
    """Ask a detector what it will look for, and check its answer."""
    answer = detector.categories(wanted)
    categories = list(answer) if isinstance(answer, Iterable) and not isinstance(answer, str) else []
    if not (categories and all(isinstance(category, str) and category for category in categories)):
        raise InputError(f"{name}: categories() must return a list of one or more names, not {answer!r:.80}")
    return categories


def _same_object(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((one & other).sum() > _SAME_OBJECT_IOU * (one | other).sum())


def distinct(categories: Iterable[str]) -> list[str]:
    """Canonical names, each object once: "couch" and "sofas" are one."""
    names: dict[str, str] = {}
    for category in categories:
        names.setdefault(noun_phrase(category), canonical(category))
    return [name for name in names.values() if name]


def check_same_view(image: np.ndarray, frame: DepthFrame, name: object) -> None:
    (height, width), (depth_height, depth_width) = image.shape[:2], frame.depth.shape
    if not math.isclose(width / height, depth_width / depth_height, rel_tol=0.08):
        raise InputError(
            f"{name}: it is {width}×{height} and its depth {depth_width}×{depth_height}, "
            "so they cannot show the same view. Register, turn and crop them alike."
        )


def fit_to_depth(masks: np.ndarray, frame: DepthFrame, name: object) -> np.ndarray:
    """Resize an image of integers to the frame's depth image, which must show the same view."""
    check_same_view(masks, frame, name)
    if masks.shape == frame.depth.shape:
        return masks
    return cv2.resize(masks, frame.depth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def resized(image: np.ndarray, side: int) -> np.ndarray:
    """Resize to a square by the nearest pixel, as depth and ids need."""
    rows, columns = (((np.arange(side) + 0.5) * size / side).astype(int) for size in image.shape[:2])
    return image[rows[:, None], columns]


def resized_to(frame: DepthFrame, shape: tuple[int, ...]) -> DepthFrame:
    """The frame with a depth image of that shape, and no confidence."""
    camera = DepthCamera.of_matrix(frame.intrinsics, *frame.depth.shape[::-1]).resized(*shape[::-1])
    depth = cv2.resize(frame.depth, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(frame, depth=depth, intrinsics=camera.matrix(), confidence=None)
