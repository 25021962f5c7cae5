"""The orthographic floor plan (paper §3.2, "Spatial reference")."""

from __future__ import annotations

from pathlib import Path

from PIL import Image

from navmind.core.floor import Floor
from navmind.mapping.walls import Walls
from navmind.reporting.floor_plan import wall_mask
from navmind.sim.base import Simulator

_CUT_M = 1.95  # over most furniture, under the lintels
_WALL_RGB = (52, 56, 64)


def draw_floorplan(simulator: Simulator, floor: Floor, walls: Walls, path: Path) -> None:
    """Render the storey from above. Walls have no top at the cut, so they are drawn from the tour's scan."""
    view = floor.view
    image = simulator.top_down(view, floor.height + _CUT_M).copy()
    image[~image.any(axis=2)] = 255
    image[wall_mask(walls.points, view)] = _WALL_RGB
    Image.fromarray(image).save(path)
