"""Tour videos, written and read with PyAV."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from navmind.core.errors import InputError

_GOP = 30  # short, so that reading a few spread frames decodes little else


def write_video(path: Path, frames: Iterable[np.ndarray], fps: int, width: int, height: int) -> None:
    """Encode (height, width, 3) RGB frames as they come."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=fps, options={"preset": "veryfast", "crf": "23"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.gop_size = _GOP
        stream.codec_context.thread_count = 1  # x264's output depends on its thread count
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        with av.open(str(path)) as container:
            if not container.streams.video:
                raise InputError(f"{path}: there is no video in it")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def count_frames(path: Path) -> int:
    """The frames that are really in the file, whatever its header says. Nothing is decoded."""
    with _opened(path) as container:
        return sum(packet.size > 0 for packet in container.demux(video=0))


def read_frames(path: Path, indices: Sequence[int]) -> np.ndarray:
    """The given frames of a constant-rate video, as (n, height, width, 3) RGB."""
    with _opened(path) as container:
        stream = container.streams.video[0]
        ticks = 1 / (Fraction(stream.average_rate or 1) * Fraction(stream.time_base or 1))
        frames = []
        for index in indices:
            wanted = (stream.start_time or 0) + round(index * ticks)
            container.seek(wanted, stream=stream)
            frame = next((f for f in container.decode(stream) if (f.pts or 0) >= wanted), None)
            if frame is None:
                raise InputError(f"{path}: the video ends before frame {index}")
            frames.append(frame.to_ndarray(format="rgb24"))
    return np.stack(frames)
