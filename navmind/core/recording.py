"""The files of one walk through a place."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recording:
    video: Path
    """A video file, or a folder of frames."""
    poses: Path | None = None
    depth: Path | None = None
    """A folder of depth images, with their camera.json."""
    labels: Path | None = None
    """A folder of category images, with their categories.txt."""
