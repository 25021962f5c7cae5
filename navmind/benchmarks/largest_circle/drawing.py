"""Drawing a puzzle in black on white."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from navmind.benchmarks.largest_circle.layout import TAG_PX, TAG_REACH_PX, side_px
from navmind.benchmarks.largest_circle.records import Circle
from navmind.benchmarks.pen import fill, ring, stroke
from navmind.reporting.fonts import font

_BLACK, _WHITE, _LINE_PX = 0, 255, 2
_OUTLINES = {
    "circle": ring(0, TAG_PX - 1),
    "square": TAG_PX * ring(0, 1, 4) * cmath.rect(1, math.pi / 4),
    "triangle": TAG_PX * ring(0, 1, 3) * -1j,
    "diamond": ring(0, TAG_PX, 4),
}


def blank(n: int) -> np.ndarray:
    return np.full((side_px(n), side_px(n)), _WHITE, np.uint8)


def draw(circles: Sequence[Circle], background: np.ndarray) -> np.ndarray:
    image = background.copy()
    for circle in circles:
        centre, outward = complex(circle.x, circle.y), cmath.rect(1, math.radians(circle.tag_deg))
        label = _label(circle.label)
        top, left = round(circle.y - label.shape[0] / 2), round(circle.x - label.shape[1] / 2)
        image[top : top + label.shape[0], left : left + label.shape[1]] = label
        stroke(image, ring(centre, circle.radius), _BLACK, _LINE_PX, closed=True)
        if circle.tag:
            knot = centre + circle.radius * outward
            tag, (body, form) = knot + TAG_REACH_PX * outward, circle.tag.split()
            stroke(image, [knot, tag], _BLACK, _LINE_PX)
            fill(image, tag + _OUTLINES[form], _WHITE if body == "hollow" else _BLACK)
            stroke(image, tag + _OUTLINES[form], _BLACK, _LINE_PX, closed=True)
    return image


@cache
def _label(number: int) -> np.ndarray:
    """The image of a number. Its size goes by its digits alone, so it says nothing of the circle's."""
    mask = font(20 if number < 100 else 15, bold=True).getmask(str(number))
    return _WHITE - np.array(mask, np.uint8).reshape(mask.size[::-1])
