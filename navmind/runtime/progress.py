"""Progress bars that also read well in a job's log file, and a hook for following or stopping the work."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")

Observer = Callable[[str, int, "int | None"], None]
"""Takes a stage's label, how many of its items are done, and their total. It may raise, to stop the work."""

_observer: ContextVar[Observer | None] = ContextVar("observer", default=None)


@contextmanager
def observed(observer: Observer) -> Iterator[None]:
    """Report this thread's progress to the observer."""
    before = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(before)


def report(label: str, done: int = 0, total: int | None = None) -> None:
    """Tell the observer, if there is one, how far the work is."""
    if observer := _observer.get():
        observer(label, done, total)


def reported(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield the items and `report` each, with no bar."""
    report(label, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        report(label, done, total)


def progress(
    items: Iterable[T], label: str, unit: str, total: int | None = None, brief: bool = False
) -> tqdm[T]:
    """A ``brief`` bar is for a part of some larger work. It shows only if that part proves slow."""
    interval_s = 0.1 if sys.stderr.isatty() else 10.0
    if _observer.get():
        total = len(items) if total is None and isinstance(items, Sized) else total
        items = reported(items, label, total)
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
