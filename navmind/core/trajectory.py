"""A camera's path, read from our poses CSV or from a TUM trajectory, in NavMind's world frame."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import NonNegativeInt
from scipy.spatial.transform import Rotation

from navmind.core.axes import PoseOf, Up, heading_from, point_from
from navmind.core.errors import InputError
from navmind.core.files import read_text
from navmind.core.limits import MAX_LINE_CHARS, MAX_POSE_LINES
from navmind.core.pose_checks import check_degrees, check_vertical
from navmind.core.records import MAX_COORDINATE_M, Pose
from navmind.core.tables import MAX_BYTES, numbered_records

_TUM_COLUMNS = ("timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw")
_SEPARATOR = re.compile(r"[\s,]+")
# Columns: the optical axes (right, down, forward) in each convention's own.
_BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_OPTICAL_AXES = {"optical": np.eye(3), "opengl": np.diag([1, -1, -1]), "body": _BODY, "base": _BODY}
_UPRIGHT = 0.3  # the least mean cosine between the picture's up and the world's
_UPRIGHT_MARGIN = 0.2  # by how much other axes may do better


class _Row(Pose):
    frame: NonNegativeInt | None = None
    time: float | None = None


@dataclass(frozen=True)
class Trajectory:
    """Each array has a row for each pose. ``times`` or ``frames`` is given, and rises."""

    path: Path
    times: np.ndarray | None
    frames: np.ndarray | None
    positions: np.ndarray
    """The camera's."""
    rotations: Rotation
    """From the optical axes to the world's."""
    floors: np.ndarray


def read_trajectory(path: Path, up: Up, pose_of: PoseOf, camera_height_m: float) -> Trajectory:
    text = read_text(path, MAX_BYTES)
    _check_size(path, text)
    first = next((cells for cells in map(_cells, _lines(text)) if any(cells)), None)
    if first is None:
        raise InputError(f"{path}: there are no poses in it")
    if _is_tum_header(first) or (len(first) > 1 and all(map(_is_number, first))):
        return _read_tum(path, text, up, pose_of, camera_height_m)
    return _read_table(path, text, up, camera_height_m)


def _check_size(path: Path, text: str) -> None:
    """Before any row is parsed, which takes many times its bytes."""
    if text.count("\n") + text.count("\r") - text.count("\r\n") > MAX_POSE_LINES:
        raise InputError(f"{path}: more than the limit of {MAX_POSE_LINES:,} lines")
    for number, line in enumerate(_lines(text), start=1):
        if len(line) > MAX_LINE_CHARS:
            raise InputError(f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARS:,} characters")


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _cells(line: str) -> list[str]:
    return _SEPARATOR.split(line.partition("#")[0].strip())


def _is_tum_header(cells: list[str]) -> bool:
    return tuple(cell.lower() for cell in cells[4:]) == _TUM_COLUMNS[4:]


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _read_table(path: Path, text: str, up: Up, camera_height_m: float) -> Trajectory:
    numbered = list(numbered_records(text, _Row, path, None))
    if not numbered:
        raise InputError(f"{path}: there are no poses in it")
    lines, rows = zip(*numbered)
    times = _column(path, lines, "time", [row.time for row in rows])
    frames = _column(path, lines, "frame", [row.frame for row in rows])
    if times is None and frames is None:
        raise InputError(f"{path}: it needs a column 'time' or 'frame'")
    feet = _positions(path, lines, np.array([(row.x, row.y, row.z) for row in rows]), up)
    check_vertical(path, feet, up)
    check_degrees(path, feet, [row.yaw for row in rows], up)
    yaws = [[heading_from(up, row.yaw)] for row in rows]
    level = Rotation.from_euler("y", yaws, degrees=True) * Rotation.from_euler("z", math.pi)
    return Trajectory(path, times, frames, feet + np.array([0, camera_height_m, 0]), level, feet[:, 1])


def _read_tum(path: Path, text: str, up: Up, pose_of: PoseOf, camera_height_m: float) -> Trajectory:
    lines: list[int] = []
    rows: list[list[float]] = []
    for number, line in enumerate(_lines(text), start=1):
        cells = _cells(line)
        if not any(cells) or (not rows and _is_tum_header(cells)):
            continue
        rows.append(_tum_row(cells, f"{path}, line {number}"))
        lines.append(number)
    if not rows:
        raise InputError(f"{path}: there are no poses in it")
    table = np.array(rows)
    times = _column(path, lines, "time", list(table[:, 0]))
    positions, turns = _positions(path, lines, table[:, 1:4], up), Rotation.from_quat(table[:, 4:])
    _check_upright(path, turns, up, pose_of)
    rotations = _optical(turns, up, pose_of)
    if pose_of == "base":
        positions = positions - rotations.apply([0, camera_height_m, 0])
    # A hand that carries a camera bobs, and the floor does not.
    floors = np.full(len(rows), np.median(positions[:, 1]) - camera_height_m)
    return Trajectory(path, times, None, positions, rotations, floors)


def _tum_row(cells: list[str], place: str) -> list[float]:
    if len(cells) != len(_TUM_COLUMNS):
        raise InputError(
            f"{place}: {len(cells)} values, where a TUM trajectory has 8 ({' '.join(_TUM_COLUMNS)}). "
            "A CSV needs its header: time,x,y,z,yaw."
        )
    for name, cell in zip(_TUM_COLUMNS, cells):
        if not (_is_number(cell) and math.isfinite(float(cell))):
            raise InputError(f"{place}: {name} should be a finite number, not {cell[:40]!r}")
    row = [float(cell) for cell in cells]
    length = math.hypot(*row[4:])
    if abs(length - 1) > 0.1:
        raise InputError(f"{place}: the quaternion has length {length:.3g}, so it is not a rotation")
    return row


def _column(path: Path, lines: Sequence[int], name: str, values: list[float | None]) -> np.ndarray | None:
    if all(value is None for value in values):
        return None
    if None in values:
        raise InputError(f"{path}, line {lines[values.index(None)]}: the {name} is missing")
    column = np.array(values, float)
    for row in np.flatnonzero(np.diff(column) <= 0)[:1]:
        before, after = column[row : row + 2]
        cause = "repeats that" if before == after else f"comes before the {before:.16g}"
        raise InputError(
            f"{path}, line {lines[row + 1]}: the {name} {after:.16g} {cause} of line {lines[row]}. "
            "Poses must be in order, each once."
        )
    return column


def _positions(path: Path, lines: Sequence[int], points: np.ndarray, up: Up) -> np.ndarray:
    for row in np.flatnonzero(abs(points).max(axis=1) > MAX_COORDINATE_M)[:1]:
        raise InputError(
            f"{path}, line {lines[row]}: the pose is over {MAX_COORDINATE_M} m from the origin. "
            "Give metres, from an origin nearby."
        )
    return points @ _to_our_world(up).T


def _to_our_world(up: Up) -> np.ndarray:
    return np.array([point_from(up, axis) for axis in np.eye(3).tolist()]).T


def _optical(turns: Rotation, up: Up, pose_of: PoseOf) -> Rotation:
    return Rotation.from_matrix(_to_our_world(up)) * turns * Rotation.from_matrix(_OPTICAL_AXES[pose_of])


def _check_upright(path: Path, turns: Rotation, up: Up, pose_of: PoseOf) -> None:
    """The wrong axes would give a wrong map, and no other sign."""
    sample = turns[:: len(turns) // 1000 + 1]

    upright = {
        axes: _optical(sample, *axes).apply([0, -1, 0])[:, 1].mean()
        for axes in product(get_args(Up), get_args(PoseOf))
    }
    best = max(upright.values())
    if upright[up, pose_of] < max(_UPRIGHT, best - _UPRIGHT_MARGIN):
        fits = [
            "--up {} --pose-of {}".format(*axes)
            for axes in upright
            if upright[axes] > max(_UPRIGHT, best - 0.01)
        ]
        raise InputError(
            f"{path}: with --up {up} --pose-of {pose_of}, the camera is not upright. "
            + (f"It is with {', or '.join(fits)}. " if fits else "")
            + "The world's +Y or +Z must point up."
        )
