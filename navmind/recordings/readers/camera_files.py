"""The intrinsics of a folder whose format does not fix them: a matrix, our camera.json or Replica's file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import BaseModel, PositiveFloat, PositiveInt

from navmind.core.files import read_json
from navmind.recordings.readers.assembly import Cameras, image_size
from navmind.recordings.readers.matrix_files import fit_camera, read_intrinsics
from navmind.recordings.readers.names import first_of
from navmind.recordings.rgbd import CAMERA_FILE, DepthCamera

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


class _ReplicaCamera(BaseModel):
    w: PositiveInt
    h: PositiveInt
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    scale: PositiveFloat


class _ReplicaFile(BaseModel):
    camera: _ReplicaCamera


def find_camera(
    folders: Iterable[Path], depth: np.ndarray, colour: np.ndarray, units_per_m: float
) -> Cameras | None:
    """Read the first folder's intrinsics file. ``units_per_m`` is the default for whole-number depth."""
    file = next(filter(None, (first_of(folder, _NAMES) for folder in folders)), None)
    if file is None:
        return None
    units = {"units_per_m": 1 if depth.dtype.kind == "f" else units_per_m}
    if file.name.lower() == CAMERA_FILE:
        camera = read_json(file, DepthCamera)
        units = {} if "units_per_m" in camera.model_fields_set else units
    elif file.name.lower() == _REPLICA_FILE:
        given = read_json(file, _ReplicaFile).camera
        lens = given.model_dump(include={"fx", "fy", "cx", "cy"})
        camera, units = DepthCamera(width=given.w, height=given.h, **lens), {"units_per_m": given.scale}
    else:
        camera = fit_camera(read_intrinsics(file), image_size(depth), [image_size(colour)])
    return Cameras(file, camera.resized(*image_size(depth)).model_copy(update=units))
