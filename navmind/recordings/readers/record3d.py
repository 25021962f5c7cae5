"""A Record3D .r3d file, or its unzipped folder: metadata, rgbd/0.jpg, 0.depth, 0.conf and so on."""

from __future__ import annotations

import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Annotated, Optional

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from navmind.core.csv_files import MAX_BYTES
from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.files import validated
from navmind.recordings.frame_source import FrameSource
from navmind.recordings.images import read_picture
from navmind.recordings.layers import Layer
from navmind.recordings.limits import MAX_FRAMES
from navmind.recordings.readers.arkit import arkit_camera, arkit_depth, turn_upright
from navmind.recordings.readers.assembly import Frame, assemble
from navmind.recordings.recording import Recording
from navmind.recordings.trajectory import StoredPoses

_Pose = Annotated[list[Optional[float]], Field(min_length=7, max_length=7)]  # qx qy qz qw x y z
_Lens = tuple[float, float, float, float]  # fx fy cx cy
_AT_REST = (0, 0, 0, 1, 0, 0, 0)


class _Metadata(BaseModel):
    w: PositiveInt
    h: PositiveInt
    dw: PositiveInt | None = None
    dh: PositiveInt | None = None
    fps: PositiveFloat = 60
    matrix: list[float] = Field(alias="K", min_length=9, max_length=9)
    poses: list[_Pose] = Field(default=[], max_length=MAX_FRAMES)
    times: list[float] = Field(default=[], alias="frameTimestamps")
    lenses: list[_Lens] = Field(default=[], alias="perFrameIntrinsicCoeffs")


class _Files:
    """The members of the zip, or the files of the folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._zip = None if path.is_dir() else zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            raise InputError(
                f"{path}: it is not a whole zip file, as an .r3d is. It may be cut short."
            ) from None
        if self._zip:
            self.sizes = {member.filename: member.file_size for member in self._zip.infolist()}
        else:
            files = [path / "metadata", *path.glob("rgbd/*")]
            self.sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in files}

    def read(self, name: str) -> bytes:
        if name not in self.sizes:
            raise InputError(f"{self.path}: there is no {name} in it")
        if self.sizes[name] > MAX_BYTES:
            raise InputError(f"{self.path / name}: larger than the limit of {MAX_BYTES:,} bytes")
        try:
            return self._zip.read(name) if self._zip else (self.path / name).read_bytes()
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self.path / name}: it cannot be read ({error})") from None

    def values(self, name: str, dtype: str) -> np.ndarray:
        import lzfse

        try:
            return np.frombuffer(lzfse.decompress(self.read(name)), dtype)
        except (lzfse.error, ValueError):
            raise InputError(f"{self.path / name}: it is damaged, or not compressed with LZFSE") from None

    def image(self, name: str, dtype: str, size: tuple[int, int]) -> np.ndarray:
        values = self.values(name, dtype)
        if len(values) != size[0] * size[1]:
            raise InputError(f"{self.path / name}: it has {len(values):,} values, not {size[0]}×{size[1]}")
        return values.reshape(size[::-1])


def recognises(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata").is_file() and (path / "rgbd").is_dir()
    return path.suffix.lower() == ".r3d"


def read(path: Path) -> Recording:
    files = _Files(path)
    about = validated(_Metadata, files.read("metadata"), str(path / "metadata"))
    table = np.array(about.poses, float).reshape(-1, 7)
    at_rest = abs(table - _AT_REST).max(axis=1) < 1e-4
    if at_rest.all():
        raise InputError(f"{path}: it has no poses. Record with the LiDAR camera: the Face ID one has none.")
    numbers = range(len(table))
    if not any(f"rgbd/{number}.jpg" in files.sizes for number in numbers):
        raise InputError(f"{path}: it has {len(table):,} poses, but no images, such as rgbd/0.jpg")
    times = np.array(about.times) if len(about.times) == len(table) else np.array(numbers) / about.fps

    lenses = [[fx, 0, cx, 0, fy, cy, 0, 0, 1] for fx, fy, cx, cy in about.lenses]
    matrices = np.array(lenses or about.matrix)
    camera = partial(arkit_camera, path / "metadata", matrices, (about.w, about.h))
    cameras, size = None, (0, 0)
    if depth := next((name for name in files.sizes if name.endswith(".depth")), None):
        require_extra("record3d", "A Record3D file")
        size = _depth_size(about, len(files.values(depth, "<f4")))
        cameras = arkit_depth(path / "metadata", camera(), size, units_per_m=1)

    def layer(name: str, dtype: str) -> Layer | None:
        return Layer(path / name, partial(files.image, name, dtype, size)) if name in files.sizes else None

    def picture(number: int) -> np.ndarray:
        return read_picture(path / f"rgbd/{number}.jpg", files.read(f"rgbd/{number}.jpg"))

    frames = [
        Frame(
            n if f"rgbd/{n}.jpg" in files.sizes else None,
            layer(f"rgbd/{n}.depth", "<f4"),
            layer(f"rgbd/{n}.conf", "u1"),
            n,
        )
        for n in numbers
    ]
    frame_source = FrameSource(path, len(table), None, lambda wanted: map(picture, wanted))
    poses = StoredPoses(path / "metadata", table[:, 4:], table[:, :4], times)
    if at_rest[0]:  # the poses are relative to the first, so they say nothing of gravity
        return assemble(path, frames, poses, frame_source, cameras, up=None, pose_of="opengl", camera=camera)
    return turn_upright(
        assemble(path, frames, poses, frame_source, cameras, up="y", pose_of="opengl", camera=camera)
    )


def _depth_size(about: _Metadata, count: int) -> tuple[int, int]:
    """The depth images' size. Older files do not give it, but it has the colour images' shape."""
    width = about.dw or max(1, round((count * about.w / about.h) ** 0.5))
    return width, about.dh or max(1, count // width)
