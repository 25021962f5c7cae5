"""A JSON Lines file of results that survives being killed, and that several processes can append to."""

from __future__ import annotations

import codecs
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from navmind.core.errors import InputError, explain
from navmind.core.files import write_bytes
from navmind.runtime.locks import lock_file
from navmind.runtime.shards import Shard

R = TypeVar("R", bound=BaseModel)


class ResultLog(Generic[R]):
    """One record for each value of the field ``key``.

    A record whose ``error`` is set stays until a later one replaces it, so that a retry which is killed loses
    nothing. ``check`` sees every record that is read, and raises if it is not this run's. Nothing is written
    to the file, or cut from it, until all of it has passed.
    """

    def __init__(self, path: Path, record: type[R], key: str, check: Callable[[R], None]) -> None:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file")
        self.path = path
        self._file = path.resolve()  # so that every name of the file has the same locks
        self._record, self._key, self._check = record, key, check
        self._threads = threading.Lock()
        self._forget()
        self._catch_up()

    def is_done(self, key: str) -> bool:
        return is_answer(self.records.get(key))

    @property
    def has_answers(self) -> bool:
        return any(map(is_answer, self.records.values()))

    def get(self, keys: Iterable[str]) -> list[R]:
        """The records that there are for these keys, also while other threads append."""
        with self._threads:
            return [self.records[key] for key in keys if key in self.records]

    @contextmanager
    def claim(self, shard: Shard | None = None) -> Iterator[None]:
        """Keep a second run from paying for the same answers. Other shards of as many may share the file."""
        with lock_file(self.path, shard):
            self._catch_up()
            yield

    def append(self, record: R) -> None:
        """Add the record, unless another process has answered it in the meantime."""
        with self._threads, self._turn():
            self._catch_up()
            if self.is_done(getattr(record, self._key)):
                return
            with self._file.open("ab") as file:
                file.truncate(self._offset)
                file.write(
                    (b"\n" if self._offset and not self._last.endswith(b"\n") else b"") + _line(record)
                )
            self._catch_up()

    def tidy(self, order: Iterable[str]) -> None:
        """Leave one line for each key, in ``order``: the same file however the work was split or stopped."""
        place = {key: index for index, key in enumerate(dict.fromkeys([*order, *self.records]))}
        if self._is_tidy(place):  # before any lock, so that a finished file may be read-only
            return
        with self._threads, self._turn():
            self._catch_up()
            keys = sorted(self._lines, key=lambda key: place.get(key, len(place)))
            write_bytes(self._file, b"".join(self._lines[key] + b"\n" for key in keys), fsync=True)
            write_bytes(self._beside("edition"), uuid.uuid4().hex.encode())

    def _is_tidy(self, place: dict[str, int]) -> bool:
        whole = not self._torn and (self._last.endswith(b"\n") or not self._offset)
        in_order = list(self._lines) == sorted(self._lines, key=place.__getitem__)
        return whole and in_order and self._line_count == len(self._lines)

    def _turn(self) -> FileLock:
        """The shards that share the file wait for each other, for as long as one write takes.

        Unlike `lock_file`, this must hold on a file system with no locks too, or shards would cut each
        other's lines. There, filelock falls back on a file whose presence is the lock.
        """
        self._file.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(self._beside("lock"))

    def _beside(self, suffix: str) -> Path:
        return self._file.with_name(f".{self._file.name}.{suffix}")

    def _forget(self) -> None:
        self.records: dict[str, R] = {}
        self._lines: dict[str, bytes] = {}
        self._identity, self._offset, self._line_count, self._last, self._torn = (0, b""), 0, 0, b"", False

    def _catch_up(self) -> None:
        """Read what the file has gained, or all of it if another process has tidied it."""
        if not self._file.exists():
            self._forget()
            return
        # The inode alone would not do, since a file that is tidied twice can get its old one back.
        edition = self._beside("edition").read_bytes() if self._beside("edition").exists() else b""
        with self._file.open("rb") as file:
            identity = os.fstat(file.fileno()).st_ino, edition
            file.seek(self._offset - len(self._last))
            if identity != self._identity or file.read(len(self._last)) != self._last:
                self._forget()
                self._identity = identity
                file.seek(0)
            self._torn = False
            for line in file:
                if not self._take(line):
                    self._torn = True
                    return
                self._offset, self._last = self._offset + len(line), line

    def _take(self, line: bytes) -> bool:
        """False for a last line that a killed run left unfinished."""
        text, place = line.removeprefix(codecs.BOM_UTF8).strip(), f"{self.path}, line {self._line_count + 1}"
        if text:
            try:
                record = self._record.model_validate_json(text)
            except ValidationError as error:
                if error.errors()[0]["type"] == "json_invalid" and self._is_unfinished(line):
                    return False
                raise InputError(f"{place}: {explain(error)}") from None
            self._check(record)
            key = getattr(record, self._key)
            if replaces(record, self.records.get(key), f"{place}: {key!r} is answered twice"):
                self.records[key], self._lines[key] = record, text
        # A bare line break may be the late end of a line that is already counted.
        self._line_count += self._last.endswith(b"\n") or not self._offset
        return True

    def _is_unfinished(self, line: bytes) -> bool:
        starts = (f'{{"{field}":'.encode() for field in self._record.model_fields)
        written = line.rstrip(b"\0")  # after a power cut, a file can end in zeros
        return not line.endswith(b"\n") and any(start.startswith(written[: len(start)]) for start in starts)


def check_same_run(path: Path, who: str, theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> None:
    """Refuse a line from another run, naming the first setting that differs."""
    for name in {**theirs, **ours}:
        if theirs.get(name) != ours.get(name):
            raise InputError(
                f"{path} was not written by this {who} in this setting: its {name} is "
                f"{theirs.get(name)!r}, not {ours.get(name)!r}. Choose another --out."
            )


def _line(record: BaseModel) -> bytes:
    fields = type(record).model_fields
    absent = {name for name, value in record if value is None and not fields[name].is_required()}
    return record.model_dump_json(exclude=absent).encode() + b"\n"


def is_answer(line: BaseModel | None) -> bool:
    """A line with an ``error`` is none: a run that was killed while retrying leaves it beside the answer."""
    return line is not None and getattr(line, "error", None) is None


def replaces(line: BaseModel, earlier: BaseModel | None, if_twice: str) -> bool:
    """Whether ``line`` counts in place of ``earlier``. Two answers are refused, with ``if_twice``."""
    if is_answer(earlier) and is_answer(line):
        raise InputError(if_twice)
    return not is_answer(earlier)
