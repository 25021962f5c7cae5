"""From the streams that a reader found to a recording, in which each frame has its pose and its images."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from navmind.core.axes import PoseOf, Up
from navmind.core.contents import Contents, DepthImages, Layer
from navmind.core.errors import InputError
from navmind.core.footage import Footage
from navmind.core.layers import nearest
from navmind.core.recording import Recording
from navmind.core.rgbd import DepthCamera
from navmind.core.trajectory import StoredPoses

log = logging.getLogger(__name__)

ASSUMED_FPS = 30
"""For formats that number their frames and keep no times."""


@dataclass(frozen=True)
class Frame:
    """One moment of a recording. Any of its images may be missing."""

    colour: int | None
    """Its place in the colour footage."""
    depth: Layer | None = None
    confidence: Layer | None = None


@dataclass(frozen=True)
class Cameras:
    """See `DepthImages` for each field."""

    file: Path
    depth: DepthCamera
    colour: DepthCamera | None = None
    depth_to_colour: np.ndarray | None = None


def assemble(
    path: Path,
    frames: Sequence[Frame],
    poses: StoredPoses,
    colour: Footage,
    cameras: Cameras | None,
    up: Up | None,
    pose_of: PoseOf = "optical",
) -> Recording:
    """``poses`` has a pose and a time for each frame. A frame whose pose is not usable is left out."""
    assert poses.times is not None and len(poses) == len(frames)
    rows = poses.usable_rows()
    rows = rows[np.argsort(poses.times[rows])]
    rows = rows[[frames[row].colour is not None or frames[row].depth is not None for row in rows]]
    frames, times = [frames[row] for row in rows], poses.times[rows]
    coloured = np.flatnonzero([frame.colour is not None for frame in frames])
    if not len(coloured):
        raise InputError(f"{path}: no colour image in it has a valid pose")
    shown = coloured[nearest(times[coloured], times)]
    footage = colour.select([frames[frame].colour or 0 for frame in shown])
    footage = replace(footage, path=path, times=times, colour_from=shown)

    depth = None
    if cameras and (images := {i: frame.depth for i, frame in enumerate(frames) if frame.depth}):
        confidences = {i: frame.confidence for i, frame in enumerate(frames) if frame.confidence}
        depth = DepthImages(
            cameras.depth, cameras.file, images, confidences, cameras.colour, cameras.depth_to_colour
        )
    poses = replace(poses.select(rows), frames=np.arange(len(rows), dtype=float))
    contents = Contents(footage, poses, depth, fixes_up=up is not None)
    return Recording(
        path, poses.path, path if depth else None, up=up or "y", pose_of=pose_of, contents=contents
    )


def numbered_frames(
    path: Path,
    numbers: Sequence[float],
    colours: Mapping[float, Path],
    depths: Mapping[float, Path],
    confidences: Mapping[float, Path] | None = None,
) -> list[Frame]:
    """A frame for each posed number. The colour footage is that of ``colours``, in their order."""
    if unposed := len({*colours, *depths}.difference(numbers)):
        log.warning("%s: skipped %s frames that have no pose.", path, f"{unposed:,}")
    places = {number: place for place, number in enumerate(colours)}

    def layer(files: Mapping[float, Path] | None, number: float) -> Layer | None:
        return Layer.of_file(files[number]) if files and number in files else None

    return [Frame(places.get(n), layer(depths, n), layer(confidences, n)) for n in numbers]


def image_size(image: np.ndarray) -> tuple[int, int]:
    """Width and height."""
    return image.shape[1], image.shape[0]
