"""A depth image with its camera, and a source of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Protocol, runtime_checkable

import numpy as np

_HELD_FRAMES = 100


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
        """Yield the frames in order, one at a time, so that memory does not grow with its length."""


@runtime_checkable
class SparseDepth(DepthSource, Protocol):
    """Estimated depth at some frames of a walk, whose poses are surer than it is."""

    walk: np.ndarray
    """(n, 3): the camera's positions, at the other frames too."""
    is_level: bool
    """Whether +Y is known to be up."""


Watcher = Callable[[DepthFrame], None]


def spread(total: int, count: int, snap: Callable[[float], int] = round) -> list[int]:
    """Choose up to ``count`` evenly spaced indices from ``range(total)``. ``snap`` makes each one whole."""
    return [snap(index) for index in np.linspace(0, total - 1, min(count, total)).tolist()]


def sample(frames: DepthSource, count: int) -> tuple[list[DepthFrame], Iterable[DepthFrame]]:
    """Up to ``count`` evenly spread frames, and all the frames, still to be iterated.

    A source that cannot seek, such as a network, runs only once: the sample is from its first frames.
    """
    if hasattr(frames, "__getitem__"):
        return [frames[place] for place in spread(len(frames), count)], frames
    rest = iter(frames)
    held = list(islice(rest, _HELD_FRAMES))
    return [held[place] for place in spread(len(held), count)], chain(held, rest)


def back_project(frame: DepthFrame, rows: slice, columns: slice) -> np.ndarray:
    """The (3, height, width) rays from the camera to those pixels' points, along the world's axes."""
    height, width = frame.depth.shape
    to_world = (frame.camera_to_world[:3, :3] @ np.linalg.inv(frame.intrinsics)).astype(np.float32)
    along_u, along_v, ahead = to_world.T[:, :, None, None]
    u, v = np.arange(width, dtype=np.float32)[columns], np.arange(height, dtype=np.float32)[rows, None]
    return (along_u * u + (along_v * v + ahead)) * frame.depth[rows, columns]
