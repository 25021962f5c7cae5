"""A flat shape on a 10 × 10 grid. Points are complex numbers, in cells, with y down."""

from __future__ import annotations

import cmath
import math
from itertools import product

import numpy as np

from navmind.benchmarks.config import Distractors
from navmind.benchmarks.pen import fill, ring, stroke
from navmind.benchmarks.transformeval.distractors import Setting, pick, slides
from navmind.benchmarks.transformeval.records import Slide

_RULES = (
    "A shape lies on a 10 × 10 grid. It rotates about its centre, which is the black dot, and moves by whole "
    "cells."
)
_CELLS, _CELL_PX, _BORDER_PX = 10, 42, 14
_REACH = 2  # no corner is as far from the centre, so a shape never leaves the grid
_ANGLES_DEG = range(45, 360, 45)
# Corners, in half cells from the centre.
_OUTLINES = {
    "L": [(-2, -3), (-0.6, -3), (-0.6, 1.6), (2, 1.6), (2, 3), (-2, 3)],
    "T": [(-2.2, -3), (2.2, -3), (2.2, -1.6), (0.7, -1.6), (0.7, 3), (-0.7, 3), (-0.7, -1.6), (-2.2, -1.6)],
    "F": [(-2, -3), (2, -3), (2, -1.8), (-0.8, -1.8), (-0.8, -0.6), (1, -0.6), (1, 0.6),
          (-0.8, 0.6), (-0.8, 3), (-2, 3)],
    "Z": [(-2, -3), (2, -3), (2, -1.8), (-0.4, 1.8), (2, 1.8), (2, 3),
          (-2, 3), (-2, 1.8), (0.4, -1.8), (-2, -1.8)],
    "arrow": [(0, -3), (2, -0.8), (0.7, -0.8), (0.7, 3), (-0.7, 3), (-0.7, -0.8), (-2, -0.8)],
}  # fmt: skip
_PERIODS_DEG = {"Z": 180}
_GRID, _FILL, _EDGE, _DOT = (200, 200, 200), (86, 160, 240), (20, 80, 170), (0, 0, 0)


def shape_setting(rng: np.random.Generator, index: int, distractors: Distractors) -> Setting:
    name = list(_OUTLINES)[index % len(_OUTLINES)]
    choices = slides(rng, distractors, _ANGLES_DEG, _PERIODS_DEG.get(name, 360))
    inner = [complex(*point) for point in product(range(_REACH, _CELLS - _REACH + 1), repeat=2)]
    centre = pick(rng, [point for point in inner if all(point + s.shift in inner for s, _ in choices)])
    outline = np.array([complex(*corner) / 2 for corner in _OUTLINES[name]])

    def draw(slide: Slide | None) -> np.ndarray:
        if slide is None:
            return _draw_shape(outline, centre)
        return _draw_shape(outline * cmath.rect(1, math.radians(slide.clockwise_deg)), centre + slide.shift)

    return Setting(_RULES, {"shape": name, "x": centre.real, "y": centre.imag}, choices, Slide.words, draw)


def _draw_shape(outline: np.ndarray, centre: complex) -> np.ndarray:
    side = _CELLS * _CELL_PX + 2 * _BORDER_PX
    image = np.full((side, side, 3), 255, np.uint8)
    lines, span = slice(_BORDER_PX, side, _CELL_PX), slice(_BORDER_PX, side - _BORDER_PX + 1)
    image[lines, span] = image[span, lines] = _GRID
    pivot = _BORDER_PX * (1 + 1j) + _CELL_PX * centre
    fill(image, pivot + _CELL_PX * outline, _FILL)
    stroke(image, pivot + _CELL_PX * outline, _EDGE, 2, closed=True)
    fill(image, ring(pivot, 5), _DOT)
    return image
