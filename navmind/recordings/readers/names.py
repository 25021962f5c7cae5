"""Finding a format's files by their names."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from navmind.core.errors import InputError
from navmind.recordings.images import name_number, stamp


def first_of(folder: Path, names: Iterable[str]) -> Path | None:
    """The first of these that is in the folder, in any case of letters."""
    present = {path.name.lower(): path for path in folder.iterdir()} if folder.is_dir() else {}
    return next((present[name.lower()] for name in names if name.lower() in present), None)


def by_number(files: Iterable[Path]) -> dict[float, Path]:
    """The files by the time stamp or else the last number in their names, in order."""
    numbered: dict[float, Path] = {}
    for file in files:
        time = stamp(file)
        number = name_number(file) if time is None else time
        if number is not None and numbered.setdefault(number, file) != file:
            raise InputError(f"{file}: {numbered[number].name} is for the same frame")
    return dict(sorted(numbered.items()))
