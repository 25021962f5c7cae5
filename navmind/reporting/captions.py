"""Writing names on a picture so that none covers another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes

_PAD_PX = 6
_HIDING_PX = 60  # a caption would go this far so as not to hide a thing
_STEPS_PX = (0, 8, 18, 34, 60)
_WAYS = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]


@dataclass(frozen=True, eq=False)
class Caption:
    text: str
    outline: np.ndarray
    """The (n, 2) corners of what it names, in the axes' data."""
    style: dict[str, Any]
    """Keywords for ``Axes.text``."""


def write_captions(axes: Axes, captions: Sequence[Caption], keep_clear: shapely.Geometry) -> list[Caption]:
    """Write each on or beside its outline, the first first, and give those for which there was room.

    ``keep_clear`` is in pixels. The axes' limits and size must be final.
    """
    taken, written = [keep_clear], []
    frame, to_data = shapely.box(*axes.bbox.extents), axes.transData.inverted()
    things = [shapely.MultiPoint(axes.transData.transform(one.outline)).convex_hull for one in captions]
    for caption, thing in zip(captions, things):
        text = axes.text(0, 0, caption.text, ha="center", va="center", parse_math=False, **caption.style)
        half = np.divide(text.get_window_extent().size, 2) + _PAD_PX
        centres = _candidates(thing, half)
        boxes = shapely.box(*(centres - half).T, *(centres + half).T)
        free = shapely.contains(frame, boxes) & ~shapely.intersects(np.array(taken)[:, None], boxes).any(
            axis=0
        )
        if not free.any():
            text.remove()
            continue
        best = np.where(free, _costs(boxes, thing, things), np.inf).argmin()
        centre, box = centres[best], boxes[best]
        text.set_position(tuple(to_data.transform(centre)))
        taken.append(box)
        written.append(caption)
        if not box.intersects(thing):
            leader = shapely.shortest_line(shapely.Point(centre), thing)
            axes.plot(*to_data.transform(leader.coords).T, color="0.15", linewidth=0.7, zorder=3)
            taken.append(leader)
    return written


def _candidates(thing: shapely.Geometry, half: np.ndarray) -> np.ndarray:
    """Centres for a caption, on a thing that it would not hide, and then ever farther around it."""
    middle, bounds = np.array(thing.centroid.coords[0]), np.reshape(thing.bounds, (2, 2))
    reach = np.ptp(bounds, axis=0) / 2
    on_it = [middle, *(middle + 0.5 * reach * _WAYS)] if thing.area > 6 * half.prod() else []
    around = [bounds.mean(axis=0) + (reach + half + step - _PAD_PX) * _WAYS for step in _STEPS_PX]
    return np.vstack([*on_it, *around])


def _costs(boxes: np.ndarray, thing: shapely.Geometry, things: Sequence[shapely.Geometry]) -> np.ndarray:
    """In pixels: how far each box is from its thing, and how much of any thing it hides."""
    others = shapely.buffer([other for other in things if other is thing or not other.covers(thing)], 2)
    hidden = shapely.area(shapely.intersection(others[:, None], boxes)) / shapely.area(others)[:, None]
    off_centre = shapely.distance(shapely.centroid(boxes), thing.centroid)
    return shapely.distance(boxes, thing) + 0.2 * off_centre + _HIDING_PX * hidden.sum(axis=0)
