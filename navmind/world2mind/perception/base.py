"""The interfaces of perception: three kinds of model, and two forms in which reconstruction takes masks.

`table.py` lists the built-in models. A user's own is a `DepthEstimator` or a `Detector`: see
docs/developing.md.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Optional, Protocol, runtime_checkable

import numpy as np

from navmind.recordings.frames import DepthFrame
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.vocabulary import Vocabulary

Describe = Callable[[np.ndarray, Optional[np.ndarray]], tuple[np.ndarray, np.ndarray]]
"""From an RGB image and any points of its pixels, to an image of region numbers and an embedding for each."""


class DepthEstimator(Protocol):
    def estimate(
        self, images: Sequence[np.ndarray], poses: np.ndarray | None, camera: DepthCamera | None
    ) -> Mapping[str, Any]:
        """Predict depth for n RGB images. Their (n, 4, 4) poses and their camera are given if known.

        The keys are the fields of `DepthChunk`. Only ``depth`` is required, if poses and camera are given.
        """


class Detection(NamedTuple):
    """One object in one image. A plain tuple will do."""

    category: str
    score: float
    mask: np.ndarray
    """Boolean, and of the whole image at any resolution."""


class Detector(Protocol):
    def categories(self, wanted: Sequence[str]) -> Sequence[str]:
        """Return those of ``wanted`` that it can detect, or with none wanted, its own choice."""

    def detect(self, rgb: np.ndarray, frame: DepthFrame, categories: Sequence[str]) -> Iterable[Detection]:
        """Find the objects of these categories in the frame's RGB image."""


class RegionEncoder(Protocol):
    """An image-text model that cuts an image into regions and embeds each one."""

    @property
    def describe(self) -> Describe: ...

    def texts(self, captions: Sequence[str]) -> np.ndarray:
        """Embed the captions, as (n, features)."""


class MaskSource(Protocol):
    """The category images of one recording: recorded, or painted from a detector's results."""

    @property
    def label(self) -> str:
        """Where the masks come from, in words fit for a results table."""

    @property
    def categories(self) -> Sequence[str]: ...

    def masks(self, frame: DepthFrame) -> np.ndarray:
        """An integer for each depth pixel: 0 for no category, else 1 + its index in `categories`."""


class Naming(NamedTuple):
    """Each pixel's few likeliest categories, the likeliest first, as two (height, width, few) arrays."""

    places: np.ndarray
    """In the list of categories, from 0."""
    chances: np.ndarray


class FrameEstimate(NamedTuple):
    """What a trained head makes of one image."""

    depth: np.ndarray
    error: np.ndarray
    """The expected error in the log of the depth, apart from the scale of the whole image."""
    naming: Naming


@runtime_checkable
class ScoredMaskSource(MaskSource, Protocol):
    """Masks that may be wrong, and that say how likely they are. Instances are then ranked by evidence."""

    def naming(self, frame: DepthFrame) -> Naming | None:
        """At any size. ``None`` for a frame that the network does not look at."""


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
