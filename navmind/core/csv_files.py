"""CSV files, as programs write them and as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Generic, Optional

from pydantic import BaseModel

from navmind.core.csv_headers import Column, read_heading, spaced_headings
from navmind.core.errors import InputError
from navmind.core.files import Lines, R, validated, write_text

MAX_BYTES = 200_000_000
_HEADER_SEARCH_ROWS = 20  # a title may stand above it
_DECIMALS = (float, Optional[float])
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def _rows(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None


@dataclass(frozen=True)
class Table(Generic[R]):
    """A CSV file whose header has been found."""

    path: Path
    lines: Iterable[str]
    record: type[R]
    delimiter: str
    header_line: int
    named: Sequence[Column | None]
    """What each cell of the header names."""

    def columns(self, *one_of: str) -> dict[str, tuple[int, float]]:
        """Each field's place and scale. The header must have the required fields, and ``one_of`` these."""
        place = f"{self.path}, line {self.header_line}"
        named = {index: column for index, column in enumerate(self.named) if column}
        sure = {column.field for column in named.values() if column.scale and not column.is_renamed}
        found = {}
        for name, field in self.record.model_fields.items():
            is_needed = field.is_required() or (name in one_of and not sure & set(one_of))
            # A bare "timestamp" may be in any unit, so it is read only where nothing else will do.
            ranks = {
                index: (column.is_renamed, column.has_unit, column.scale != 1)
                for index, column in named.items()
                if column.field == name and column.scale
                if is_needed or column.has_unit or not column.is_renamed
            }
            best = [index for index, rank in ranks.items() if rank == min(ranks.values())]
            if len(best) > 1:
                raise InputError(f"{place}: the column {name} appears twice")
            if best:
                found[name] = best[0], named[best[0]].scale or 1
        missing = [name for name in _required(self.record) if name not in found]
        lacks_choice = one_of and not found.keys() & set(one_of)
        for column in named.values():
            if column.field in missing or (lacks_choice and column.field in one_of):
                raise InputError(f"{place}: {column.fault}")
        if missing:
            raise InputError(f"{place}: the header lacks {', '.join(missing)}")
        if lacks_choice:
            raise InputError(f"{self.path}: it needs a column {' or '.join(map(repr, one_of))}")
        return found

    def rows(self, max_rows: int | None = None) -> Iterator[Row]:
        """The rows below the header."""
        # Counted first, which is far quicker than reading the values.
        if max_rows is not None and any(islice(self.rows(), max_rows, None)):
            raise InputError(f"{self.path}: more than {max_rows} rows")
        for row in _rows(self.lines, self.delimiter, self.path):
            if row[0] > self.header_line:
                yield row

    def has_decimal_commas(self, name: str) -> bool:
        return self.delimiter != "," and self.record.model_fields[name].annotation in _DECIMALS

    def read(self, row: Row, columns: dict[str, tuple[int, float]]) -> R:
        """A row's record."""
        place, cells = f"{self.path}, line {row[0]}", row[1]
        if "".join(cells[len(self.named) :]).strip():
            raise InputError(
                f"{place}: more cells than the header has. Quote a cell that holds {self.delimiter!r}."
            )
        values = {}
        for name, (index, scale) in columns.items():
            if index < len(cells) and (cell := cells[index].strip()):
                if self.has_decimal_commas(name) and _DECIMAL_COMMA.fullmatch(cell):
                    cell = cell.replace(",", ".")
                if scale != 1:
                    with suppress(ValueError):  # which the record reports
                        cell = repr(float(cell) * scale)
                values[name] = cell
        return validated(self.record, values, place)


def _required(record: type[BaseModel]) -> list[str]:
    return [name for name, field in record.model_fields.items() if field.is_required()]


def _is_numeric(record: type[BaseModel]) -> bool:
    return all(field.annotation not in (str, Optional[str]) for field in record.model_fields.values())


def find_table(path: Path, lines: Iterable[str], record: type[R]) -> Table[R]:
    """Find the delimiter and the header, which may be a comment. ``lines`` are read more than once."""
    required, best, best_fit = set(_required(record)), Table(path, lines, record, ",", 1, []), (0, False, 0)
    for delimiter in ",;\t " if _is_numeric(record) else ",;\t":
        for line, cells in islice(_rows(lines, delimiter, path), _HEADER_SEARCH_ROWS):
            headings = spaced_headings(cells) if delimiter == " " else map(str.strip, cells)
            named = [read_heading(heading, record.model_fields) for heading in headings]
            fields = {column.field for column in named if column}
            fit = len(fields & required), bool(fields) and not cells[0].startswith("#"), len(fields)
            if fit > best_fit:
                best, best_fit = Table(path, lines, record, delimiter, line, named), fit
    return best


def read_csv(path: Path, record: type[R], max_rows: int | None = None) -> list[R]:
    """Read records, ignoring other columns. Semicolons and tabs may split them, and allow decimal commas."""
    table = find_table(path, Lines(path, MAX_BYTES), record)
    columns = table.columns()
    return [table.read(row, columns) for row in table.rows(max_rows)]


def write_csv(path: Path, records: Iterable[BaseModel], columns: Sequence[str]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([getattr(record, column) for column in columns] for record in records)
    write_text(path, text.getvalue())
