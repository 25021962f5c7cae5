"""The two protocols behind which all perception stands."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class DepthFrame:
    index: int
    """Its number in the video."""
    depth: np.ndarray
    """(height, width) float32: metres along the optical axis, 0 where unknown."""
    intrinsics: np.ndarray
    """(3, 3), for the depth image. The centre of its first pixel is (0, 0)."""
    camera_to_world: np.ndarray
    """(4, 4), from the camera's axes (x right, y down, z forward) to the world's (metres, +Y up)."""
    rgb: Callable[[], np.ndarray]
    """The same view as uint8 colour, at any size. It is decoded only if asked for."""
    confidence: np.ndarray | None = None
    """(height, width), from 0 to 1. Without it, every pixel is trusted."""


class DepthSource(Protocol):
    @property
    def label(self) -> str:
        """Where the depth and the poses come from, in words fit for a results table."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[DepthFrame]:
        """In the video's order, and one at a time, so that memory does not grow with its length."""


class Segmenter(Protocol):
    @property
    def label(self) -> str:
        """Where the masks come from, in words fit for a results table."""

    @property
    def categories(self) -> Sequence[str]: ...

    def masks(self, frame: DepthFrame) -> np.ndarray:
        """An integer for each depth pixel: 0 for no category, else 1 + its place in `categories`."""
