"""Folders of one-channel images that go with a video's frames: depth, confidence and categories."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.images import list_pictures, name_number, opened_image, stamps
from navmind.recordings.rgbd import CAMERA_FILE, CONFIDENCE_FOLDER, DepthCamera

SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".npy")
SIMULTANEOUS_S = 0.05


@dataclass(frozen=True)
class Layer:
    """A depth or confidence image that is read when it is needed."""

    name: object
    """For messages."""
    read: Callable[[], np.ndarray]
    """(height, width), in the stored type."""

    @classmethod
    def of_file(cls, path: Path) -> Layer:
        return cls(path, partial(read_layer, path))


@dataclass(frozen=True, eq=False)
class DepthImages:
    camera: DepthCamera
    camera_file: Path
    """Where the camera was read, for messages."""
    images: Mapping[int, Layer] = field(default_factory=dict)
    """By frame number, in order. A reader gives only the cameras, and `assemble` adds the images."""
    confidences: Mapping[int, Layer] = field(default_factory=dict)
    colour_camera: DepthCamera | None = None
    """Given if the colour images do not show exactly the depth images' view."""
    depth_to_colour: np.ndarray | None = None
    """(4, 4) between the two cameras' optical axes, if they are not at one place."""


def list_depth(folder: Path, camera: DepthCamera, frame_source: FrameSource) -> DepthImages:
    """List the depth images in a folder of NavMind's own layout."""

    def layers(inside: Path) -> dict[int, Layer]:
        return {frame: Layer.of_file(path) for frame, path in match_frames(inside, frame_source).items()}

    confidence = folder / CONFIDENCE_FOLDER
    return DepthImages(
        camera, folder / CAMERA_FILE, layers(folder), layers(confidence) if confidence.is_dir() else {}
    )


def match_frames(folder: Path, frame_source: FrameSource) -> dict[int, Path]:
    """The image of each frame that has one, in order. Names say which: see docs/recordings.md."""
    files = list_pictures(folder, SUFFIXES)
    times = stamps(files)
    if times is not None and frame_source.times is not None:
        matched = {frame: files[image] for frame, image in match_times(times, frame_source.times).items()}
    else:
        matched = _by_number(files, frame_source)
    if not matched:
        raise InputError(
            f"{folder}: no image in it belongs to a frame of {frame_source.path}. "
            "Name each by its frame's number, as in 000012.png."
        )
    return dict(sorted(matched.items()))


def nearest(times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted time, the index of the nearest of ``times``, which rise."""
    return np.searchsorted((times[1:] + times[:-1]) / 2, wanted)


def match_times(times: np.ndarray, frame_times: np.ndarray) -> dict[int, int]:
    """For each frame that has one, the index of the image that was taken with it. No image serves two."""
    images = nearest(times, frame_times)
    apart_s = abs(times[images] - frame_times)
    # The closest frame comes last, and so takes an image that several are near.
    frames = {int(images[i]): int(i) for i in np.argsort(-apart_s) if apart_s[i] <= SIMULTANEOUS_S}
    return {frame: image for image, frame in frames.items()}


def _by_number(files: list[Path], frame_source: FrameSource) -> dict[int, Path]:
    # Images may be numbered from 1, or in tens. A video's frames count from 0.
    numbers: Sequence[float | None] = frame_source.numbers or [
        name_number(one) for one in frame_source.pictures
    ]
    named = bool(numbers) and None not in numbers and len(set(numbers)) == len(numbers)
    frames = dict(zip(numbers if named else range(len(frame_source)), range(len(frame_source))))
    matched: dict[int, Path] = {}
    for file in files:
        number = name_number(file)
        if number is None or (frame_source.numbers and number not in frames):  # a reader may have skipped it
            continue
        if number not in frames:
            raise InputError(
                f"{file}: {frame_source.path} has no frame {number}. "
                f"Its frames run from {next(iter(frames))} "
                f"to {next(reversed(frames))}."
            )
        if matched.setdefault(frames[number], file) != file:
            raise InputError(f"{file}: {matched[frames[number]].name} is for the same frame")
    return matched


def read_layer(path: Path, data: bytes | None = None) -> np.ndarray:
    """Read a one-channel image as (height, width), in the file's own type.

    Of an image with a palette, it gives the indices. With ``data``, ``path`` only names it in messages.
    """
    try:
        image = np.load(path, mmap_mode="r") if path.suffix.lower() == ".npy" else _read_image(path, data)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"{path}: {getattr(error, 'strerror', None) or 'it is not an array of numbers'}"
        ) from None
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.ndim != 2 or image.dtype.kind not in "buif":
        raise InputError(
            f"{path}: expected one number a pixel, not {image.dtype} of shape {image.shape}. "
            "A coloured image of the values will not do."
        )
    return np.asarray(image)


def _read_image(path: Path, data: bytes | None) -> np.ndarray:
    with opened_image(path, data) as picture:
        if picture.mode == "P":
            return np.array(picture)
    image = cv2.imdecode(np.frombuffer(data or path.read_bytes(), np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise InputError(f"{path}: the image is damaged or cut short")
    return image
