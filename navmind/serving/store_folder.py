"""The folder of ``--store``. Each place is a folder in it, which appears and disappears whole."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastapi import HTTPException

from navmind.api.planner import restore
from navmind.core.errors import InputError
from navmind.core.files import lack_of_room, read_json, write_bytes
from navmind.core.records import Pose, Record
from navmind.planners.base import MappedTour, TourPlanner
from navmind.planners.memory import read_memory
from navmind.serving.preview import Preview

_DRAFTS = ".navmind-drafts"
_ABOUT, _MEMORY, _VIDEO = "place.json", "memory.json", "preview.mp4"


class _About(Record):
    name: str
    created: float
    """In seconds since 1970."""
    video_poses: list[Pose] | None
    """``None`` if there is no video."""


@contextmanager
def disk_space() -> Iterator[None]:
    """Tell the client of a full disk, which it can mend by deleting a place."""
    try:
        yield
    except OSError as error:
        if not lack_of_room(error):
            raise
        raise HTTPException(507, "the server's disk is full") from None


class StoreFolder:
    """Reads and writes the places of a store, which the caller has locked."""

    def __init__(self, root: Path) -> None:
        self._root, self.drafts = root, root / _DRAFTS
        shutil.rmtree(self.drafts, ignore_errors=True)  # the uploads of a server that was killed
        self.drafts.mkdir(parents=True, exist_ok=True)

    def ids(self) -> list[str]:
        """The folders that hold any file of a place, oldest first."""

        def created(id: str) -> float:
            with suppress(InputError):
                return self._about(id).created
            return 0

        files = (file for name in (_ABOUT, _MEMORY, _VIDEO) for file in self._root.glob(f"[!.]*/{name}"))
        return sorted(sorted({file.parent.name for file in files}), key=created)

    def read(self, id: str, planner: TourPlanner) -> tuple[str, MappedTour, Preview | None]:
        """A place's name, tour and preview."""
        about, memory, preview = self._about(id), self._root / id / _MEMORY, None
        if about.video_poses is not None:
            try:
                preview = Preview((self._root / id / _VIDEO).read_bytes(), about.video_poses, [])
            except OSError as error:
                raise InputError(f"{error.filename}: {error.strerror}") from None
        return about.name, restore(planner, read_memory(memory), memory), preview

    @contextmanager
    def drafted(self, id: str, name: str, tour: MappedTour, preview: Preview | None) -> Iterator[None]:
        """Write a place aside. Unless `commit` is called meanwhile, it is thrown away."""
        about = _About(name=name, created=time.time(), video_poses=preview.poses if preview else None)
        files = {_MEMORY: tour.saved(), _ABOUT: about.model_dump_json().encode()}
        try:
            for file, data in (files | ({_VIDEO: preview.mp4} if preview else {})).items():
                write_bytes(self.drafts / id / file, data, fsync=True)
            _sync(self.drafts / id)
            yield
        finally:
            shutil.rmtree(self.drafts / id, ignore_errors=True)

    def commit(self, id: str) -> None:
        (self.drafts / id).rename(self._root / id)
        _sync(self._root)

    def rename(self, id: str, name: str) -> None:
        about = self._about(id).model_copy(update={"name": name})
        with disk_space():
            write_bytes(self._root / id / _ABOUT, about.model_dump_json().encode(), fsync=True)

    def delete(self, id: str) -> None:
        with suppress(FileNotFoundError):
            (self._root / id).rename(self.drafts / id)
        shutil.rmtree(self.drafts / id, ignore_errors=True)

    def _about(self, id: str) -> _About:
        return read_json(self._root / id / _ABOUT, _About)


def _sync(folder: Path) -> None:
    """Make a folder's entries outlast a power cut, where the system allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
