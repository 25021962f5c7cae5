"""The depth images of a recording, each with its pose."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.frames import DepthFrame
from navmind.recordings.layers import Layer, match_frames
from navmind.recordings.recording import Recording
from navmind.recordings.registration import register_colour

_PLAUSIBLE_M = 0.1, 30.0  # for the median depth of a walk indoors
_CHECKED_FRAMES = 5


class RecordedDepth:
    """A sequence of `DepthFrame`s, each read when it is asked for."""

    label = "recorded depth and poses"

    def __init__(self, recording: Recording) -> None:
        stored = recording.depth_images()
        if stored is None:
            raise InputError(
                f"{recording.video}: no depth was recorded with it. Generate tours with --save-depth, give "
                "--depth for a recording of your own, or leave out --depth-from, so that it is estimated."
            )
        self._stored, self._camera, self._frame_source = stored, stored.camera, recording.frame_source()
        self._read_colour = self._frame_source.reader()
        self.track = recording.track()
        coloured = set(filter(self._frame_source.has_colour, stored.images))
        labelled = match_frames(recording.labels, self._frame_source) if recording.labels else None
        self.indices = self.track.keyframes(list(stored.images), labelled or coloured)
        """The frame number of each item. Frames in which a fast recording has hardly moved are left out."""
        self.coloured = [index for index in self.indices if index in coloured]
        """Those of `indices` at which a colour image was taken. The others borrow the nearest one's."""
        self._check_units()

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, place: int) -> DepthFrame:
        return self._frame(self.indices[place], self._read_colour)

    def __iter__(self) -> Iterator[DepthFrame]:
        read_colour = self._frame_source.reader()
        return (self._frame(index, read_colour) for index in self.indices)

    def _frame(self, index: int, read_colour: Callable[[int], np.ndarray]) -> DepthFrame:
        depth, pose = self._depth(index), self.track.camera_to_world[index]
        rgb = partial(self._colour, index, read_colour)
        return DepthFrame(index, depth, self._camera.matrix(), pose, rgb, self._confidence(index))

    def _colour(self, index: int, read: Callable[[int], np.ndarray]) -> np.ndarray:
        """Read a frame's registered colour. Depth is read again, so that a kept frame need not hold it."""
        move, poses, depth = self._stored.depth_to_colour, self.track.camera_to_world, self._depth(index)
        if (taken_at := self._frame_source.colour_from) is not None and taken_at[index] != index:
            since = np.linalg.inv(poses[taken_at[index]]) @ poses[index]
            move = since if move is None else move @ since
        return register_colour(
            read(index), self._stored.colour_camera or self._camera, depth, self._camera, move
        )

    def _read(self, layer: Layer) -> np.ndarray:
        image, camera = layer.read(), self._camera
        if image.shape != (camera.height, camera.width):
            raise InputError(
                f"{layer.name}: it is {image.shape[1]}×{image.shape[0]}, but {self._stored.camera_file} says "
                f"{camera.width}×{camera.height}"
            )
        return image

    def _depth(self, index: int) -> np.ndarray:
        layer = self._stored.images[index]
        image = self._read(layer)
        if image.itemsize == 1:
            raise InputError(
                f"{layer.name}: 8 bits are too few for depth. Save 16-bit PNGs, or floats as .npy."
            )
        depth = np.multiply(image, 1 / self._camera.units_per_m, dtype=np.float32)
        if image.dtype == np.uint16:
            depth[image == np.iinfo(np.uint16).max] = 0  # how some sensors say "out of range"
        else:
            depth[~(np.isfinite(depth) & (depth > 0))] = 0
        return depth

    def _confidence(self, index: int) -> np.ndarray | None:
        layer = self._stored.confidences.get(index)
        if layer is None:
            return None
        image = self._read(layer)
        full = self._camera.full_confidence or (np.iinfo(image.dtype).max if image.dtype.kind in "ui" else 1)
        if (image > full).any():
            raise InputError(
                f"{layer.name}: it holds values over {full:g}. "
                f"Set full_confidence in {self._stored.camera_file}."
            )
        return np.nan_to_num(np.divide(image, full, dtype=np.float32)).clip(0)

    def _check_units(self) -> None:
        checked = self.indices[:: len(self) // _CHECKED_FRAMES + 1]
        sample = np.stack([self._depth(index)[::4, ::4] for index in checked])
        if (
            sample.any()
            and not _PLAUSIBLE_M[0] <= (median := np.median(sample[sample > 0])) <= _PLAUSIBLE_M[1]
        ):
            raise InputError(
                f"{self._stored.camera_file}: with units_per_m {self._camera.units_per_m:g}, the median "
                f"depth is {median:.4g} m. It is 1000 for millimetres, 1 for metres and 5000 in TUM RGB-D. "
                "--depth-units sets it."
            )
