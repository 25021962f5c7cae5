"""Opening a recording as it came. Each format has one reader, a module that `READERS` lists."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from navmind.core.errors import InputError
from navmind.core.recording import Recording
from navmind.recordings.readers import matrices, tour


class Reader(Protocol):
    def recognises(self, path: Path) -> bool:
        """Whether the names at ``path`` are this format's. It is quick, and checks no content."""

    def read(self, path: Path) -> Recording:
        """The recording, with the format's own settings. Images are read later, when they are needed."""


# The first that recognises a path reads it, so the loosest layout comes last.
READERS: dict[str, Reader] = {
    "a NavMind tour": tour,
    "4×4 poses with an intrinsics matrix": matrices,
}


def find_reader(path: Path) -> Reader | None:
    try:
        path.stat()
        return next((reader for reader in READERS.values() if reader.recognises(path)), None)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None


def open_recording(path: Path, **settings: Any) -> Recording:
    """Read a recording in any known format. ``settings`` are `Recording`'s, and override the format's."""
    reader = find_reader(path)
    if reader is None:
        raise InputError(
            f"{path}: it is not a recording in a known format: {', '.join(READERS)}. "
            "For other files, give --video, --poses and --depth."
        )
    recording = replace(reader.read(path), **settings)
    if "up" not in settings and recording.contents and not recording.contents.fixes_up:
        _, y, z = abs(replace(recording, up="y").trajectory().rotations.apply([0, -1, 0]).mean(axis=0))
        return replace(recording, up="y" if y >= z else "z")
    return recording
