"""Folders of images, and the names of their files."""

from __future__ import annotations

import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from navmind.core.errors import InputError
from navmind.recordings.limits import check_frame_count, check_frame_size

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff", ".ppm", ".pgm")
# Pillow goes by content and not by name, and for some formats it runs another program.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "PPM")
_SECONDS = re.compile(r"\d+\.\d+")
_EPOCH_NANOSECONDS = re.compile(r"\d{19}")


def natural_order(path: Path) -> tuple[float, list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.lower())
    return stamp(path) or 0, [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name


def list_pictures(folder: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """List images in natural order, with 9 before 10. Hidden files and other kinds are passed over."""
    files = []
    try:
        for path in folder.iterdir():
            if path.suffix.lower() in suffixes and not path.name.startswith("."):
                files.append(path)
            check_frame_count(folder, len(files))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return sorted(files, key=natural_order)


def numbered_files(folder: Path, suffixes: Collection[str], pattern: str = "") -> dict[float, Path]:
    """The files whose names match, in order, by the time stamp or else the last number in their names."""
    numbered: dict[float, Path] = {}
    for file in list_pictures(folder, suffixes):
        time = stamp(file)
        number = name_number(file) if time is None else time
        if number is not None and re.search(pattern, file.name) and numbered.setdefault(number, file) != file:
            raise InputError(f"{file}: {numbered[number].name} is for the same frame")
    return dict(sorted(numbered.items()))


def first_of(folder: Path, names: Iterable[str]) -> Path | None:
    """The first of these that is in the folder, in any case of letters."""
    present = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    return next((present[name.lower()] for name in names if name.lower() in present), None)


def stamp(path: Path) -> float | None:
    """The time that names a file: ``1305031102.175304.png`` as in TUM RGB-D, or nanoseconds as in EuRoC."""
    if _EPOCH_NANOSECONDS.fullmatch(path.stem):
        return int(path.stem) / 1e9
    return float(path.stem) if _SECONDS.fullmatch(path.stem) else None


def name_number(path: Path) -> int | None:
    """The last number in a file's name."""
    numbers = re.findall(r"\d+", path.stem)
    return int(numbers[-1]) if numbers else None


def stamps(files: Sequence[Path]) -> np.ndarray | None:
    times = [stamp(path) for path in files]
    return None if None in times else np.array(times)


@contextmanager
def opened_image(path: Path, data: bytes | None = None) -> Iterator[Image.Image]:
    """Open an image, and read only its header. With ``data``, ``path`` only names it in messages."""
    try:
        with Image.open(path if data is None else io.BytesIO(data), formats=_FORMATS) as picture:
            check_frame_size(path, *picture.size)
            yield picture
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or f"it cannot be read as an image ({error})"
        raise InputError(f"{path}: {cause}") from None


def read_picture(path: Path, data: bytes | None = None, turned: bool = True) -> np.ndarray:
    """Read an image as (height, width, 3) RGB, by default turned as its EXIF says."""
    with opened_image(path, data) as picture:
        if turned:
            ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I"):  # 16-bit grey, which converting would clip to white
            return np.repeat((np.asarray(picture) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.array(picture.convert("RGB"))
