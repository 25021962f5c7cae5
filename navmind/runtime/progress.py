"""Progress bars that also read well in a job's log file."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(
    items: Iterable[T], label: str, unit: str, total: int | None = None, brief: bool = False
) -> tqdm[T]:
    """A ``brief`` bar is for a part of some larger work. It shows only if that part proves slow."""
    interval_s = 0.1 if sys.stderr.isatty() else 10.0
    return tqdm(
        items,
        desc=label,
        unit=unit,
        total=total,
        mininterval=interval_s,
        dynamic_ncols=True,
        leave=not brief,
        delay=10 * brief,
    )
