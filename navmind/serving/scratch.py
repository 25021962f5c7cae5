"""The folder in which one upload is kept while it is mapped."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from navmind.core.errors import InputError
from navmind.recordings.confinement import confined
from navmind.serving.store_folder import disk_space

_CLASHES = (FileExistsError, IsADirectoryError, NotADirectoryError)


class Scratch:
    def __init__(self, parent: Path | None) -> None:
        self._root = Path(mkdtemp(prefix="navmind-upload-", dir=parent)).resolve()
        # Readers look for a dataset's images and intrinsics up to three folders above a recording.
        self.folder = self._root / "_" / "_" / "_"
        self.folder.mkdir(parents=True)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Keep readers inside the folder, and its path out of messages to the client."""
        try:
            with confined(self.folder), disk_space():
                yield
        except InputError as error:
            raise type(error)(self._told(str(error))) from None
        except _CLASHES as error:
            raise InputError(
                self._told(f"{error.filename}: a file and a folder have the same name")
            ) from None

    def remove(self) -> None:
        shutil.rmtree(self._root, ignore_errors=True)

    def _told(self, message: str) -> str:
        return message.replace(f"{self.folder}{os.sep}", "").replace(str(self.folder), "the upload")
