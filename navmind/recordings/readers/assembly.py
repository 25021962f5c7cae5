"""From the streams that a reader found to a recording, in which each frame has its pose and its images."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from navmind.core.axes import PoseOf, Up
from navmind.core.errors import InputError
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.layers import SIMULTANEOUS_S, DepthImages, Layer, match_times, nearest
from navmind.recordings.recording import Contents, Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.recordings.trajectory import StoredPoses

log = logging.getLogger(__name__)

ASSUMED_FPS = 30
"""For formats that number their frames and keep no times."""
_MAX_GAP_S = 1.0  # between poses; across a longer gap, a hand may have turned the camera anywhere


@dataclass(frozen=True)
class Frame:
    """One moment of a recording. Any of its images may be missing."""

    colour: int | None
    """Its place in the colour frames."""
    depth: Layer | None = None
    confidence: Layer | None = None
    number: float | None = None
    """In the names of its files."""


def assemble(
    path: Path,
    frames: Sequence[Frame],
    poses: StoredPoses,
    colour: FrameSource,
    cameras: DepthImages | None,
    up: Up | None,
    pose_of: PoseOf = "optical",
    times: np.ndarray | None = None,
    camera: Callable[[], DepthCamera | None] | None = None,
) -> Recording:
    """Join the streams. ``up`` is ``None`` if the format does not fix it.

    ``poses`` has a pose and a time for each frame, and a frame whose pose is not usable is left out. If the
    frames have ``times`` of their own, the poses come at any rate, and are all usable. ``camera`` is as
    in `Contents`.
    """
    if times is None:
        assert poses.times is not None and len(poses) == len(frames)
        rows = poses.usable_rows()
        rows = rows[np.argsort(poses.times[rows])]
        rows = rows[[frames[row].colour is not None or frames[row].depth is not None for row in rows]]
        frames, times = [frames[row] for row in rows], poses.times[rows]
        poses = replace(poses.select(rows), frames=np.arange(len(rows), dtype=float))
    coloured = np.flatnonzero([frame.colour is not None for frame in frames])
    if not len(coloured):
        raise InputError(f"{path}: no colour image in it belongs to a frame with a valid pose")
    shown = coloured[nearest(times[coloured], times)]
    places = [frames[frame].colour or 0 for frame in shown]
    frame_source = FrameSource(
        path,
        len(frames),
        times,
        lambda wanted: colour.decode(places[index] for index in wanted),
        [colour.pictures[place] for place in places] if colour.pictures else (),
        colour_from=shown,
        numbers=[frame.number for frame in frames if frame.number is not None],
    )

    depth = None
    if cameras and (images := {i: frame.depth for i, frame in enumerate(frames) if frame.depth}):
        confidences = {i: frame.confidence for i, frame in enumerate(frames) if frame.confidence}
        depth = replace(cameras, images=images, confidences=confidences)
    contents = Contents(frame_source, poses, depth, fixes_up=up is not None, camera=camera)
    return Recording(
        path, poses.path, path if depth else None, up=up or "y", pose_of=pose_of, contents=contents
    )


def numbered_frames(
    path: Path,
    numbers: Sequence[float],
    colours: Collection[float],
    depths: Mapping[float, Path],
    confidences: Mapping[float, Path] | None = None,
) -> list[Frame]:
    """A frame for each posed number. ``colours`` has the number of each frame of the colour frames."""
    if unposed := len({*colours, *depths}.difference(numbers)):
        log.warning("%s: skipped %s frames that have no pose.", path, f"{unposed:,}")
    places = {number: place for place, number in enumerate(colours)}

    def layer(files: Mapping[float, Path] | None, number: float) -> Layer | None:
        return Layer.of_file(files[number]) if files and number in files else None

    return [Frame(places.get(n), layer(depths, n), layer(confidences, n), n) for n in numbers]


def timed_frames(
    colour_times: np.ndarray, depths: Mapping[float, Layer], poses: StoredPoses
) -> tuple[list[Frame], np.ndarray]:
    """Make a frame for each depth image, or with none for each colour image, and give their times.

    All times rise. Frames at which the poses cannot be interpolated are left out, with a warning.
    """
    if poses.times is None:
        raise InputError(f"{poses.path}: the poses have no times")
    times = np.array(list(depths)) if depths else colour_times
    posed = np.flatnonzero(_covered(poses.times, times))
    if not len(posed):
        raise InputError(
            f"{poses.path}: no image has a pose. The poses run from {poses.times[0]:.2f} to "
            f"{poses.times[-1]:.2f} s, and the images from {times[0]:.2f} to {times[-1]:.2f} s."
        )
    if len(posed) < len(times):
        log.warning("%s: skipped %s frames that have no pose.", poses.path, f"{len(times) - len(posed):,}")
    if not depths:
        return [Frame(index) for index in posed.tolist()], times[posed]
    colours, layers = match_times(colour_times, times), list(depths.values())
    return [Frame(colours.get(index), layers[index]) for index in posed.tolist()], times[posed]


def _covered(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted time, whether it is at a known one, or between two that are close together."""
    padded = np.concatenate([[-np.inf], known, [np.inf]])
    after = np.searchsorted(padded, wanted)
    at_one = abs(known[nearest(known, wanted)] - wanted) <= SIMULTANEOUS_S
    return at_one | (padded[after] - padded[after - 1] <= _MAX_GAP_S)


def image_size(image: np.ndarray) -> tuple[int, int]:
    """Width and height."""
    return image.shape[1], image.shape[0]
