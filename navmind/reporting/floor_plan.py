"""Floor plans as images: where one lies, its walls, and its use as a backdrop."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import shapely
from PIL import Image, ImageEnhance

from navmind.core.errors import InputError
from navmind.core.floor import PlanView

_WALL_M, _WALL_GAP_M = 0.07, 0.2


def read_backdrop(path: Path, longest_side_px: int | None = None) -> Image.Image:
    """Read a floor plan and mute its colours, so that those drawn over it stand out."""
    try:
        with Image.open(path) as image:
            backdrop = image.convert("RGB")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'not a whole image'}") from None
    if longest_side_px:
        # By a whole factor, which is five times as quick as by any other.
        backdrop = backdrop.reduce(math.ceil(max(backdrop.size) / longest_side_px))
    return ImageEnhance.Color(backdrop).enhance(0.4)


def extent(view: PlanView) -> tuple[float, float, float, float]:
    """The view's (xmin, xmax, zmin, zmax)."""
    (xmin, zmin), (xmax, zmax) = view.to_world([(0, 0), (view.width, view.height)]).tolist()
    return xmin, xmax, zmin, zmax


def wall_mask(points: np.ndarray, view: PlanView) -> np.ndarray:
    """The pixels of the walls through (n, 2) points. A wall seen from both sides is filled in."""
    mask = np.zeros((view.height, view.width), np.uint8)
    pixels = view.to_pixels(points).astype(int)
    columns, rows = pixels[((pixels >= 0) & (pixels < (view.width, view.height))).all(axis=1)].T
    mask[rows, columns] = 1
    return closed(cv2.dilate(mask, square(_WALL_M * view.pixels_per_m)), _WALL_GAP_M * view.pixels_per_m)


def filled(shapes: Sequence[shapely.Geometry], view: PlanView) -> np.ndarray:
    """The pixels that any of the polygons covers."""
    mask = np.zeros((view.height, view.width), np.uint8)
    for shape in shapes:
        rings = shapely.get_rings(shapely.get_parts(shape))
        corners = [view.to_pixels(shapely.get_coordinates(ring)).astype(np.int32) for ring in rings]
        cv2.fillPoly(mask, corners, (1,))
    return mask > 0


def square(side_px: float) -> np.ndarray:
    return np.ones((int(side_px) | 1,) * 2, np.uint8)


def closed(cells: np.ndarray, gap_px: float) -> np.ndarray:
    return cv2.morphologyEx(cells.astype(np.uint8), cv2.MORPH_CLOSE, square(gap_px)) > 0
