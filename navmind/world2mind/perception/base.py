"""The interfaces of perception."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Optional, Protocol

import numpy as np

from navmind.recordings.frames import DepthFrame
from navmind.world2mind.perception.vocabulary import Vocabulary

Describe = Callable[[np.ndarray, Optional[np.ndarray]], tuple[np.ndarray, np.ndarray]]
"""From an RGB image and any points of its pixels, to an image of region numbers and an embedding for each."""


class MaskSource(Protocol):
    """The category images of one recording: recorded, or painted from a detector's results."""

    @property
    def label(self) -> str:
        """Where the masks come from, in words fit for a results table."""

    @property
    def categories(self) -> Sequence[str]: ...

    def masks(self, frame: DepthFrame) -> np.ndarray:
        """An integer for each depth pixel: 0 for no category, else 1 + its index in `categories`."""


@dataclass(frozen=True)
class RegionSource:
    """Embeds the regions of any crop of one recording. Recognition chooses the crops and names objects."""

    label: str
    encoder: str
    """The name of the model that makes the embeddings."""
    describe: Describe
    vocabulary: Vocabulary
    frames: Collection[int]
    """The frames from which crops may be taken."""
    most_crops: int
