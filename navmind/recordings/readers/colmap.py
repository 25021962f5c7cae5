"""A COLMAP project: images/, and a sparse model in binary or in text."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from navmind.core.errors import InputError, explain
from navmind.core.files import read_text
from navmind.recordings.confinement import named_file
from navmind.recordings.limits import check_frame_count
from navmind.recordings.readers.posed_images import Lens, PosedImage, corner_camera, of_images
from navmind.recordings.recording import Recording

_MODEL_FOLDERS = ("sparse/0", "sparse", "colmap/sparse/0", "text", "colmap_text", ".")
# By number: each one's name, how many focal lengths it has, and how many terms of distortion.
_LENSES = {
    0: ("SIMPLE_PINHOLE", 1, 0),
    1: ("PINHOLE", 2, 0),
    2: ("SIMPLE_RADIAL", 1, 1),
    3: ("RADIAL", 1, 2),
    4: ("OPENCV", 2, 4),
    6: ("FULL_OPENCV", 2, 8),
}
_POINT_BYTES, _MAX_NAME_BYTES = 24, 4096

Row = tuple[Sequence[float], int, str]
"""An image's qw qx qy qz tx ty tz, its camera's id, and its name."""


def _model(path: Path) -> Path | None:
    """The model's file of images."""
    files = (path / folder / f"images{suffix}" for folder in _MODEL_FOLDERS for suffix in (".bin", ".txt"))
    return next((one for one in files if one.is_file() and one.with_stem("cameras").is_file()), None)


def recognises(path: Path) -> bool:
    return path.is_dir() and _model(path) is not None


def read(path: Path) -> Recording:
    file = _model(path)
    assert file
    is_binary, reading = file.suffix == ".bin", file.with_stem("cameras")
    try:
        lenses = dict(_binary_lenses(reading) if is_binary else _text_lenses(reading))
        rows = list(_binary_rows(reading := file) if is_binary else _text_rows(reading := file))
        poses = [_camera_to_world(numbers) for numbers, _, _ in rows]
    except ValidationError as error:
        raise InputError(f"{reading}: {explain(error)}") from None
    except (struct.error, ValueError, IndexError, OverflowError):
        raise InputError(f"{reading}: it is cut short, or is not as COLMAP writes it") from None
    if unknown := {camera for _, camera, _ in rows}.difference(lenses):
        raise InputError(f"{file}: it names camera {min(unknown)}, which the model lacks")
    # The model's own folder may have been given, in place of the project's.
    places = (folder / "images" for folder in [path, *path.resolve().parents][:4])
    folder = next(filter(Path.is_dir, places), path / "images")
    images = [
        PosedImage(named_file(file, folder, name), pose, lenses[id])
        for pose, (_, id, name) in zip(poses, rows)
    ]
    return of_images(path, file, images)


def _camera_to_world(numbers: Sequence[float]) -> np.ndarray:
    pose, turn = np.eye(4), Rotation.from_quat(np.roll(numbers[:4], -1)).inv()
    pose[:3, :3], pose[:3, 3] = turn.as_matrix(), -turn.apply(numbers[4:])
    return pose


def _kind(path: Path, model: int | str) -> tuple[int, int]:
    for number, (name, focals, terms) in _LENSES.items():
        if model in (number, name):
            return focals, terms
    known = ", ".join(name for name, _, _ in _LENSES.values())
    raise InputError(
        f"{path}: the camera model {model!s:.40} is not one of {known}. Run 'colmap image_undistorter' first."
    )


def _lens(size: Sequence[int], focals: int, values: Sequence[float]) -> Lens:
    camera = corner_camera(
        size[0], size[1], values[0], values[focals - 1], values[focals], values[focals + 1]
    )
    return Lens(camera, tuple(values[focals + 2 :]))


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _binary_lenses(path: Path) -> Iterator[tuple[int, Lens]]:
    with path.open("rb") as file:
        for _ in range(_unpack(file, "Q")[0]):
            id, model, *size = _unpack(file, "IiQQ")
            focals, terms = _kind(path, model)
            yield id, _lens(size, focals, _unpack(file, f"{focals + 2 + terms}d"))


def _binary_rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        check_frame_count(path, count := _unpack(file, "Q")[0])
        for _ in range(count):
            _, *numbers, camera = _unpack(file, "I7dI")
            start, name = file.tell(), file.read(_MAX_NAME_BYTES).partition(b"\0")[0]
            file.seek(start + len(name) + 1)
            file.seek(_unpack(file, "Q")[0] * _POINT_BYTES, 1)
            yield numbers, camera, name.decode()


def _lines(path: Path) -> list[str]:
    return [line.strip() for line in read_text(path).splitlines() if not line.startswith("#")]


def _text_lenses(path: Path) -> Iterator[tuple[int, Lens]]:
    for id, model, width, height, *values in map(str.split, filter(None, _lines(path))):
        focals, terms = _kind(path, model)
        if len(values) != focals + 2 + terms:
            raise InputError(
                f"{path}: camera {id:.20} has {len(values)} numbers, and {model} {focals + 2 + terms}"
            )
        yield int(id), _lens((int(width), int(height)), focals, list(map(float, values)))


def _text_rows(path: Path) -> Iterator[Row]:
    lines = iter(_lines(path))
    for line in filter(None, lines):
        _, qw, qx, qy, qz, x, y, z, camera, name = line.split(maxsplit=9)
        next(lines, None)  # its points, of which there may be none
        yield list(map(float, (qw, qx, qy, qz, x, y, z))), int(camera), name
