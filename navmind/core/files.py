"""Records on disk. Reads name the file, the line and the cause of a fault; writes land whole."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from navmind.core.errors import InputError, explain

R = TypeVar("R", bound=BaseModel)


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _decode(data: bytes, path: Path) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8. Save the file as UTF-8.") from None


def read_text(path: Path) -> str:
    return _decode(_read_bytes(path), path)


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _validate(record: type[R], source: str | dict[str, str], place: str) -> R:
    try:
        return (
            record.model_validate_json(source) if isinstance(source, str) else record.model_validate(source)
        )
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from None


def read_json(path: Path, record: type[R]) -> R:
    return _validate(record, read_text(path), str(path))


def write_json(path: Path, record: BaseModel) -> None:
    write_text(path, record.model_dump_json(indent=1) + "\n")


def read_jsonl(path: Path, record: type[R]) -> list[R]:
    return parse_jsonl(_read_bytes(path), record, path)


def parse_jsonl(data: bytes, record: type[R], path: Path) -> list[R]:
    lines = enumerate(io.StringIO(_decode(data, path), newline=None), start=1)
    return [_validate(record, line, f"{path}, line {number}") for number, line in lines if line.strip()]


def write_jsonl(path: Path, records: Iterable[BaseModel]) -> None:
    write_text(path, "".join(record.model_dump_json() + "\n" for record in records))


def read_csv(path: Path, record: type[R]) -> list[R]:
    rows = csv.DictReader(io.StringIO(read_text(path), newline=""))
    return [
        _validate(record, {name: cell for name, cell in row.items() if cell}, f"{path}, line {rows.line_num}")
        for row in rows
    ]


def write_csv(path: Path, records: Iterable[BaseModel], columns: Sequence[str]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([getattr(record, column) for column in columns] for record in records)
    write_text(path, text.getvalue())
