"""``--save-depth``: what an RGB-D camera and a perfect segmenter would have recorded of a tour."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from navmind.core.embodiment import Camera
from navmind.core.files import write_bytes, write_json, write_text
from navmind.core.labels import canonical
from navmind.core.objects import SceneObject
from navmind.formats.dataset import Tour
from navmind.recordings.rgbd import CAMERA_FILE, CATEGORIES_FILE, DepthCamera, image_path
from navmind.sim.base import Observation

_LARGEST = np.iinfo(np.uint16).max
# IMWRITE_PNG_FILTER_UP, by number, since OpenCV before 4.12 lacks the name and ignores it. Against the
# defaults, depth takes a sixth of the space and half the time to read.
_PNG = (cv2.IMWRITE_PNG_COMPRESSION, 1, 19, 32)


class DepthWriter:
    """Keeps one frame a second. Things of one category share a number, so no instance id is kept."""

    def __init__(self, tour: Tour, camera: Camera, fps: int, objects: Sequence[SceneObject]) -> None:
        self._tour, self._fps, self._camera = tour, fps, DepthCamera.of(camera)
        categories = sorted({canonical(thing.label) for thing in objects} - {""})
        numbers = {name: number for number, name in enumerate(categories, start=1)}
        # By id + 1. The first slot is for no object, and the last for ids with no annotation.
        self._numbers = np.zeros(max(thing.id for thing in objects) + 3, np.uint16)
        for thing in objects:
            self._numbers[thing.id + 1] = numbers.get(canonical(thing.label), 0)
        write_json(tour.depth / CAMERA_FILE, self._camera)
        write_text(tour.labels / CATEGORIES_FILE, "".join(f"{name}\n" for name in categories))

    def __call__(self, frame: int, view: Observation) -> None:
        if frame % self._fps == 0:
            depth = np.rint(view.depth * self._camera.units_per_m)
            _write(self._tour.depth, frame, np.where(depth <= _LARGEST, depth, 0).astype(np.uint16))
            _write(self._tour.labels, frame, self._numbers.take(view.ids + 1, mode="clip"))


def _write(folder: Path, frame: int, image: np.ndarray) -> None:
    write_bytes(image_path(folder, frame), cv2.imencode(".png", image, _PNG)[1].tobytes())
