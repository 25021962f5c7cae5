"""Writing names on a map so that none covers another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes

from navmind.reporting.fonts import choose_fonts

INK = "#1f2937"

_PAD_PX = 6
_HIDING_PX = 60  # a caption would go this far so as not to hide an object
_STEPS_PX = (0, 8, 18, 34, 60)
_WAYS = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]


@dataclass(frozen=True, eq=False)
class Caption:
    text: str
    outline: np.ndarray
    """The (n, 2) corners of what it names, in the axes' data."""
    style: dict[str, Any]
    """Keywords for ``Axes.text``."""


def plate(size: float, weight: str = "normal", ink: str = INK, paper: str = "white") -> dict[str, Any]:
    """The style of a caption on a rounded plate."""
    box = {"boxstyle": "round,pad=0.22", "facecolor": paper, "edgecolor": (0, 0, 0, 0.25), "linewidth": 0.5}
    return {"color": ink, "size": size, "weight": weight, "bbox": box, "zorder": 5}


def write_captions(
    axes: Axes, captions: Sequence[Caption], keep_clear: shapely.Geometry | None = None
) -> list[Caption]:
    """Write each caption on or beside its outline, in order, and return those for which there was room.

    ``keep_clear`` is in pixels. The axes' limits and size must be final.
    """
    taken, written = [keep_clear], []
    frame, to_data = shapely.box(*axes.bbox.extents), axes.transData.inverted()
    shapes = [shapely.MultiPoint(axes.transData.transform(one.outline)).convex_hull for one in captions]
    for caption, shape in zip(captions, shapes):
        text = axes.text(0, 0, caption.text, ha="center", va="center", parse_math=False, **caption.style)
        choose_fonts(text)
        half = np.divide(text.get_window_extent().size, 2) + _PAD_PX
        centres = _candidates(shape, half)
        boxes = shapely.box(*(centres - half).T, *(centres + half).T)
        covered = shapely.intersects(np.array(taken)[:, None], boxes).any(axis=0)
        free = shapely.contains(frame, boxes) & ~covered
        if not free.any():
            text.remove()
            continue
        best = np.where(free, _costs(boxes, shape, shapes), np.inf).argmin()
        centre, box = centres[best], boxes[best]
        text.set_position(tuple(to_data.transform(centre)))
        taken.append(box)
        written.append(caption)
        if not box.intersects(shape):
            leader = shapely.shortest_line(shapely.Point(centre), shape)
            axes.plot(*to_data.transform(leader.coords).T, color="0.15", linewidth=0.7, zorder=3)
            taken.append(leader)
    return written


def _candidates(shape: shapely.Geometry, half: np.ndarray) -> np.ndarray:
    """Centres for a caption, on an object that it would not hide, and then ever farther around it."""
    middle, bounds = np.array(shape.centroid.coords[0]), np.reshape(shape.bounds, (2, 2))
    reach = np.ptp(bounds, axis=0) / 2
    on_it = [middle, *(middle + 0.5 * reach * _WAYS)] if shape.area > 6 * half.prod() else []
    around = [bounds.mean(axis=0) + (reach + half + step - _PAD_PX) * _WAYS for step in _STEPS_PX]
    return np.vstack([*on_it, *around])


def _costs(boxes: np.ndarray, shape: shapely.Geometry, shapes: Sequence[shapely.Geometry]) -> np.ndarray:
    """In pixels: how far each box is from its object, and how much of any object it hides."""
    near = compress(shapes, shapely.distance(shapely.box(*shapely.total_bounds(boxes)), shapes) <= 2)
    others = shapely.buffer([other for other in near if other is shape or not other.covers(shape)], 2)
    hidden = shapely.area(shapely.intersection(others[:, None], boxes)) / shapely.area(others)[:, None]
    off_centre = shapely.distance(shapely.centroid(boxes), shape.centroid)
    return shapely.distance(boxes, shape) + 0.2 * off_centre + _HIDING_PX * hidden.sum(axis=0)
