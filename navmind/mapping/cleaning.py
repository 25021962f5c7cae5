"""Cleaning annotations, in which labels vary, bounds are swapped, and some boxes are absurd."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from navmind.core.labels import class_name, is_background, longest_plausible_side_m
from navmind.core.records import SceneObject

T = TypeVar("T", bound=SceneObject)

_MAX_HEIGHT_M = 4.0


def tidy(obj: T) -> T:
    """A copy with a canonical label that has no number, and ordered bounds rounded to the centimetre."""
    changes: dict[str, object] = {"label": class_name(obj.label)}
    for axis in "xyz":
        names = f"{axis}min", f"{axis}max"
        changes.update(zip(names, sorted(round(getattr(obj, name), 2) + 0.0 for name in names)))
    return obj.model_copy(update=changes)


def is_plausible(obj: SceneObject) -> bool:
    """Whether a tidy box could be what its label says."""
    longest_m = max(obj.box.size)
    return 0 < longest_m <= longest_plausible_side_m(obj.label) and obj.ymax - obj.ymin <= _MAX_HEIGHT_M


def foreground(objects: Iterable[T]) -> list[T]:
    return [obj for obj in objects if not is_background(obj.label)]
