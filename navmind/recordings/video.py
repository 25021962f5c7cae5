"""Videos, written and read with PyAV."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import av
import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.frame_source import FrameSource, open_frame_source

_GOP = 30  # short, so that reading a few spread frames decodes little else


def write_video(path: Path, frames: Iterable[np.ndarray], fps: int, width: int, height: int) -> None:
    """Encode (height, width, 3) RGB frames as they come."""
    with av.open(str(path), "w") as container:
        # Without cpu-independent, x264 on a CPU with AVX-512 gives other bytes from run to run.
        options = {"preset": "veryfast", "crf": "23", "x264-params": "cpu-independent=1"}
        stream = container.add_stream("libx264", rate=fps, options=options)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.gop_size = _GOP
        codec.thread_count = 1  # x264's output depends on its thread count
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def count_frames(path: Path) -> int:
    """The frames that are really there, whatever a header says. Nothing is decoded."""
    return len(open_frame_source(path))


def read_frames(
    video: Path | FrameSource, indices: Sequence[int], max_width: int | None = None
) -> np.ndarray:
    """The given frames of a video or a folder, upright, as (n, height, width, 3) RGB."""
    frame_source = video if isinstance(video, FrameSource) else open_frame_source(video)
    frames = list(frame_source.frames(indices, max_width))
    for index, frame in zip(indices, frames):
        if frame.shape != frames[0].shape:
            raise InputError(f"{frame_source.path}: frames {indices[0]} and {index} differ in size")
    return np.stack(frames)
