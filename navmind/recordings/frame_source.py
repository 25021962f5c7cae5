"""Frames and their times, from a video file, a folder of frames or a list of images."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.images import list_pictures, read_picture, stamps
from navmind.recordings.video_decoding import decode, index_video


@dataclass(frozen=True)
class FrameSource:
    path: Path
    count: int
    times: np.ndarray | None
    """In seconds: from 0, or the stamps that name the images. ``None`` for images with no known rate."""
    decode: Callable[[Iterable[int]], Iterable[np.ndarray]]
    """Reads the frames with these indices, taking each index only when its frame is asked for."""
    pictures: Sequence[Path] = ()
    colour_from: np.ndarray | None = None
    """For each frame, the frame whose image it shows. A frame with only depth shows the nearest image."""
    numbers: Sequence[float] = ()
    """The number of each frame in its format's own files, if a reader found one."""

    def __len__(self) -> int:
        return self.count

    def has_colour(self, index: int) -> bool:
        """Whether a colour image was taken at this very frame."""
        return self.colour_from is None or bool(self.colour_from[index] == index)

    def frames(self, indices: Sequence[int], max_width: int | None = None) -> Iterator[np.ndarray]:
        """Yield the frames, upright, as (height, width, 3) RGB. Rising indices are the quickest."""
        for index in indices:
            if not 0 <= index < self.count:
                raise InputError(f"{self.path}: the video ends before frame {index}")
        for frame in self.decode(indices):
            height, width = frame.shape[:2]
            if max_width is not None and width > max_width:
                size = max_width, max(1, round(height * max_width / width))
                frame = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
            yield frame

    def reader(self) -> Callable[[int], np.ndarray]:
        """Return a function that reads one frame at a time. The video stays open between them."""
        wanted: list[int] = []
        frames: Iterator[np.ndarray] | None = None
        lock = threading.Lock()

        def read(index: int) -> np.ndarray:
            nonlocal frames
            with lock:
                wanted[:] = [index]
                # An error ends the generator, so it is kept only after a frame has come from it.
                source, frames = frames or iter(self.decode(iter(wanted.pop, None))), None
                frame, frames = next(source), source
                return frame

        return read


def open_frame_source(source: Path | Sequence[Path], fps: float | None = None) -> FrameSource:
    """Open a video, a folder of frames or a list of images. ``fps`` overrides their own times."""
    if isinstance(source, Path) and not source.is_dir():
        index = index_video(source)
        times = np.arange(len(index.times)) / fps if fps else index.times
        return FrameSource(source, len(times), times, partial(decode, source, index))
    files = list_pictures(source) if isinstance(source, Path) else list(source)
    if not files:
        raise InputError(f"{source}: there are no images in it")
    return FrameSource(
        source if isinstance(source, Path) else files[0].parent,
        len(files),
        np.arange(len(files)) / fps if fps else stamps(files),
        lambda indices: (read_picture(files[index]) for index in indices),
        files,
    )
