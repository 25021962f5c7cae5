"""The floor and the walls, from depth alone.

A level camera 1.5 m up sees no floor within 2 m, and so none in a small room. Free space is therefore all
that rays passed over, less all that stands in it.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor
from navmind.core.labels import is_background, is_wall
from navmind.mapping.outlines import standing_room
from navmind.mapping.walls import thin
from navmind.world2mind.alignment import LEVEL_M, Alignment
from navmind.world2mind.voxels import VOXEL_M

log = logging.getLogger(__name__)

_AGENT = Agent()
_LOWEST_CAMERA_M, _HIGHEST_CAMERA_M = 0.15, 2.0
_WALL_BAND_M = (1.3, 1.7)
_LONGEST_STRIDE_M = 0.75
_MIN_HITS, _MIN_BLOB_HITS = 3, 30
_TOLERANCE_M = 0.05


def floor_height(alignment: Alignment, categories: Sequence[str]) -> float:
    """The lowest of the well-filled layers under the camera. Furniture is left out, or a bed would be one."""
    heights = alignment.voxels.points[:, 1]
    lowest = heights.min()
    bare = np.array([True, *map(is_background, categories)])[alignment.voxels.categories]
    below = bare & (heights < np.median(alignment.cameras[:, 1]) - _LOWEST_CAMERA_M)
    counts = np.bincount(np.rint((heights[below] - lowest) / VOXEL_M).astype(int), minlength=1)
    if counts.max() <= 2 * np.median(counts):  # walls alone, whose foot is the best guess
        return round(lowest, 2)
    layer = int(np.argmax(counts >= 0.4 * counts.max()))
    return round(lowest + (layer + int(counts[layer : layer + 4].argmax())) * VOXEL_M, 2)


def from_storey(alignment: Alignment, height: float) -> Alignment:
    """Without the cameras of other storeys, whose rays and track would open this one's walls."""
    levels = alignment.cameras[:, 1] // LEVEL_M
    here = (levels >= height // LEVEL_M) & (levels <= (height + _HIGHEST_CAMERA_M) // LEVEL_M)
    if here.all() or not here.any():
        return alignment
    log.warning(
        "%d of %d frames are from above or below the storey at y = %g, and add nothing to its free space.",
        (~here).sum(),
        len(here),
        height,
    )
    sweeps = {level: alignment.sweeps[level] for level in np.unique(levels[here])}
    return replace(alignment, sweeps=sweeps, cameras=alignment.cameras[here], frames=alignment.frames[here])


def _solid(alignment: Alignment, rows: np.ndarray) -> np.ndarray:
    """A top-down raster of the cells that those voxels fill, less the specks that stray pixels leave."""
    view, voxels = alignment.view, alignment.voxels
    x, z = view.to_pixels(voxels.points[rows, ::2]).astype(int).T
    hits = np.bincount(z * view.width + x, voxels.hits[rows], view.width * view.height)
    filled = (hits >= _MIN_HITS).reshape(view.height, view.width)
    blobs = cv2.connectedComponents(filled.astype(np.uint8))[1].astype(int)
    return filled & (np.bincount(blobs.ravel(), hits) >= _MIN_BLOB_HITS)[blobs]


def find_floor(alignment: Alignment, height: float) -> Floor | None:
    view = alignment.view
    above = alignment.voxels.points[:, 1] - height
    # What lies well under the floor is seen down a stairwell.
    blocked = _solid(alignment, (abs(above) > _AGENT.climb_m + VOXEL_M / 2) & (above < _AGENT.height_m))
    free = (alignment.swept.astype(bool) & ~blocked).astype(np.uint8)
    # Where the camera went there is room, whatever noise says.
    track = alignment.cameras[:, [0, 2]]
    strides = np.stack([track[:-1], track[1:]], axis=1)
    strides = strides[np.linalg.norm(np.diff(track, axis=0), axis=1) <= _LONGEST_STRIDE_M]
    cv2.polylines(free, list(view.to_pixels(strides).astype(np.int32)), False, (1,), thickness=6)

    parts = shapely.get_parts(standing_room(free, view, _AGENT.radius_m, _TOLERANCE_M))
    parts = parts[~shapely.is_empty(parts)]
    visits = [(shapely.dwithin(part, shapely.points(track), 0.3).sum(), part.area) for part in parts]
    return Floor.from_polygon(parts[visits.index(max(visits))], height) if visits else None


def find_walls(alignment: Alignment, categories: Sequence[str], height: float) -> np.ndarray:
    """(n, 2) points at eye height that are labelled as wall, or not labelled at all."""
    voxels = alignment.voxels
    above = voxels.points[:, 1] - height
    wall_like = np.array([True, *map(is_wall, categories)])[voxels.categories]
    solid = _solid(alignment, wall_like & (above > _WALL_BAND_M[0]) & (above < _WALL_BAND_M[1]))
    return thin(alignment.view.to_world(np.argwhere(solid)[:, ::-1] + 0.5))


def floor_area_m2(alignment: Alignment) -> float:
    """All that the rays passed over, with the gaps behind furniture closed."""
    closed = cv2.morphologyEx(alignment.swept, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    return round(int(closed.sum()) * VOXEL_M**2, 1)
