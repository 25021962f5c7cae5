"""Frames and their times, from a video file, a folder of frames or a list of pictures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from navmind.core.decoding import decode, index_video
from navmind.core.errors import InputError
from navmind.core.stills import list_pictures, read_picture, stamps


@dataclass(frozen=True)
class Footage:
    path: Path
    count: int
    times: np.ndarray | None
    """In seconds: from 0, or the stamps that name the pictures. ``None`` for pictures with no known rate."""
    _read: Callable[[Iterable[int]], Iterable[np.ndarray]]
    pictures: Sequence[Path] = ()

    def __len__(self) -> int:
        return self.count

    def frames(self, indices: Sequence[int], max_width: int | None = None) -> Iterator[np.ndarray]:
        """One at a time, upright, as (height, width, 3) RGB. Rising indices are the quickest."""
        for index in indices:
            if not 0 <= index < self.count:
                raise InputError(f"{self.path}: the video ends before frame {index}")
        for frame in self._read(indices):
            height, width = frame.shape[:2]
            if max_width is not None and width > max_width:
                size = max_width, max(1, round(height * max_width / width))
                frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
            yield frame

    def reader(self) -> Callable[[int], np.ndarray]:
        """For one thread that learns which frames it wants as it goes. The video stays open between them."""
        wanted: list[int] = []
        frames = iter(self._read(iter(wanted.pop, None)))

        def read(index: int) -> np.ndarray:
            wanted.append(index)
            return next(frames)

        return read


def open_footage(source: Path | Sequence[Path], fps: float | None = None) -> Footage:
    """``fps`` overrides whatever times the source has."""
    if isinstance(source, Path) and not source.is_dir():
        index = index_video(source)
        path, count, times = source, len(index.times), index.times
        read = partial(decode, source, index)
        return Footage(path, count, np.arange(count) / fps if fps else times, read)
    files = list_pictures(source) if isinstance(source, Path) else list(source)
    if not files:
        raise InputError(f"{source}: there are no pictures in it")
    return Footage(
        source if isinstance(source, Path) else files[0].parent,
        len(files),
        np.arange(len(files)) / fps if fps else stamps(files),
        lambda indices: (read_picture(files[index]) for index in indices),
        files,
    )
