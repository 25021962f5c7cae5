"""transforms.json, as Nerfstudio and Instant NGP write it."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.recordings.confinement import named_file
from navmind.recordings.images import opened_image
from navmind.recordings.limits import MAX_FRAMES
from navmind.recordings.readers.posed_images import Lens, PosedImage, corner_camera, of_images
from navmind.recordings.recording import Recording

_FILE = "transforms.json"
_MAX_BYTES = 500_000_000
_PINHOLES = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL")


class _Lens(BaseModel):
    """Given for all frames, or for each."""

    model_config = ConfigDict(allow_inf_nan=False)

    w: float | None = Field(None, ge=1)
    h: float | None = Field(None, ge=1)
    fl_x: PositiveFloat | None = None
    fl_y: PositiveFloat | None = None
    cx: float | None = None
    cy: float | None = None
    camera_angle_x: float | None = Field(None, gt=0, lt=math.pi)
    k1: float = 0
    k2: float = 0
    p1: float = 0
    p2: float = 0
    k3: float = 0
    camera_model: str = "OPENCV"
    is_fisheye: bool = False


class _Frame(_Lens):
    model_config = ConfigDict(allow_inf_nan=True)

    file_path: str
    depth_file_path: str | None = None
    transform_matrix: list[Annotated[list[float], Field(min_length=4, max_length=4)]] = Field(
        min_length=3, max_length=4
    )


class _Transforms(_Lens):
    frames: list[_Frame] = Field(max_length=MAX_FRAMES)


def recognises(path: Path) -> bool:
    return (path if path.name == _FILE else path / _FILE).is_file()


def read(path: Path) -> Recording:
    file = path / _FILE if path.is_dir() else path
    transforms, images = read_json(file, _Transforms, _MAX_BYTES), []
    for frame in transforms.frames:
        image, pose = _beside(file, frame.file_path), np.eye(4)
        pose[:3] = frame.transform_matrix[:3]
        lens = _lens(file, transforms.model_copy(update=frame.model_dump(exclude_unset=True)), image)
        depth = _beside(file, frame.depth_file_path) if frame.depth_file_path else None
        images.append(PosedImage(image, pose, lens, depth))
    return of_images(path, file, images, "opengl")


def _beside(file: Path, name: str) -> Path:
    """A named image. The first NeRF datasets leave out .png."""
    return named_file(file, file.parent, name if Path(name).suffix else f"{name}.png")


def _lens(file: Path, lens: _Lens, image: Path) -> Lens:
    if lens.is_fisheye or lens.camera_model not in _PINHOLES:
        raise InputError(f"{file}: its camera is a fisheye or a panorama. Undistort the images first.")
    if lens.w and lens.h:
        width, height = round(lens.w), round(lens.h)
    else:
        with opened_image(image) as picture:
            width, height = picture.size
    fx = lens.fl_x or (lens.camera_angle_x and width / 2 / math.tan(lens.camera_angle_x / 2))
    if not fx:
        raise InputError(f"{file}: it gives neither fl_x nor camera_angle_x")
    camera = corner_camera(width, height, fx, lens.fl_y or fx, lens.cx or width / 2, lens.cy or height / 2)
    return Lens(camera, (lens.k1, lens.k2, lens.p1, lens.p2, lens.k3))
