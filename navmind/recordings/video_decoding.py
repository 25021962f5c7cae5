"""Finding and decoding the frames of a video file, whatever its rate, rotation and container."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from navmind.core.errors import InputError
from navmind.recordings.confinement import is_confined
from navmind.recordings.hdr import HLG, PQ, to_sdr
from navmind.recordings.limits import check_frame_count, check_frame_size

# These hold no times of display, so FFmpeg guesses them, and wrongly where frames are reordered.
_UNSTAMPED_FORMATS = {"avi", "asf", "mpeg", "h264", "hevc"}
# No playlists: a playlist is a text file that has FFmpeg open other files.
_FORMATS = ",".join(av.formats_available - {"concat", "hls", "dash", "imf"})
# FFmpeg goes by content, and many more of its formats can name other files or addresses.
_PLAIN_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg"


@dataclass(frozen=True)
class VideoIndex:
    times: np.ndarray
    """Each frame's, in seconds from the first."""
    ticks: list[int] | None
    """Each frame's time stamp. Without stamps, a frame can only be found by counting from the start."""
    key_ticks: list[int]


def _open_container(path: Path) -> av.container.InputContainer:
    # Before PyAV 19, a title that is not UTF-8 is an error unless it is told otherwise.
    lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    allowed = {"format_whitelist": _PLAIN_CONTAINERS if is_confined() else _FORMATS}
    try:
        # Absolute, since FFmpeg takes "walk:1.mp4" for a protocol and an address.
        return av.open(str(path.absolute()), "r", container_options=allowed, **lenient)
    except av.FFmpegError:
        if not is_confined():
            raise
        raise InputError(
            f"{path}: it is not a whole video in a container that the server takes, such as MP4, MKV, "
            "WebM or AVI, nor a zip of frames"
        ) from None


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    try:
        with _open_container(path) as container:
            if not container.streams.video:
                raise InputError(f"{path}: there is no video in it")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path}: it cannot be read as a video ({error.strerror})") from None


def index_video(path: Path) -> VideoIndex:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return _index(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=16)
def _index(path: Path, version: object) -> VideoIndex:
    with _opened(path) as container:
        stream = container.streams.video[0]
        if stream.codec_context is None:
            raise InputError(f"{path}: PyAV has no decoder for its video")
        check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
        stamps: list[int | None] = []
        keys: list[int] = []
        for packet in container.demux(stream):
            if packet.is_keyframe:
                keys.append(packet.pts or 0)
            # A trimmed video keeps frames that are never shown, and a cut stream some that cannot be decoded.
            if packet.size and keys and not packet.is_discard:
                stamps.append(packet.pts)
            check_frame_count(path, len(stamps))
        if not stamps:
            raise InputError(f"{path}: there are no frames in it")
        ticks = sorted({stamp for stamp in stamps if stamp is not None})
        if len(ticks) < len(stamps) or container.format.name in _UNSTAMPED_FORMATS or not stream.time_base:
            rate = float(stream.guessed_rate or stream.average_rate or 25)
            return VideoIndex(np.arange(len(stamps)) / rate, None, [])
        ticks = [tick for tick in ticks if tick >= keys[0]]
        elapsed = np.array(ticks) - ticks[0]
        return VideoIndex(
            elapsed * stream.time_base.numerator / stream.time_base.denominator, ticks, sorted(keys)
        )


def _from(
    path: Path, index: VideoIndex, container: av.container.InputContainer, wanted: int
) -> Generator[av.VideoFrame]:
    """Frames from some point up to frame ``wanted``, and onwards."""
    if index.ticks:
        stream = container.streams.video[0]
        first = None
        with suppress(av.FFmpegError):
            container.seek(_key_before(index, wanted), stream=stream)
            frames = container.decode(stream)
            first = next(frames, None)
        # Without an index to seek by, FFmpeg fails or lands late.
        if first is not None and first.pts is not None and first.pts <= index.ticks[wanted]:
            yield first
            yield from frames
            return
    with _opened(path) as afresh:
        yield from afresh.decode(video=0)


def _key_before(index: VideoIndex, frame: int) -> int:
    return index.key_ticks[bisect_right(index.key_ticks, index.ticks[frame]) - 1] if index.ticks else 0


def _ycbcr(colours: VideoReformatter, frame: av.VideoFrame) -> np.ndarray:
    """Convert to (height, width, 3) uint16 YCbCr. For RGB, PyAV 15 takes BT.2020's matrix for BT.601's."""
    planes: Any = colours.reformat(frame, format="yuv444p16le").planes
    return np.dstack(
        [np.frombuffer(plane, "<u2").reshape(frame.height, -1)[:, : frame.width] for plane in planes]
    )


def decode(path: Path, index: VideoIndex, indices: Iterable[int]) -> Iterator[np.ndarray]:
    """Decode the frames as upright RGB. It seeks only where that spares decoding."""
    ticks = index.ticks or range(len(index.times))
    with _opened(path) as container, ExitStack() as stack:
        last, colours = None, VideoReformatter()
        transfer = container.streams.video[0].codec_context.color_trc
        for wanted in indices:
            if last is None or wanted <= last or _key_before(index, wanted) > ticks[last]:
                stack.close()
                frames = _from(path, index, container, wanted)
                stack.callback(frames.close)
                stamped = ((f.pts if index.ticks else i, f) for i, f in enumerate(frames))
            frame = next((f for tick, f in stamped if (tick or 0) >= ticks[wanted]), None)
            if frame is None:
                raise InputError(f"{path}: frame {wanted} cannot be decoded. The video may be cut short.")
            last = wanted
            check_frame_size(path, frame.width, frame.height)  # a stream may grow after its header
            if transfer in (HLG, PQ):
                pixels = to_sdr(_ycbcr(colours, frame), transfer, frame.color_range == ColorRange.JPEG)
            else:
                pixels = colours.reformat(frame, format="rgb24").to_ndarray()
            yield np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
