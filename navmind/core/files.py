"""Records on disk. Reads name the file, the line and the cause of a fault; writes land whole."""

from __future__ import annotations

import io
import os
import re
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from navmind.core.errors import InputError, explain

R = TypeVar("R", bound=BaseModel)

MAX_BYTES = 4_000_000_000
# An escaped backslash, a surrogate pair, or (group 1) half of one.
_SURROGATES = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)


class _Versioned(BaseModel):
    format_version: int = 1


def check_version(version: int, newest: int) -> int:
    if version > newest:
        raise ValueError(
            f"format version {version} is newer than this NavMind reads ({newest}). Upgrade NavMind."
        )
    return version


def _read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _decode(data: bytes, path: Path) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8. Save the file as UTF-8.") from None


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    return _decode(_read_bytes(path, max_bytes), path)


def write_bytes(path: Path, data: bytes, precious: bool = False) -> None:
    """``precious`` is for the only copy of something costly, which must outlast a power cut too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            if precious:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def validated(record: type[R], source: str | dict[str, str], place: str) -> R:
    try:
        return (
            record.model_validate_json(source) if isinstance(source, str) else record.model_validate(source)
        )
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from None


def read_json(path: Path, record: type[R]) -> R:
    return validated(record, read_text(path), str(path))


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
    return parse_jsonl(_read_bytes(path), record, path)


def parse_jsonl(data: bytes, record: type[R], path: Path) -> list[R]:
    lines = enumerate(io.StringIO(_decode(data, path), newline=None), start=1)
    return [
        validated(record, whole_characters(line), f"{path}, line {number}")
        for number, line in lines
        if line.strip()
    ]


def whole_characters(line: str) -> str:
    """A model may stop in the middle of an emoji. JSON can spell that half, but pydantic refuses it."""
    return _SURROGATES.sub(lambda escape: "\ufffd" if escape[1] else escape[0], line)


def write_jsonl(path: Path, records: Iterable[BaseModel]) -> None:
    write_text(path, "".join(record.model_dump_json() + "\n" for record in records))
