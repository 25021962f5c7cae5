"""Text files of poses: our CSV, a TUM trajectory, and the rows of numbers that other formats use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from navmind.core.csv_files import MAX_BYTES, numbered_records
from navmind.core.errors import InputError
from navmind.core.files import read_text
from navmind.core.records import MAX_COORDINATE_M, Pose
from navmind.recordings.limits import MAX_LINE_CHARS, MAX_POSE_LINES
from navmind.recordings.trajectory import StoredPoses

_TUM_COLUMNS = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")
_HEAD_LINES = 20
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
_WRAPPING = '[]"'  # as a spreadsheet saves a cell, or as numpy and MATLAB print a matrix


class _Row(Pose):
    time: float | None = None
    frame: NonNegativeInt | None = None


def read_poses(path: Path) -> StoredPoses:
    """Read the usable poses of a CSV or a TUM trajectory. The content says which it is."""
    return _parse(path, read_bounded(path))


def read_bounded(path: Path) -> str:
    """Read a text and check its size, before any row is parsed, which takes many times its bytes."""
    text = read_text(path, MAX_BYTES)
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_POSE_LINES:
        raise InputError(f"{path}: more than the limit of {MAX_POSE_LINES:,} lines")
    for number, line in enumerate(_lines(text), start=1):
        if len(line) > MAX_LINE_CHARS:
            raise InputError(f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARS:,} characters")
    return text


def numbered_cells(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and its cells, which spaces, commas or semicolons part. ``#`` starts a comment."""
    for number, line in enumerate(_lines(text), start=1):
        if cells := _cells(line.partition("#")[0].replace(";", " ")):
            yield number, cells


def _cells(line: str) -> list[str]:
    parts = line.split()
    if "." not in line and len(parts) > 1 and all(part.count(",") <= 1 for part in parts):
        line = _COMMA_IN_NUMBER.sub(".", line)  # something else parts the cells, so these are decimal commas
    return [cell for part in line.replace(",", " ").split() if (cell := part.strip(_WRAPPING))]


def to_numbers(cells: Sequence[str], path: Path, line: int) -> list[float]:
    """Parse a line's cells. NaN and infinity pass, since they are how a tracker says that it was lost."""
    try:
        return [float(cell) for cell in cells]
    except ValueError:
        word = next(cell for cell in cells if not _is_number(cell))
        raise InputError(f"{path}, line {line}: expected a number, not {word[:40]!r}") from None


@lru_cache(maxsize=1)  # a recording's poses are asked for many times, and should warn once
def _parse(path: Path, text: str) -> StoredPoses:
    lines, poses = _read_tum(path, text) if _is_tum(text) else _read_table(path, text)
    rows = poses.usable_rows()
    lines, poses = lines[rows], poses.select(rows)
    _check_order(path, lines, "time", poses.times)
    _check_order(path, lines, "frame", poses.frames)
    for row in np.flatnonzero(abs(poses.positions).max(axis=1) > MAX_COORDINATE_M)[:1]:
        raise InputError(
            f"{path}, line {lines[row]}: the pose is over {MAX_COORDINATE_M} m from the origin. "
            "Give metres, from an origin nearby."
        )
    return poses


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _is_tum(text: str) -> bool:
    head = [cells for _, cells in islice(numbered_cells(text), _HEAD_LINES)]
    if not head or _is_tum_header(head[0]) or (len(head[0]) > 1 and all(map(_is_number, head[0]))):
        return True
    # A trajectory under a stray line is refused as one, and not for lacking our CSV's header.
    has_yaw = any("yaw" in cell.lower() for cells in head for cell in cells)
    return not has_yaw and sum(map(_is_number, head[-1])) >= len(_TUM_COLUMNS)


def _is_tum_header(cells: list[str]) -> bool:
    return tuple(cell.lower() for cell in cells[4:]) == _TUM_COLUMNS[4:]


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def read_columns(
    path: Path, text: str, record: type[BaseModel], max_rows: int | None = None
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each pose's line in a CSV, and its columns by name. An optional one is in every row, or in none."""
    numbered = list(numbered_records(text, record, path, max_rows))
    if not numbered:
        raise InputError(f"{path}: there are no poses in it")
    lines, rows = zip(*numbered)
    columns = {}
    for name in record.model_fields:
        values = [getattr(row, name) for row in rows]
        if None not in values:
            columns[name] = np.array(values, float)
        elif any(value is not None for value in values):
            raise InputError(f"{path}, line {lines[values.index(None)]}: the {name} is missing")
    return np.array(lines), columns


def _read_table(path: Path, text: str) -> tuple[np.ndarray, StoredPoses]:
    lines, columns = read_columns(path, text, _Row)
    if "time" not in columns and "frame" not in columns:
        raise InputError(f"{path}: it needs a column 'time' or 'frame'")
    positions = np.column_stack([columns[axis] for axis in "xyz"])
    return lines, StoredPoses(path, positions, columns["yaw"], columns.get("time"), columns.get("frame"))


def _read_tum(path: Path, text: str) -> tuple[np.ndarray, StoredPoses]:
    lines: list[int] = []
    rows: list[list[float]] = []
    for number, cells in numbered_cells(text):
        if not rows and _is_tum_header(cells):
            continue
        if len(cells) != len(_TUM_COLUMNS):
            raise InputError(
                f"{path}, line {number}: {len(cells)} values, where a TUM trajectory has 8 "
                f"({' '.join(_TUM_COLUMNS)}). A CSV needs its header: time,x,y,z,yaw."
            )
        rows.append(to_numbers(cells, path, number))
        lines.append(number)
    if not rows:
        raise InputError(f"{path}: there are no poses in it")
    table = np.array(rows)
    return np.array(lines), StoredPoses(path, table[:, 1:4], table[:, 4:], table[:, 0])


def _check_order(path: Path, lines: np.ndarray, name: str, column: np.ndarray | None) -> None:
    if column is None:
        return
    for row in np.flatnonzero(np.diff(column) <= 0)[:1]:
        before, after = column[row : row + 2]
        cause = "repeats that" if before == after else f"comes before the {before:.16g}"
        raise InputError(
            f"{path}, line {lines[row + 1]}: the {name} {after:.16g} {cause} of line {lines[row]}. "
            "Poses must be in order, each once."
        )
