"""A user's own reader, from ``--reader MODULE:FUNCTION``. docs/developing.md gives what it must return."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from navmind.core.axes import Up
from navmind.core.errors import InputError
from navmind.core.plugins import load_function
from navmind.recordings.frame_source import FrameSource, open_frame_source
from navmind.recordings.images import read_picture
from navmind.recordings.layers import DepthImages, Layer
from navmind.recordings.plugin_checks import check_methods, checked_array, checked_dict
from navmind.recordings.readers.assembly import ASSUMED_FPS, Frame, assemble, image_size
from navmind.recordings.readers.camera_files import fit_camera, for_depth
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera, pinhole
from navmind.recordings.trajectory import StoredPoses

_REQUIRED_KEYS, _OPTIONAL_KEYS = ("frames", "poses"), ("depth", "intrinsics", "times", "up")
_PATH = (str, os.PathLike)


class OwnReader:
    """A `Reader` that checks the plain dict which the user's returns, and makes a recording of it."""

    def __init__(self, name: str) -> None:
        if ":" not in name or ".py:" in name:
            raise InputError(f"--reader: expected MODULE:FUNCTION, as in folder.file:make, not {name!r}")
        self._name, self._reader = f"--reader {name}: read()", load_function(name, "--reader")()
        check_methods(self._reader, ["recognises", "read"], f"--reader {name}")

    def recognises(self, path: Path) -> bool:
        return bool(self._reader.recognises(path))

    def read(self, path: Path) -> Recording:
        name = self._name
        result = checked_dict(self._reader.read(path), _REQUIRED_KEYS, _OPTIONAL_KEYS, name)
        if (up := result.get("up")) not in (None, *get_args(Up)):
            raise InputError(f"{name}'s up must be 'y' or 'z', not {up!r}")
        colour = self._frame_source(path, result["frames"])
        count = len(colour)
        matrices = checked_array(result["poses"], (count, 4, 4), f"{name}'s poses", finite=False)
        times = np.arange(count) / ASSUMED_FPS if colour.times is None else colour.times
        times = checked_array(result.get("times", times), (count,), f"{name}'s times")
        poses = StoredPoses.of_matrices(path, matrices.astype(float), times.astype(float))

        depths = self._listed(result.get("depth", [None] * count), "depth")
        if len(depths) != count:
            raise InputError(f"{name} returned {len(depths):,} depth images for {count:,} frames")
        frames = [Frame(index, self._depth(depths[index], index), number=index) for index in range(count)]

        def camera(size: tuple[int, int] | None = None) -> DepthCamera:
            matrix = pinhole(checked_array(result.get("intrinsics"), (3, 3), f"{name}'s intrinsics"), name)
            colour_size = image_size(next(colour.frames([0])))
            return fit_camera(matrix, size or colour_size, [colour_size])

        cameras = None
        if first := next((frame.depth for frame in frames if frame.depth), None):
            depth = first.read()
            cameras = DepthImages(for_depth(camera(image_size(depth)), depth), path)
        return assemble(
            path, frames, poses, colour, cameras, up, camera=camera if "intrinsics" in result else None
        )

    def _listed(self, images: Any, key: str) -> Sequence[Any] | np.ndarray:
        if isinstance(images, _PATH) or not isinstance(images, (Sequence, np.ndarray)) or not len(images):
            raise InputError(f"{self._name}'s {key} must be a list of files or arrays, not {images!r:.60}")
        return images

    def _frame_source(self, path: Path, frames: Any) -> FrameSource:
        if isinstance(frames, _PATH):
            return open_frame_source(Path(frames))
        images = self._listed(frames, "frames")

        def read(index: int) -> np.ndarray:
            if isinstance(image := images[index], _PATH):
                return read_picture(Path(image))
            rgb = checked_array(image, ("height", "width", 3), f"{self._name}'s frame {index}")
            if rgb.dtype != np.uint8:
                raise InputError(f"{self._name}'s frame {index} must be uint8, not {rgb.dtype}")
            return np.ascontiguousarray(rgb)

        return FrameSource(path, len(images), None, partial(map, read))

    def _depth(self, image: Any, index: int) -> Layer | None:
        if image is None:
            return None
        if isinstance(image, _PATH):
            return Layer.of_file(Path(image))
        name = f"{self._name}'s depth image {index}"
        return Layer(name, partial(checked_array, image, ("height", "width"), name, finite=False))
