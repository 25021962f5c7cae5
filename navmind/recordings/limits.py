"""How large a recording may be."""

from __future__ import annotations

from pathlib import Path

from navmind.core.errors import InputError

MAX_FRAMES = 500_000
MAX_PIXELS = 64_000_000
MAX_POSE_LINES = 1_000_000
MAX_LINE_CHARS = 10_000


def check_frame_count(path: Path, count: int) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"{path}: more than the limit of {MAX_FRAMES:,} frames")


def check_frame_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path}: {width}×{height} is over the limit of {MAX_PIXELS:,} pixels a frame")
