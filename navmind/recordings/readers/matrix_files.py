"""Text files of matrices: the rows of numbers in any, and 4×4 poses."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.pose_files import numbered_cells, read_bounded, to_numbers

_LAST_ROW = (0, 0, 0, 1)


def read_matrices(path: Path) -> np.ndarray:
    """Read (n, 4, 4) poses from lines of 16 or 12 numbers, or from lines of 4, one for each row."""
    rows = read_rows(path)
    width = rows.shape[1]
    if width == 12 or rows.shape == (3, 4):
        tops = rows.reshape(-1, 3, 4)
        return np.concatenate([tops, np.broadcast_to(_LAST_ROW, (len(tops), 1, 4))], axis=1)
    if width not in (4, 16) or rows.size % 16:
        raise InputError(
            f"{path}: it has {len(rows):,} lines of {width} numbers. A 4×4 pose is one line of 16 or 12, "
            "or four lines of 4."
        )
    matrices = rows.reshape(-1, 4, 4)
    by_columns = _is_last_row(matrices[:, :, 3]) & ~_is_last_row(matrices[:, 3])
    matrices = np.where(by_columns[:, None, None], matrices.transpose(0, 2, 1), matrices)
    return np.where(_is_last_row(matrices[:, 3])[:, None, None], matrices, np.nan)


def read_matrix(path: Path) -> np.ndarray:
    matrices = read_matrices(path)
    if len(matrices) != 1:
        raise InputError(f"{path}: it holds {len(matrices):,} matrices, and should hold one")
    return matrices[0]


def _is_last_row(rows: np.ndarray) -> np.ndarray:
    return (abs(rows - _LAST_ROW) < 1e-3).all(axis=1)


def read_rows(path: Path) -> np.ndarray:
    """Read a table of numbers whose lines are equally long."""
    rows: list[list[float]] = []
    for line, cells in numbered_cells(read_bounded(path)):
        rows.append(to_numbers(cells, path, line))
        if len(cells) != len(rows[0]):
            raise InputError(f"{path}, line {line}: {len(cells)} numbers, after lines of {len(rows[0])}")
    if not rows:
        raise InputError(f"{path}: there are no numbers in it")
    return np.array(rows)
