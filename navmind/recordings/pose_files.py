"""Text files of poses: our CSV, a TUM trajectory, and the rows of numbers that other formats use."""

from __future__ import annotations

import re
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt

from navmind.core.csv_files import MAX_BYTES, Row, Table, find_table
from navmind.core.csv_headers import Column, read_heading, spaced_headings, taken_as
from navmind.core.errors import InputError
from navmind.core.files import Lines
from navmind.core.records import MAX_COORDINATE_M, Pose
from navmind.recordings.limits import MAX_LINE_CHARS, MAX_POSE_LINES
from navmind.recordings.pose_columns import read_columns
from navmind.recordings.trajectory import StoredPoses

_TUM_FIELDS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")
_HEAD_LINES = 20
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|REF!|NUM!|VALUE!|NAME\?)")  # a bad first cell is no comment
_WRAPPING = '[]"'  # as a spreadsheet saves a cell, or as numpy and MATLAB print a matrix


class _Row(Pose):
    time: float | None = None
    frame: NonNegativeInt | None = None


def read_poses(path: Path) -> StoredPoses:
    """Read the usable poses of a CSV or a TUM trajectory. The content says which it is."""
    return _parse(path, Lines(path, MAX_BYTES).digest())


def read_bounded(path: Path) -> Lines:
    """A file's lines, whose number and length are checked before any is parsed."""
    lines = Lines(path, MAX_BYTES)
    for number, line in enumerate(lines, start=1):
        if number > MAX_POSE_LINES:
            raise InputError(f"{path}: more than the limit of {MAX_POSE_LINES:,} lines")
        if len(line) > MAX_LINE_CHARS and len(line.rstrip("\r\n")) > MAX_LINE_CHARS:
            raise InputError(f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARS:,} characters")
    return lines


def numbered_cells(lines: Iterable[str]) -> Iterator[Row]:
    """Each line's number and its cells, which spaces, commas or semicolons part. ``#`` starts a comment."""
    for number, line in enumerate(lines, start=1):
        if "#" in line and not _SPREADSHEET_ERROR.match(line):
            line = line.partition("#")[0]
        if cells := _cells(line.replace(";", " ")):
            yield number, cells


def _cells(line: str) -> list[str]:
    if "." not in line and len(parts := line.split()) > 1 and all(part.count(",") <= 1 for part in parts):
        line = _COMMA_IN_NUMBER.sub(".", line)  # something else parts the cells, so these are decimal commas
    parts = line.replace(",", " ").split()
    is_wrapped = "[" in line or "]" in line or '"' in line
    return [cell for part in parts if (cell := part.strip(_WRAPPING))] if is_wrapped else parts


def to_numbers(cells: Sequence[str], path: Path, line: int) -> list[float]:
    """Parse a line's cells. NaN and infinity pass, since they are how a tracker says that it was lost."""
    try:
        return list(map(float, cells))
    except ValueError:
        word = next(cell for cell in cells if not _is_number(cell))
        raise InputError(f"{path}, line {line}: expected a number, not {word[:40]!r}") from None


@lru_cache(maxsize=1)  # a recording's poses are asked for many times, and should warn once
def _parse(path: Path, digest: bytes) -> StoredPoses:
    text = read_bounded(path)
    header, table = _tum_header(text), find_table(path, text, _Row)
    lines, poses = _read_tum(text, header) if header or _is_tum(table) else _read_table(table)
    rows = poses.usable_rows()
    if len(rows) < len(poses):
        lines, poses = lines[rows], poses.select(rows)
    _check_order(path, lines, "time", poses.times)
    _check_order(path, lines, "frame", poses.frames)
    for row in np.flatnonzero(abs(poses.positions).max(axis=1) > MAX_COORDINATE_M)[:1]:
        raise InputError(
            f"{path}, line {lines[row]}: the pose is over {MAX_COORDINATE_M} m from the origin. "
            "Give metres, from an origin nearby."
        )
    return poses


def _is_tum(table: Table[_Row]) -> bool:
    """Whether a file with no trajectory's header is one all the same."""
    head = [cells for _, cells in islice(numbered_cells(table.lines), _HEAD_LINES)]
    fields = {column.field for column in table.named if column}
    if not head:
        return True
    if len(head[0]) > 1 and all(map(_is_number, head[0])):  # any header is a comment, and may be mere words
        fits = len(head[0]) != len(_TUM_FIELDS) or len(table.named) == len(head[0])
        return not (fits and {"x", "yaw"} <= fields)
    # A trajectory under a stray line is refused as one, and not for lacking our CSV's header.
    has_yaw = any("yaw" in cell.lower() for cells in head for cell in cells)
    return not has_yaw and sum(map(_is_number, head[-1])) >= len(_TUM_FIELDS)


def _tum_header(text: Lines) -> tuple[int, list[Column]] | None:
    """The last line above the poses that heads a trajectory, and its columns."""
    head = islice(numbered_cells(text), _HEAD_LINES)
    first_pose = next((number for number, cells in head if _is_number(cells[0])), _HEAD_LINES)
    above = deque(islice(enumerate(text, start=1), first_pose - 1), _HEAD_LINES)
    headers = ((number, columns) for number, line in reversed(above) if (columns := _tum_columns(line)))
    return next(headers, None)


def _tum_columns(line: str) -> list[Column] | None:
    """The columns, if the line is a trajectory's header. Names that give no order leave the usual one."""
    words = line.rpartition(":")[2].replace('"', "").strip("#%,; \t\r\n")
    cells = [cell.strip() for cell in re.split("[,;\t]", words)]
    if len(cells) != len(_TUM_FIELDS) and len(cells := spaced_headings(cells)) != len(_TUM_FIELDS):
        return None
    named = [read_heading(cell, (*_TUM_FIELDS, "yaw")) for cell in cells]
    placed, fields = list(map(taken_as, cells, _TUM_FIELDS)), {column.field for column in named if column}
    understood = sum(bool(name or place.has_unit) for name, place in zip(named, placed))
    is_comment = line.lstrip().startswith("#") and "yaw" not in fields and 2 * understood >= len(cells)
    if not (is_comment or fields >= set(_TUM_FIELDS[4:])):
        return None
    columns = [name or place for name, place in zip(named, placed)]
    return columns if len({column.field for column in columns}) == len(cells) else placed


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _read_table(table: Table[_Row]) -> tuple[np.ndarray, StoredPoses]:
    lines, columns = read_columns(table, one_of=("time", "frame"))
    positions = np.column_stack([columns[axis] for axis in "xyz"])
    return lines, StoredPoses(
        table.path, positions, columns["yaw"], columns.get("time"), columns.get("frame")
    )


def _read_tum(text: Lines, header: tuple[int, list[Column]] | None) -> tuple[np.ndarray, StoredPoses]:
    path, lines, values = text.path, array("q"), array("d")
    header_line, columns = header or (0, list(map(taken_as, _TUM_FIELDS, _TUM_FIELDS)))
    for column in columns:
        if column.scale is None:
            raise InputError(f"{path}, line {header_line}: {column.fault}")
    for number, cells in numbered_cells(text):
        if number <= header_line:
            continue
        if len(cells) != len(columns):
            raise InputError(
                f"{path}, line {number}: {len(cells)} values, where a TUM trajectory has 8 "
                "(timestamp tx ty tz qx qy qz qw). A CSV needs its header: time,x,y,z,yaw."
            )
        values.fromlist(to_numbers(cells, path, number))
        lines.append(number)
    if not lines:
        raise InputError(f"{path}: there are no poses in it")
    table, fields = np.asarray(values).reshape(-1, len(columns)), [column.field for column in columns]
    table *= [column.scale for column in columns]
    qw_first = fields.index("qw") < fields.index("qx")
    times, positions, turns = (
        table[:, [fields.index(name) for name in names]]
        for names in (["time"], "xyz", ("qw", "qx", "qy", "qz") if qw_first else _TUM_FIELDS[4:])
    )
    return np.asarray(lines), StoredPoses(path, positions, turns, times[:, 0], qw_first=qw_first)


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
