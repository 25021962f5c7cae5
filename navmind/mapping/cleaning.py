"""Real annotations are dirty: labels vary, bounds are swapped, and some boxes are absurd."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from navmind.core.labels import canonical, is_background, longest_plausible_side_m
from navmind.core.objects import SceneObject

T = TypeVar("T", bound=SceneObject)

_MAX_HEIGHT_M = 4.0
_STOREY_HEIGHT_M = 2.3


def tidy(thing: SceneObject) -> SceneObject:
    """With a canonical label, and ordered bounds rounded to the centimetre."""
    changes: dict[str, object] = {"label": canonical(thing.label)}
    for axis in "xyz":
        names = f"{axis}min", f"{axis}max"
        changes.update(zip(names, sorted(round(getattr(thing, name), 2) + 0.0 for name in names)))
    return thing.model_copy(update=changes)


def is_plausible(thing: SceneObject) -> bool:
    """Whether a tidy box could be what its label says."""
    longest_m = max(thing.box.size)
    return 0 < longest_m <= longest_plausible_side_m(thing.label) and thing.ymax - thing.ymin <= _MAX_HEIGHT_M


def on_storey(thing: SceneObject, floor_height: float) -> bool:
    return thing.ymax > floor_height - 0.2 and -0.5 <= thing.ymin - floor_height <= _STOREY_HEIGHT_M


def foreground(things: Iterable[T]) -> list[T]:
    return [thing for thing in things if not is_background(thing.label)]
