"""Depth and category images on disk, each named by its frame's number. See docs/recordings.md."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from navmind.core.embodiment import Camera
from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.core.records import Record

CAMERA_FILE = "camera.json"
CATEGORIES_FILE = "categories.txt"
CONFIDENCE_FOLDER = "confidence"
DEFAULT_ELEVATION_M = 1.5
_MANIFEST_FILE = "manifest.json"
_MAX_CAMERA_BYTES = 1_000_000


class DepthCamera(Record):
    """A pinhole camera's intrinsics, in pixels. The centre of the first one is (0, 0)."""

    width: PositiveInt
    height: PositiveInt
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    units_per_m: PositiveFloat = 1000
    elevation_m: float = DEFAULT_ELEVATION_M
    """How far the camera is above a pose of poses.csv, which lies on the floor."""
    full_confidence: PositiveFloat | None = Field(None, exclude=True)
    """The value that means certainty in confidence images. By default their type's largest, or 1.0."""

    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @classmethod
    def of(cls, camera: Camera) -> DepthCamera:
        return cls(
            width=camera.width,
            height=camera.height,
            fx=round(camera.focal_px, 6),
            fy=round(camera.focal_px, 6),
            cx=(camera.width - 1) / 2,
            cy=(camera.height - 1) / 2,
            elevation_m=camera.elevation_m,
        )

    @classmethod
    def of_matrix(cls, matrix: np.ndarray, width: int, height: int, **others: Any) -> DepthCamera:
        (fx, _, cx), (_, fy, cy) = matrix[:2].tolist()
        return cls(width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy, **others)

    def resized(self, width: int, height: int) -> DepthCamera:
        """The camera of the same view at another resolution."""
        x, y = width / self.width, height / self.height
        lens = {"fx": self.fx * x, "fy": self.fy * y}
        centre = {"cx": self.cx * x + (x - 1) / 2, "cy": self.cy * y + (y - 1) / 2}
        return self.model_copy(update={"width": width, "height": height, **lens, **centre})

    def turned(self, quarter_turns: int) -> DepthCamera:
        """The camera of its images after ``np.rot90`` has turned them counter-clockwise."""
        if quarter_turns % 4 == 0:
            return self
        lens = {"fx": self.fy, "fy": self.fx, "cx": self.cy, "cy": self.width - 1 - self.cx}
        once = self.model_copy(update={"width": self.height, "height": self.width, **lens})
        return once.turned(quarter_turns - 1)


class _Manifest(Record):
    camera: Camera


def find_intrinsics(folder: Path) -> Path | None:
    """Find the camera of a video in this folder: camera.json, or its dataset's manifest."""
    parents = folder.absolute().parent, folder.resolve().parent
    files = [folder / CAMERA_FILE, *(one.parent / _MANIFEST_FILE for one in parents if one.name == "tours")]
    return next(filter(Path.is_file, files), None)


def read_camera(path: Path) -> DepthCamera:
    """Read a file that `find_intrinsics` found."""
    if path.name == _MANIFEST_FILE:
        return DepthCamera.of(read_json(path, _Manifest).camera)
    return read_json(path, DepthCamera, _MAX_CAMERA_BYTES)


def pinhole(matrix: np.ndarray, name: object) -> np.ndarray:
    """Check a (3, 3) intrinsics matrix, and transpose it if it was stored by columns."""
    matrix = matrix.T if matrix[2, :2].any() else matrix
    if not (np.isfinite(matrix).all() and matrix.diagonal().min() > 0 and np.allclose(matrix[2], (0, 0, 1))):
        raise InputError(f"{name}: expected the intrinsics fx 0 cx, 0 fy cy, 0 0 1, with fx and fy over 0")
    return matrix


def image_path(folder: Path, frame: int) -> Path:
    return folder / f"{frame:06d}.png"
