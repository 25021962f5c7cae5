"""The memory of a place: all that a planner needs to plan there without the tour. See docs/api.md."""

from __future__ import annotations

import base64
import io
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image
from pydantic import Field, JsonValue

from navmind.core.axes import Up
from navmind.core.errors import InputError
from navmind.core.files import read_versioned
from navmind.core.geometry import Point
from navmind.core.records import Record, TourPose
from navmind.models.images import ShownFrames
from navmind.world2mind.reconstruction.colours import ColourCloud
from navmind.world2mind.reconstruction.scene import Scene

T = TypeVar("T")

FORMAT_VERSION = 2
MAX_TRACK_POINTS = 2000
_MAX_BYTES = 1_000_000_000
_MAX_VALUES = 2_000_000  # once parsed, "[0,0]," takes fifty times its bytes
_MAX_PIXELS = 400_000_000  # in all the frames


class StoredView(Record):
    pose: TourPose
    png: str
    """In base64. Lossless, so that a loaded memory gives the routes that the saved one gave."""


class Memory(Record):
    """A saved place, in NavMind's frame whatever ``up`` is. The scene and its cloud are turned."""

    format_version: int
    planner: str
    up: Up
    track: list[Point] = Field(max_length=MAX_TRACK_POINTS)
    scene: Scene | None = None
    cloud: ColourCloud | None = None
    views: list[StoredView] = []
    map_text: str = ""
    floor_height: float | None = None
    """Of a map that perception gave to a model."""
    state: JsonValue = None
    """What a user's own planner keeps."""

    @classmethod
    def of(cls, planner: str, up: Up, track: list[Point], **contents: Any) -> Memory:
        return cls(format_version=FORMAT_VERSION, planner=planner, up=up, track=thinned(track), **contents)


def thinned(track: list[T]) -> list[T]:
    """Evenly spaced points of a track, up to the limit."""
    return track[:: len(track) // MAX_TRACK_POINTS + 1]


def read_memory(path: Path) -> Memory:
    try:
        _check_size(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return read_versioned(path, Memory, FORMAT_VERSION)


def _check_size(path: Path) -> None:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {_MAX_BYTES:,} bytes")
    values = 0
    with path.open("rb") as file:
        for chunk in iter(partial(file.read, 1 << 20), b""):
            values += sum(map(chunk.count, b",[{"))  # one of these stands before each value
            if values > _MAX_VALUES:
                raise InputError(f"{path}: more than the limit of {_MAX_VALUES:,} JSON values")


def store_frames(shown: ShownFrames) -> list[StoredView]:
    stored = []
    for pose, frame in zip(shown.poses, shown.images):
        png = io.BytesIO()
        Image.fromarray(frame).save(png, "PNG")
        stored.append(StoredView(pose=pose, png=base64.b64encode(png.getvalue()).decode()))
    return stored


def restore_frames(stored: list[StoredView]) -> ShownFrames:
    try:
        images = [Image.open(io.BytesIO(base64.b64decode(view.png)), formats=["PNG"]) for view in stored]
        if sum(image.width * image.height for image in images) > _MAX_PIXELS:
            raise InputError(f"its frames have more than the limit of {_MAX_PIXELS:,} pixels")
        frames = np.stack([np.asarray(image.convert("RGB")) for image in images])
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError("its frames are missing or damaged") from None
    return ShownFrames(frames, [view.pose for view in stored])
