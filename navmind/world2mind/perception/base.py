"""The protocol of whatever names the pixels of a frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from navmind.recordings.frames import DepthFrame


class Segmenter(Protocol):
    @property
    def label(self) -> str:
        """Where the masks come from, in words fit for a results table."""

    @property
    def categories(self) -> Sequence[str]: ...

    def masks(self, frame: DepthFrame) -> np.ndarray:
        """An integer for each depth pixel: 0 for no category, else 1 + its place in `categories`."""
