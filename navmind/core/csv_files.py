"""CSV files, as programs write them and as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Optional

from pydantic import BaseModel

from navmind.core.errors import InputError
from navmind.core.files import R, read_text, validated, write_text

MAX_BYTES = 200_000_000
_HEADER_SEARCH_ROWS = 20  # a title may stand above it
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_DECIMALS = (float, Optional[float])
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")


def _rows(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    lines = (line[0] for line in _LINE.finditer(text))  # a StringIO would take four bytes for each character
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


def _column(name: str, record: type[BaseModel]) -> str | None:
    """The field that a header cell names, whatever its case and spacing."""
    letters = re.sub(r"[\s_-]", "", name.lower())
    return next((field for field in record.model_fields if field.replace("_", "") == letters), None)


def _find_header(text: str, record: type[BaseModel], path: Path) -> tuple[str, int, list[str | None]]:
    """The delimiter, the header's line, and the field in each of its columns."""
    required = [name for name, field in record.model_fields.items() if field.is_required()]
    candidates = [
        (delimiter, line, [_column(cell, record) for cell in cells])
        for delimiter in ",;\t"
        for line, cells in islice(_rows(text, delimiter, path), _HEADER_SEARCH_ROWS)
    ]
    delimiter, line, columns = max(
        candidates, key=lambda one: len(set(one[2]) - {None}), default=(",", 1, [])
    )
    missing = [name for name in required if name not in columns]
    if missing:
        raise InputError(f"{path}, line {line}: the header lacks {', '.join(missing)}")
    repeated = [name for name in columns if name and columns.count(name) > 1]
    if repeated:
        raise InputError(f"{path}, line {line}: the column {repeated[0]} stands twice")
    return delimiter, line, columns


def read_csv(path: Path, record: type[R], max_rows: int | None = None) -> list[R]:
    """Read records, ignoring other columns. Semicolons and tabs may split them, and allow decimal commas."""
    return [one for _, one in numbered_records(read_text(path, MAX_BYTES), record, path, max_rows)]


def numbered_records(text: str, record: type[R], path: Path, max_rows: int | None) -> Iterator[tuple[int, R]]:
    """Each record of a CSV file's text, with its line."""
    delimiter, header_line, columns = _find_header(text, record, path)
    decimals = [name for name, field in record.model_fields.items() if field.annotation in _DECIMALS]

    def body() -> Iterator[tuple[int, list[str]]]:
        return (row for row in _rows(text, delimiter, path) if row[0] > header_line)

    # Counted first, which is far quicker than making the records.
    if max_rows is not None and any(islice(body(), max_rows, None)):
        raise InputError(f"{path}: more than {max_rows} rows")
    for line, cells in body():
        place = f"{path}, line {line}"
        if any(cells[len(columns) :]):
            raise InputError(
                f"{place}: more cells than the header has. Quote a cell that holds {delimiter!r}."
            )
        row = {name: cell for name, cell in zip(columns, cells) if name and cell}
        if delimiter != ",":
            row |= {
                name: row[name].replace(",", ".")
                for name in decimals
                if _DECIMAL_COMMA.fullmatch(row.get(name, ""))
            }
        yield line, validated(record, row, place)


def write_csv(path: Path, records: Iterable[BaseModel], columns: Sequence[str]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([getattr(record, column) for column in columns] for record in records)
    write_text(path, text.getvalue())
