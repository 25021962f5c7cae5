"""The depth images of a recording, each with its pose."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.core.layers import match_frames, read_layer
from navmind.core.recording import Recording
from navmind.core.rgbd import CAMERA_FILE, CONFIDENCE_FOLDER, DepthCamera
from navmind.recordings.frames import DepthFrame

_PLAUSIBLE_M = 0.1, 30.0  # for the median depth of a walk indoors
_CHECKED_FRAMES = 5


class RecordedDepth:
    label = "recorded depth and poses"

    def __init__(self, recording: Recording) -> None:
        if recording.depth is None:
            raise InputError(
                f"{recording.video}: no depth was recorded with it. Generate tours with --save-depth, give "
                "--depth for a recording of your own, or use --depth-from depth-anything-3."
            )
        self._camera_file = recording.depth / CAMERA_FILE
        self._camera = read_json(self._camera_file, DepthCamera)
        self._footage = recording.footage()
        self.track = recording.track()
        self.files = match_frames(recording.depth, self._footage)
        folder = recording.depth / CONFIDENCE_FOLDER
        self._confidences = match_frames(folder, self._footage) if folder.is_dir() else {}
        self._check_units()

    def __len__(self) -> int:
        return len(self.files)

    def __iter__(self) -> Iterator[DepthFrame]:
        intrinsics, read = self._camera.matrix(), self._footage.reader()
        for index, path in self.files.items():
            pose, rgb = self.track.camera_to_world[index], partial(read, index)
            yield DepthFrame(index, self._depth(path), intrinsics, pose, rgb, self._confidence(index))

    def _read(self, path: Path) -> np.ndarray:
        image, camera = read_layer(path), self._camera
        if image.shape != (camera.height, camera.width):
            raise InputError(
                f"{path}: it is {image.shape[1]}×{image.shape[0]}, but {self._camera_file} says "
                f"{camera.width}×{camera.height}"
            )
        return image

    def _depth(self, path: Path) -> np.ndarray:
        image = self._read(path)
        if image.itemsize == 1:
            raise InputError(f"{path}: 8 bits are too few for depth. Save 16-bit PNGs, or floats as .npy.")
        depth = np.multiply(image, 1 / self._camera.units_per_m, dtype=np.float32)
        if image.dtype == np.uint16:
            depth[image == np.iinfo(np.uint16).max] = 0  # how some sensors say "out of range"
        else:
            depth[~(np.isfinite(depth) & (depth > 0))] = 0
        return depth

    def _confidence(self, index: int) -> np.ndarray | None:
        if index not in self._confidences:
            return None
        path = self._confidences[index]
        image = self._read(path)
        full = self._camera.full_confidence or (np.iinfo(image.dtype).max if image.dtype.kind in "ui" else 1)
        if (image > full).any():
            raise InputError(
                f"{path}: it holds values over {full:g}. Set full_confidence in {self._camera_file}."
            )
        return np.nan_to_num(np.divide(image, full, dtype=np.float32)).clip(0)

    def _check_units(self) -> None:
        files = list(self.files.values())
        sample = np.stack(
            [self._depth(file)[::4, ::4] for file in files[:: len(files) // _CHECKED_FRAMES + 1]]
        )
        if (
            sample.any()
            and not _PLAUSIBLE_M[0] <= (median := np.median(sample[sample > 0])) <= _PLAUSIBLE_M[1]
        ):
            raise InputError(
                f"{self._camera_file}: with units_per_m {self._camera.units_per_m:g}, the median depth is "
                f"{median:.4g} m. It is 1000 for millimetres, 1 for metres and 5000 in TUM RGB-D."
            )
