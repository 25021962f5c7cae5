"""NavMind's own layout: video.mp4 and poses.csv, and perhaps depth/ and labels/."""

from __future__ import annotations

from pathlib import Path

from navmind.recordings.images import first_of
from navmind.recordings.recording import Recording, own_layout

_VIDEOS = ("video.mp4", "video.mov", "video.mkv", "video.webm", "video.avi", "video", "frames", "rgb")


def recognises(path: Path) -> bool:
    return (path / "poses.csv").is_file() and first_of(path, _VIDEOS) is not None


def read(path: Path) -> Recording:
    return own_layout(first_of(path, _VIDEOS) or path / _VIDEOS[0], path / "poses.csv")
