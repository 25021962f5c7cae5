"""Opening a recording as it came. Each format has one reader, a module that `READERS` lists."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from navmind.core.axes import Up
from navmind.core.errors import InputError
from navmind.recordings.images import SUFFIXES
from navmind.recordings.readers import (
    colmap,
    matrices,
    nerf,
    record3d,
    ros,
    scanner_app,
    scannet,
    stray,
    tour,
    tum,
)
from navmind.recordings.readers.own import OwnReader
from navmind.recordings.recording import Recording


class Reader(Protocol):
    def recognises(self, path: Path) -> bool:
        """Whether the names at ``path`` are this format's. It is quick, and checks no content."""

    def read(self, path: Path) -> Recording:
        """The recording, with the format's own settings. Images are read later, when they are needed."""


# The first that recognises a path reads it, so the loosest layout, and those with no scale, come last.
READERS: dict[str, Reader] = {
    "a NavMind tour": tour,
    "ScanNet": scannet,
    "TUM RGB-D": tum,
    "3D Scanner App": scanner_app,
    "Stray Scanner": stray,
    "Record3D": record3d,
    "a ROS bag": ros,
    "4×4 poses with an intrinsics matrix": matrices,
    "transforms.json": nerf,
    "COLMAP": colmap,
}

_PANNING = 4  # its weight against how the camera is held
_MAX_LEVELS, _MAX_LOOKED_AT, _MAX_NAMED = 3, 200, 5


def find_recordings(path: Path, formats: Mapping[str, Reader] = READERS) -> dict[Path, Reader]:
    """Find the recording at ``path``, or else the nearest ones inside it, since downloads wrap their data."""
    level = [path]
    try:
        path.stat()
        for _ in range(_MAX_LEVELS + 1):
            readers = {one: next((r for r in formats.values() if r.recognises(one)), None) for one in level}
            if found := {one: reader for one, reader in readers.items() if reader}:
                return found
            inside = (one for folder in level if folder.is_dir() for one in folder.iterdir())
            level = sorted(filter(_may_be_recording, inside))[:_MAX_LOOKED_AT]
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None
    return {}


def is_archive(path: Path) -> bool:
    return path.suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".sens")


def _may_be_recording(path: Path) -> bool:
    if path.name.startswith((".", "__MACOSX")) or not os.access(path, os.R_OK):
        return False
    return path.suffix.lower() not in (*SUFFIXES, ".txt", ".json", ".npy")


def open_recording(path: Path, reader: str | None = None, **settings: Any) -> Recording:
    """Read a recording in any known format, or with the user's ``reader``, which is MODULE:FUNCTION.

    ``settings`` are `Recording`'s, and override the format's.
    """
    found = find_recordings(path, {reader: OwnReader(reader)} if reader else READERS)
    if reader and not found:
        raise InputError(f"{path}: --reader {reader} recognises neither it nor anything in it")
    if len(found) > 1:
        names = ", ".join(str(one.relative_to(path)) for one in list(found)[:_MAX_NAMED])
        raise InputError(f"{path}: it holds several recordings. Give one, such as {names}.")
    if not found:
        raise InputError(
            f"{path}: it is not a recording in a known format: {', '.join(READERS)}. "
            + (
                "Unpack it first."
                if is_archive(path)
                else "For other files, give --video, --poses and --depth, or --reader."
            )
        )
    path, chosen = found.popitem()
    try:
        recording = replace(chosen.read(path), **settings)
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None
    if "up" not in settings and recording.contents and not recording.contents.fixes_up:
        return replace(recording, up=_guess_up(recording))
    return recording


def _guess_up(recording: Recording) -> Up:
    """Guess the world's vertical axis. Most cameras are upright, but one on its side still pans about up."""
    axes = replace(recording, up="y", pose_scale=1).trajectory().rotations.as_matrix().mean(axis=0)
    _, y, z = abs(axes[:, 1]) + _PANNING * np.linalg.norm(axes, axis=1)
    return "y" if y >= z else "z"
