"""What every segmenter shares."""

from __future__ import annotations

import math
from collections.abc import Iterable

import cv2
import numpy as np

from navmind.core.errors import InputError
from navmind.core.labels import canonical, noun_phrase
from navmind.world2mind.perception.base import DepthFrame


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


def fitted(masks: np.ndarray, frame: DepthFrame) -> np.ndarray:
    """At the size of the frame's depth."""
    if masks.shape == frame.depth.shape:
        return masks
    return cv2.resize(masks, frame.depth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
