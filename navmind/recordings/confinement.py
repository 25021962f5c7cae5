"""Reading a recording that someone else sent, without reading any other file on this machine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from navmind.core.errors import InputError

_folder: ContextVar[Path | None] = ContextVar("confined_to", default=None)


@contextmanager
def confined(folder: Path) -> Iterator[None]:
    """In this thread, a recording may name only files in the folder, and videos must be plain containers."""
    before = _folder.set(folder.resolve())
    try:
        yield
    finally:
        _folder.reset(before)


def is_confined() -> bool:
    return _folder.get() is not None


def named_file(listing: Path, folder: Path, name: str) -> Path:
    """The file that ``listing`` names, relative to a folder. Windows writes backslashes."""
    path, limit = folder / name.replace("\\", "/"), _folder.get()
    if "\0" in name:
        raise InputError(f"{listing}: {name[:200]!r} is not a file's name")
    if limit and not path.resolve().is_relative_to(limit):
        raise InputError(f"{listing}: it names {name[:200]!r}, which is outside the upload")
    return path
