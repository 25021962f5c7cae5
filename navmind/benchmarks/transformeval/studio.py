"""Rendering a few solids on white, with the embedded renderer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from navmind.scenes.mesh import SceneMesh
from navmind.scenes.shapes import GLOW, NORMAL, POSITION, RGB, Shape, join
from navmind.sim.base import NOTHING, Observation
from navmind.sim.rasteriser import Rasteriser, camera_axes

_LIGHT = np.array([0.2, 0.85, 0.49])
_AMBIENT = 0.52
_OVERSAMPLING, _COUNTING_SCALE = 2, 0.25


@dataclass(frozen=True)
class Studio:
    eye: tuple[float, float, float]
    target: tuple[float, float, float]
    focal_px: float
    width: int
    height: int

    def render(self, solids: Sequence[Shape]) -> np.ndarray:
        seen = self._observe(solids, _OVERSAMPLING)
        rgb = cv2.bitwise_not(seen.rgb, seen.rgb, (seen.ids == NOTHING).view(np.uint8))  # black to white
        return cv2.resize(rgb, (self.width, self.height), interpolation=cv2.INTER_AREA)

    def areas(self, solids: Sequence[Shape]) -> np.ndarray:
        """Roughly how many pixels of each solid are visible."""
        ids = self._observe(solids, _COUNTING_SCALE).ids
        return np.bincount(ids[ids != NOTHING], minlength=len(solids)) / _COUNTING_SCALE**2

    def on_screen(self, direction: np.ndarray) -> complex:
        """Where a direction points in the middle of the image, with y down."""
        return complex(*camera_axes(np.subtract(self.target, self.eye))[:2] @ direction)

    def _observe(self, solids: Sequence[Shape], scale: float) -> Observation:
        whole = join(*solids)
        points = whole.points
        light = _AMBIENT + (1 - _AMBIENT) * np.clip(points[:, NORMAL] @ _LIGHT, 0, 1)
        colours = points[:, RGB] * np.maximum(light, points[:, GLOW])[:, None]
        owners = np.repeat(np.arange(len(solids)), [len(solid.faces) for solid in solids])
        rasteriser = Rasteriser(SceneMesh(points[:, POSITION], colours, whole.faces, owners, []))
        size = round(self.width * scale), round(self.height * scale)
        return rasteriser.aimed(np.array(self.eye), np.array(self.target), self.focal_px * scale, *size)
