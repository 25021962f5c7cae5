"""Files of intrinsics: a matrix, our camera.json or Replica's file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.recordings.images import first_of
from navmind.recordings.layers import DepthImages
from navmind.recordings.readers.assembly import image_size
from navmind.recordings.readers.matrix_files import read_rows
from navmind.recordings.rgbd import CAMERA_FILE, DepthCamera, pinhole

_REPLICA_FILE = "cam_params.json"
_NAMES = (
    CAMERA_FILE,
    "K.txt",
    "intrinsics.txt",
    "intrinsic.txt",
    "camera-intrinsics.txt",
    "camera_intrinsics.txt",
    _REPLICA_FILE,
)


class _ReplicaCamera(DepthCamera):
    width: PositiveInt = Field(alias="w")
    height: PositiveInt = Field(alias="h")
    units_per_m: PositiveFloat = Field(alias="scale")


class _ReplicaFile(BaseModel):
    camera: _ReplicaCamera


def find_camera(
    folders: Iterable[Path], depth: np.ndarray, colour: np.ndarray, units_per_m: float
) -> DepthImages | None:
    """Read the first folder's intrinsics file. ``units_per_m`` is the default for whole-number depth."""
    file = next(filter(None, (first_of(folder, _NAMES) for folder in folders)), None)
    if file is None:
        return None
    if file.name.lower() == CAMERA_FILE:
        camera = read_json(file, DepthCamera)
    elif file.name.lower() == _REPLICA_FILE:
        camera = read_json(file, _ReplicaFile).camera
    else:
        camera = fit_camera(read_intrinsics(file), image_size(depth), [image_size(colour)])
    return DepthImages(for_depth(camera, depth, units_per_m), file)


def for_depth(camera: DepthCamera, depth: np.ndarray, units_per_m: float = 1000) -> DepthCamera:
    """The camera at a depth image's size. If it names no unit, floats are metres, as in ROS's REP 118."""
    if "units_per_m" not in camera.model_fields_set:
        camera = camera.model_copy(update={"units_per_m": 1 if depth.dtype.kind == "f" else units_per_m})
    return camera.resized(*image_size(depth))


def read_intrinsics(path: Path) -> np.ndarray:
    """Read (3, 3) intrinsics from a 3×3 matrix or from the 3×4 or 4×4 that holds one."""
    numbers = read_rows(path).ravel()
    if len(numbers) not in (9, 12, 16):
        raise InputError(f"{path}: it has {len(numbers):,} numbers, and not those of a 3×3 or 4×4 matrix")
    return pinhole(numbers.reshape(-1, 3 if len(numbers) == 9 else 4)[:3, :3], path)


def fit_camera(matrix: np.ndarray, size: tuple[int, int], others: Sequence[tuple[int, int]]) -> DepthCamera:
    """The camera of images of ``size``, from a matrix that may describe the same view at another size.

    A matrix does not say which, but its principal point is near the centre of that image.
    """
    described = min([size, *others], key=lambda one: abs(np.divide(one, 2) - matrix[:2, 2]).sum())
    return DepthCamera.of_matrix(matrix, *described).resized(*size)
