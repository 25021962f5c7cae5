"""The protocols of perception: naming each frame's pixels, or a whole tour's things."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from navmind.recordings.frames import DepthFrame

if TYPE_CHECKING:
    from navmind.world2mind.reconstruction.alignment import Alignment
    from navmind.world2mind.reconstruction.scene import Instance


class Segmenter(Protocol):
    @property
    def label(self) -> str:
        """Where the masks come from, in words fit for a results table."""

    @property
    def categories(self) -> Sequence[str]: ...

    def masks(self, frame: DepthFrame) -> np.ndarray:
        """An integer for each depth pixel: 0 for no category, else 1 + its place in `categories`."""


@runtime_checkable
class Recogniser(Protocol):
    """Names things once it has seen the whole tour, so that it can choose its views and weigh them."""

    @property
    def label(self) -> str: ...

    @property
    def categories(self) -> Sequence[str]: ...

    @property
    def encoder(self) -> str:
        """The model whose embeddings its instances have."""

    def watch(self, frame: DepthFrame) -> None: ...

    def recognise(self, alignment: Alignment, floor_y: float) -> tuple[list[Instance], Alignment]:
        """The instances in an unlabelled cloud, and that cloud with their categories."""
