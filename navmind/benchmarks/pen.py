"""Anti-aliased lines and polygons, between pixels. A point is a complex number, x + iy, with y down."""

from __future__ import annotations

from typing import Union

import cv2
import numpy as np
from numpy.typing import ArrayLike

Colour = Union[int, tuple[int, int, int]]

_FRACTION_BITS = 4


def ring(centre: complex, radius: float, sides: int = 48) -> np.ndarray:
    return centre + radius * np.exp(2j * np.pi * np.arange(sides) / sides)


def fill(image: np.ndarray, points: ArrayLike, colour: Colour) -> None:
    cv2.fillPoly(image, [_fixed(points)], colour, cv2.LINE_AA, _FRACTION_BITS)


def stroke(image: np.ndarray, points: ArrayLike, colour: Colour, width_px: int, closed: bool = False) -> None:
    cv2.polylines(image, [_fixed(points)], closed, colour, width_px, cv2.LINE_AA, _FRACTION_BITS)


def _fixed(points: ArrayLike) -> np.ndarray:
    scaled = np.asarray(points, complex) * 2**_FRACTION_BITS
    return np.rint(scaled.view(float).reshape(-1, 2)).astype(np.int32)
