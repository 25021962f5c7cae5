"""Unpacking an uploaded zip, within limits and into its own folder alone."""

from __future__ import annotations

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.images import SUFFIXES, opened_image
from navmind.recordings.rgbd import CAMERA_FILE, CATEGORIES_FILE, CONFIDENCE_FOLDER
from navmind.runtime.progress import reported

MAX_FILES = 100_000
_ENTRY = b"PK\x01\x02"  # begins each entry of a zip's directory
_PLAIN_NAME = re.compile(r"\w[\w .,()+=-]*")
_MAX_NAME_BYTES, _MAX_LEVELS = 200, 12  # within what any file system takes
_ARRAY = ".npy"
_TEXTS = (CAMERA_FILE, CATEGORIES_FILE)


def is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def relative_path(name: str) -> PurePath | None:
    """A file's name as a path that stays inside any folder. ``None`` for a hidden file."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    is_plain = all(part.isprintable() and len(part.encode()) <= _MAX_NAME_BYTES for part in parts)
    if not (is_plain and 0 < len(parts) <= _MAX_LEVELS) or ".." in parts or PurePath(*parts).anchor:
        raise InputError(f"{name[:200]!r} is not a plain file name")
    return None if any(part.startswith((".", "__MACOSX")) for part in parts) else PurePath(*parts)


def unpack_tree(archive: Path, folder: Path, room_bytes: int) -> int:
    """Unpack every file, with its folders. Returns their size."""
    with _opened(archive) as zipped:
        files = (member for member in zipped.infolist() if not member.filename.endswith(("/", "\\")))
        members = {str(path): member for member in files if (path := relative_path(member.filename))}
        return _extract(zipped, archive, members, folder, room_bytes)


def unpack_images(archive: Path, folder: Path, room_bytes: int) -> int:
    """Unpack the images and their camera or categories. Returns their size.

    But for depth's confidence, the folders in the archive are ignored.
    """
    with _opened(archive) as zipped:
        members = _images(zipped, archive)
        size = _extract(zipped, archive, members, folder, room_bytes)
    for name in members:
        if (folder / name).name not in _TEXTS:
            _check_picture(folder / name)
    return size


@contextmanager
def _opened(archive: Path) -> Iterator[zipfile.ZipFile]:
    with archive.open("rb") as file:  # counted first, since zipfile holds the whole directory in memory
        if sum(chunk.count(_ENTRY) for chunk in iter(partial(file.read, 1 << 20), b"")) > MAX_FILES:
            raise InputError(f"{archive}: more than the limit of {MAX_FILES:,} files")
    try:
        with zipfile.ZipFile(archive) as zipped:
            yield zipped
    # RuntimeError is zipfile's word for a password, and for a feature that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{archive}: it cannot be read as a zip archive ({str(error)[:200]})") from None


def _extract(
    zipped: zipfile.ZipFile, archive: Path, members: dict[str, zipfile.ZipInfo], folder: Path, room_bytes: int
) -> int:
    """Write the members as plain files, so that none is a link."""
    size = sum(member.file_size for member in members.values())  # zipfile reads no more than this
    if size > room_bytes:
        raise InputError(f"{archive}: it unpacks to {size:,} bytes, and only {room_bytes:,} are allowed")
    folder.mkdir()
    for name, member in reported(members.items(), "Unpacking", len(members)):
        # The other methods are unpacked without a bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{archive}: {name} is compressed with another method than deflate")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with zipped.open(member) as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)
    return size


def _images(zipped: zipfile.ZipFile, archive: Path) -> dict[str, zipfile.ZipInfo]:
    members: dict[str, zipfile.ZipInfo] = {}
    for member in zipped.infolist():
        *folders, name = re.split(r"[/\\]", member.filename)
        if name.startswith(".") or not (name.lower().endswith((*SUFFIXES, _ARRAY)) or name in _TEXTS):
            continue
        if not _PLAIN_NAME.fullmatch(name) or len(name.encode()) > _MAX_NAME_BYTES:
            raise InputError(f"{archive}: {name[:200]!r} is not a plain file name")
        if folders[-1:] == [CONFIDENCE_FOLDER]:
            name = f"{CONFIDENCE_FOLDER}/{name}"
        if name in members:
            raise InputError(f"{archive}: {name} appears twice. Pack one folder alone.")
        members[name] = member
    return members


def _check_picture(path: Path) -> None:
    try:
        if path.suffix.lower() == _ARRAY:
            np.lib.format.open_memmap(path, "r")
        else:
            with opened_image(path):
                pass
    except (OSError, ValueError):
        raise InputError(f"{path}: it cannot be read as a picture") from None
