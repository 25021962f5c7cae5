"""A long CSV of poses as arrays, checked as its records would be."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from navmind.core.csv_files import Row, Table
from navmind.core.errors import InputError

_BLOCK_ROWS = 500


def read_columns(
    table: Table[Any], max_rows: int | None = None, one_of: Sequence[str] = ()
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each pose's line in a CSV, and its columns by name. An optional one is in every row, or in none."""
    columns, rows = table.columns(*one_of), table.rows(max_rows)
    lines, values = array("q"), {name: array("d") for name in columns}
    first_gaps: dict[str, int] = {}
    while block := list(islice(rows, _BLOCK_ROWS)):
        lines.extend(line for line, _ in block)
        for name, part in _block_columns(table, block, columns).items():
            if None in part:
                first_gaps.setdefault(name, block[part.index(None)][0])
                part = [value for value in part if value is not None]
            values[name].fromlist(part)
    if not lines:
        raise InputError(f"{table.path}: there are no poses in it")
    for name, line in first_gaps.items():
        if values[name] or (name in one_of and not any(values.get(other) for other in one_of)):
            raise InputError(f"{table.path}, line {line}: the {name} is missing")
    return np.asarray(lines), {
        name: np.asarray(one) * columns[name][1] for name, one in values.items() if one
    }


def _block_columns(
    table: Table[Any], block: Sequence[Row], columns: dict[str, tuple[int, float]]
) -> dict[str, list[Any]]:
    """Some rows' values in the file's own units. A column at a time is far quicker than a record a row."""
    record: type = table.record
    cells, found = list(zip_longest(*(row for _, row in block), fillvalue="")), {}
    if len(cells) >= len(table.named) and not "".join(map("".join, cells[len(table.named) :])):
        for name, (index, _) in columns.items():
            texts: Iterable[str] = cells[index]
            if table.has_decimal_commas(name):
                texts = (text.replace(",", ".") for text in texts)
            try:
                found[name] = _validator(record, name).validate_python([one or None for one in texts])
            except ValidationError:
                break
        else:
            return found
    records = [table.read(row, {name: (index, 1) for name, (index, _) in columns.items()}) for row in block]
    return {name: [getattr(one, name) for one in records] for name in columns}


@cache
def _validator(record: type[BaseModel], name: str) -> TypeAdapter[list[Any]]:
    kind = record.model_fields[name].rebuild_annotation()
    return TypeAdapter(list[kind], config=record.model_config)  # type: ignore[valid-type]
