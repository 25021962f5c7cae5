"""An image of a scene from above: its true colours, its walls, and nothing where the tour saw nothing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import shapely
from scipy import ndimage

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor, PlanView
from navmind.reporting.floor_plan import closed, filled, square, wall_mask
from navmind.world2mind.reconstruction.colours import ColourCloud
from navmind.world2mind.reconstruction.scene import Scene

WALL, UNSEEN_FLOOR = (38, 44, 56), (226, 229, 234)
CUT_M = 1.3
"""What is higher above the floor is cut away."""

_BELOW_M = 0.25
_OVERHANG_M, _AROUND_M = 0.15, 0.1
_SHARPEST_PER_M = 40  # finer cells than these show more noise than detail
_MIDDLE_GREY, _LEAST_GAMMA = 0.5, 0.65
_REACH_M = 6.0  # past the floor: farther surfaces are seen through windows, or are noise
_PIXELS_PER_M, _MAX_SIDE_PX = 100, 2400
_SKIN_M = 0.06  # a surface is this thick in noisy depth
_GAP_M, _SPECK_M2 = 0.14, 0.06
_HOLE_M, _HOLE_M2 = 0.4, 0.6
_SHADOW_M, _DARKEST = 0.12, 0.68


def top_view(scene: Scene, floor: Floor, cloud: ColourCloud | None) -> tuple[np.ndarray, PlanView]:
    """An RGBA image in the scene's frame, and where it lies. Unknown space is transparent."""
    # A polygon of its own, since threads may not share the floor's prepared one.
    free = shapely.Polygon(floor.outline, floor.holes).buffer(Agent().radius_m)
    side_m = np.ptp(np.reshape(free.bounds, (2, 2)), axis=0).max() + 2 * _REACH_M
    view = PlanView.covering(free, _REACH_M, min(_PIXELS_PER_M, _MAX_SIDE_PX / side_m))
    image = np.zeros((view.height, view.width, 4), np.uint8)
    _paint(image, filled([free], view), UNSEEN_FLOOR)
    walls = np.reshape(scene.walls, (-1, 2))
    if cloud and (tops := _Tops.of(cloud, floor.height, view)):
        colours, seen = tops.rendered(view)
        _paint(image, seen, colours)
        walls = walls[~tops.lie_under(walls)]
    _paint(image, wall_mask(walls, view), WALL)
    return _cropped(image, view)


def _paint(image: np.ndarray, where: np.ndarray, colours: np.ndarray | tuple[int, int, int]) -> None:
    np.copyto(image[..., :3], np.asarray(colours, np.uint8), where=where[..., None])
    image[where, 3] = 255


@dataclass(frozen=True)
class _Tops:
    """The highest surface under the cut, in each cell of a grid."""

    grid: PlanView
    heights: np.ndarray
    """Above the floor, or -inf."""
    colours: np.ndarray

    @classmethod
    def of(cls, cloud: ColourCloud, floor_height: float, view: PlanView) -> _Tops | None:
        """The cloud's top surfaces, or ``None`` if no part of it is in view."""
        # Cells line up with the voxels' columns, or some would fall between two.
        cell_m = cloud.voxel_m * math.ceil(1 / (cloud.voxel_m * view.pixels_per_m))
        x, z = view.origin - np.subtract(view.origin, cloud.origin[::2]) % cloud.voxel_m
        width, height = (int(side / view.pixels_per_m / cell_m) + 2 for side in (view.width, view.height))
        grid = PlanView(origin=(x, z), pixels_per_m=1 / cell_m, width=width, height=height)
        points, colours = cloud.unpack()
        above = (points[:, 1] - floor_height).astype(np.float32)
        kept, cells = _cells(points[:, ::2], grid, (above > -_BELOW_M) & (above < CUT_M))
        return cls(grid, *_highest(cells, above[kept], colours[kept], grid)) if kept.any() else None

    @cached_property
    def covered(self) -> np.ndarray:
        """The cells that are drawn: without specks, and with gaps and narrow holes, which gloss leaves."""
        seen, per_m = np.isfinite(self.heights), self.grid.pixels_per_m
        whole = _without_specks(closed(seen, _GAP_M * per_m), _SPECK_M2 * per_m**2)
        return ~_without_specks(~whole, _HOLE_M2 * per_m**2) & closed(whole, _HOLE_M * per_m)

    def rendered(self, view: PlanView) -> tuple[np.ndarray, np.ndarray]:
        """The colour of each of the view's pixels, and whether it has one."""
        seen, per_m = np.isfinite(self.heights), self.grid.pixels_per_m
        nearest = tuple(ndimage.distance_transform_edt(~seen, return_distances=False, return_indices=True))
        colours = _exposure(self.colours[seen])[self.colours][nearest]
        if per_m > _SHARPEST_PER_M:
            colours = cv2.medianBlur(colours, 3)
        shaded = (colours * _light(self.heights[nearest], per_m)[..., None]).astype(np.uint8)

        scale, size = view.pixels_per_m / per_m, (view.width, view.height)
        to_view = np.column_stack([scale * np.eye(2), view.to_pixels(self.grid.origin) + (scale - 1) / 2])
        cover = cv2.GaussianBlur(self.covered.astype(np.float32), (0, 0), 1.2)
        return (
            cv2.warpAffine(shaded, to_view, size, flags=cv2.INTER_CUBIC),
            cv2.warpAffine(cover, to_view, size) > 0.5,
        )

    def lie_under(self, points: np.ndarray) -> np.ndarray:
        """Whether low surfaces were seen all around each of (n, 2) points, as under a wall cabinet."""
        around = square(max(3, _AROUND_M * self.grid.pixels_per_m))
        low = cv2.erode((self.covered & (self.heights < CUT_M - _OVERHANG_M)).astype(np.uint8), around)
        under, cells = _cells(points, self.grid)
        under[under] = low.ravel()[cells]
        return under


def _cells(
    points: np.ndarray, view: PlanView, wanted: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Which of the wanted (n, 2) points are in view, and the flat index of each one's pixel."""
    columns, rows = np.floor(view.to_pixels(points)).astype(int).T
    kept = wanted & (columns >= 0) & (columns < view.width) & (rows >= 0) & (rows < view.height)
    return kept, rows[kept] * view.width + columns[kept]


def _highest(
    cells: np.ndarray, heights: np.ndarray, colours: np.ndarray, grid: PlanView
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's height, or -inf, and its colour there."""
    shape = grid.height, grid.width
    highest = np.full(math.prod(shape), -np.inf, np.float32)
    np.maximum.at(highest, cells, heights)
    # A point that stands above nearly all its neighbours is noise, and would hide what is under it.
    ceiling = ndimage.rank_filter(highest.reshape(shape), -3, size=3).ravel()
    solid = heights <= np.where(np.isfinite(ceiling), ceiling, highest)[cells] + _SKIN_M
    highest[:] = -np.inf
    np.maximum.at(highest, cells[solid], heights[solid])
    skin = solid & (heights > highest[cells] - _SKIN_M)
    counts = np.bincount(cells[skin], minlength=len(highest)).clip(1)
    means = [np.bincount(cells[skin], channel, len(highest)) / counts for channel in colours[skin].T]
    return highest.reshape(shape), np.stack(means, axis=1).astype(np.uint8).reshape(*shape, 3)


def _exposure(colours: np.ndarray) -> np.ndarray:
    """A table of levels that lifts the shadows of a dim recording, and leaves a bright one as it is."""
    middle = np.clip(np.median(colours.mean(axis=1)) / 255, 0.01, _MIDDLE_GREY)
    gamma = max(_LEAST_GAMMA, math.log(_MIDDLE_GREY) / math.log(middle))
    return np.rint(255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8)


def _light(heights: np.ndarray, pixels_per_m: float) -> np.ndarray:
    """Shading that darkens a surface below its surroundings, so that furniture stands out."""
    heights = cv2.medianBlur(heights, 3)
    sunk_m = (cv2.GaussianBlur(heights, (0, 0), max(0.5, _SHADOW_M * pixels_per_m)) - heights).clip(0)
    return _DARKEST + (1 - _DARKEST) * np.exp(-sunk_m / _SHADOW_M)


def _without_specks(cells: np.ndarray, least_px: float) -> np.ndarray:
    _, blobs, stats, _ = cv2.connectedComponentsWithStats(cells.astype(np.uint8))
    return cells & (stats[:, cv2.CC_STAT_AREA] >= least_px)[np.asarray(blobs, int)]


def _cropped(image: np.ndarray, view: PlanView) -> tuple[np.ndarray, PlanView]:
    left, top, width, height = cv2.boundingRect(image[..., 3].copy())
    x, z = view.to_world((left, top))
    part = view.model_copy(update={"origin": (x, z), "width": width, "height": height})
    return image[top : top + height, left : left + width], part
