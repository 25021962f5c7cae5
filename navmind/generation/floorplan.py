"""The orthographic floor plan (paper §3.2, "Spatial reference")."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from navmind.core.floor import Floor
from navmind.mapping.walls import Walls
from navmind.sim.base import Simulator

_CUT_M = 1.95  # over most furniture, under the lintels
_WALL_RGB = (52, 56, 64)


def draw_floorplan(simulator: Simulator, floor: Floor, walls: Walls, path: Path) -> None:
    """Walls have no top at the cut, so they are drawn from the tour's scan of them."""
    view = floor.view
    image = simulator.top_down(view, floor.height + _CUT_M).copy()
    image[~image.any(axis=2)] = 255

    mask = np.zeros(image.shape[:2], np.uint8)
    pixels = view.to_pixels(walls.points).astype(int)
    columns, rows = pixels[((pixels >= 0) & (pixels < (view.width, view.height))).all(axis=1)].T
    mask[rows, columns] = 1

    def square(side_m: float) -> np.ndarray:
        return np.ones((int(side_m * view.pixels_per_m) | 1,) * 2, np.uint8)

    # Closing fills a wall between its two faces.
    solid = cv2.morphologyEx(cv2.dilate(mask, square(0.07)), cv2.MORPH_CLOSE, square(0.2))
    image[solid > 0] = _WALL_RGB
    Image.fromarray(image).save(path)
