"""Records on disk. Reads name the file, the line and the cause of a fault; writes land whole."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from navmind.core.errors import InputError, explain

R = TypeVar("R", bound=BaseModel)

MAX_BYTES = 4_000_000_000
# An escaped backslash, a surrogate pair, or (group 1) half of one.
_SURROGATES = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)
_NO_ROOM = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk is full, by your quota",
    errno.EFBIG: "a file is larger than the system allows",
}
_SHORT_WRITE = re.compile("PytorchStreamWriter failed writing|inline_container.* unexpected pos")


class _Versioned(BaseModel):
    format_version: int = 1


def check_version(version: int, newest: int) -> int:
    if version > newest:
        raise ValueError(
            f"format version {version} is newer than this NavMind reads ({newest}). Upgrade NavMind."
        )
    return version


@contextmanager
def _opened(path: Path, max_bytes: int) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes:,} bytes")
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise InputError(f"{path}: the text {near!r} is not UTF-8. Save the file as UTF-8.") from None


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    with _opened(path, max_bytes) as file:
        return file.read()


@dataclass(frozen=True)
class Lines:
    """A text file's lines, with their ends. Each loop reads them afresh, so that few are ever in memory."""

    path: Path
    max_bytes: int

    def __iter__(self) -> Iterator[str]:
        with _opened(self.path, self.max_bytes) as file:
            yield from file

    def digest(self) -> bytes:
        found = hashlib.sha256()
        with _opened(self.path, self.max_bytes) as file:
            while block := file.buffer.read(1 << 20):
                found.update(block)
        return found.digest()


def write_bytes(path: Path, data: bytes, fsync: bool = False) -> None:
    """Write a file atomically. ``fsync`` is for the only copy of something costly."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if fsync:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def written_together(main: Path, *outdated: str) -> Iterator[Path]:
    """Give a folder in which to write ``main`` and the files that go with it, and then move all into place.

    However the process ends, old files never lie beside new ones. ``outdated`` are patterns for the files of
    an earlier set, which go even if this one has none of that name.
    """
    folder, drafts = main.parent, main.with_name(f".{main.name}.drafts")
    shutil.rmtree(drafts, ignore_errors=True)  # a killed run's
    drafts.mkdir(parents=True)
    try:
        yield drafts
        names = sorted((path.name for path in drafts.iterdir()), key=lambda name: name != main.name)
        earlier = [folder / name for name in names if (folder / name).exists()]
        for path in earlier:
            shutil.copymode(path, drafts / path.name)
        for path in {*earlier, *(path for pattern in outdated for path in folder.glob(pattern))} - {main}:
            path.unlink()
        for name in names:
            (drafts / name).replace(folder / name)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def lack_of_room(error: BaseException | None) -> str | None:
    """Why there was no room to write, if that caused the error.

    safetensors and tokenizers tell it only in a message, and torch says only that a write fell short.
    """
    cause = None
    while error:
        named = re.search(r"\(os error (\d+)\)", str(error))
        code = int(named[1]) if named else getattr(error, "errno", None)
        if code in _NO_ROOM:
            return _NO_ROOM[code]
        if isinstance(error, RuntimeError) and _SHORT_WRITE.search(str(error)):
            cause = "a write fell short, so the disk is probably full"
        error = error.__cause__ or error.__context__
    return cause


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def validated(record: type[R], source: str | bytes | dict[str, str], place: str) -> R:
    try:
        return (
            record.model_validate(source) if isinstance(source, dict) else record.model_validate_json(source)
        )
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from None


def read_json(path: Path, record: type[R], max_bytes: int = MAX_BYTES) -> R:
    return validated(record, read_text(path, max_bytes), str(path))


def read_versioned(path: Path, record: type[R], newest: int) -> R:
    """The version is read first, since a newer file need not fit ``record`` at all."""
    try:
        check_version(read_json(path, _Versioned).format_version, newest)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return read_json(path, record)


def write_json(path: Path, record: BaseModel) -> None:
    write_text(path, record.model_dump_json(indent=1) + "\n")


def read_jsonl(path: Path, record: type[R]) -> list[R]:
    """Read JSON Lines one by one, so that a large file takes little more memory than its records."""
    with _opened(path, MAX_BYTES) as file:
        lines = enumerate(map(str.strip, file), start=1)
        return [_line_record(record, line, f"{path}, line {number}") for number, line in lines if line]


def _line_record(record: type[R], line: str, place: str) -> R:
    if line.startswith("[") or line == "{":
        raise InputError(f"{place}: expected one whole JSON object on each line, with no list around them")
    return validated(record, whole_characters(line), place)


def whole_characters(line: str) -> str:
    """A model may stop in the middle of an emoji. JSON can spell that half, but pydantic refuses it."""
    return _SURROGATES.sub(lambda escape: "\ufffd" if escape[1] else escape[0], line)


def write_jsonl(path: Path, records: Iterable[BaseModel]) -> None:
    write_text(path, "".join(record.model_dump_json() + "\n" for record in records))
