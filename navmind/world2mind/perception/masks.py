"""What segmenters share: categories' names, and painting a network's findings into one image."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from navmind.core.errors import InputError
from navmind.core.labels import canonical, noun_phrase
from navmind.recordings.frames import DepthFrame

COMMON = (
    *("sofa", "armchair", "chair", "stool", "bench", "bed", "nightstand", "wardrobe", "dresser", "desk"),
    *("dining table", "coffee table", "side table", "tv stand", "bookshelf", "shelf", "cabinet", "counter"),
    *("refrigerator", "stove", "microwave", "toaster", "dishwasher", "washing machine", "sink", "toilet"),
    *("bathtub", "shower", "fireplace", "piano", "tv", "laptop", "lamp", "plant", "vase", "bowl", "book"),
    *("clock", "picture", "mirror", "pillow", "teddy bear", "trash can", "door", "window", "wall"),
)
_SAME_THING_IOU = 0.7


class Finding(NamedTuple):
    category: int
    """Its place in the categories asked for."""
    score: float
    mask: np.ndarray
    """Boolean, the size of the depth image."""


class Finder(Protocol):
    def categories(self, wanted: Sequence[str]) -> list[str]:
        """Those of ``wanted`` that it can find, or with none wanted, its own choice."""

    def find(self, rgb: np.ndarray, frame: DepthFrame, categories: Sequence[str]) -> list[Finding]: ...


@dataclass(frozen=True)
class FoundMasks:
    label: str
    finder: Finder
    categories: Sequence[str]
    frames: Collection[int]
    """The frames that the network looks at. The others still show free space."""

    def masks(self, frame: DepthFrame) -> np.ndarray:
        image = np.zeros(frame.depth.shape, np.uint16)
        if frame.index not in self.frames:
            return image
        rgb = frame.rgb()
        check_same_view(rgb, frame, f"frame {frame.index} of the video")
        kept: list[Finding] = []
        for finding in sorted(self.finder.find(rgb, frame, self.categories), key=lambda one: -one.score):
            # A seat may be found as both "chair" and "armchair". The surer name stands.
            if not any(_same_thing(finding.mask, other.mask) for other in kept):
                kept.append(finding)
        for finding in sorted(kept, key=lambda one: -one.mask.sum()):  # small things lie on large ones
            image[finding.mask] = 1 + finding.category
        return image


def _same_thing(one: np.ndarray, other: np.ndarray) -> bool:
    return bool((one & other).sum() > _SAME_THING_IOU * (one | other).sum())


def distinct(categories: Iterable[str]) -> list[str]:
    """Canonical names, each thing once: "couch" and "sofas" are one."""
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


def resized(image: np.ndarray, side: int) -> np.ndarray:
    """Resize to a square by the nearest pixel, as depth and ids need."""
    rows, columns = (((np.arange(side) + 0.5) * size / side).astype(int) for size in image.shape[:2])
    return image[rows[:, None], columns]
