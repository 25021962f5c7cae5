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
from scipy.spatial import cKDTree

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor
from navmind.core.labels import is_background, is_wall
from navmind.core.storeys import STOREY_GAP_M
from navmind.mapping.outlines import standing_room
from navmind.mapping.walls import thin
from navmind.reporting.floor_plan import closed, square
from navmind.world2mind.reconstruction.alignment import LEVEL_M, Alignment
from navmind.world2mind.reconstruction.voxels import VOXEL_M

log = logging.getLogger(__name__)

_AGENT = Agent()
_LOWEST_CAMERA_M = 0.15
_WALL_BAND_M = (1.3, 1.7)
_LONGEST_STRIDE_M = 0.75
_MIN_HITS, _MIN_BLOB_HITS = 3, 30
_TOLERANCE_M = 0.05
_STRAY_PERCENT = 0.1
_UNDER_SHARE = 0.05
_TRACK_CELLS = 6
_HAND_M = 0.25  # what lies farther below the camera can have been under it
_BUSH_CELLS, _LONGEST_BUSH_M = 9, 1.8


def floor_height(alignment: Alignment, categories: Sequence[str]) -> float:
    """The lowest of the well-filled layers under the camera that is not the top of some furniture."""
    voxels, eye = alignment.voxels, np.median(alignment.cameras[:, 1])
    bare = np.array([True, *map(is_background, categories)])[voxels.categories]
    below = voxels.points[:, 1] < eye - _LOWEST_CAMERA_M
    points = voxels.points[bare & below]
    while (height := _lowest_layer(points[:, 1])) is not None:
        under = points[points[:, 1] < height - _AGENT.climb_m]
        if not _is_furniture(points, under, height, alignment.cameras):
            return round(height, 2)
        points = under
    # Walls alone, whose foot is the best guess.
    return round(float(np.percentile(voxels.points[:, 1], _STRAY_PERCENT, method="lower")), 2)


def _lowest_layer(heights: np.ndarray) -> float | None:
    if not len(heights):
        return None
    counts = np.bincount(np.rint((heights - heights.min()) / VOXEL_M).astype(int))
    if counts.max() <= 2 * np.median(counts):
        return None
    layer = int(np.argmax(counts >= 0.4 * counts.max()))
    return float(heights.min() + (layer + counts[layer : layer + 4].argmax()) * VOXEL_M)


def _is_furniture(points: np.ndarray, under: np.ndarray, height: float, cameras: np.ndarray) -> bool:
    """Whether a layer is the top of furniture.

    Much goes on down past the layer, and the camera kept off it, as it would not beside a stairwell.
    """
    deepest = np.median(cameras[:, 1]) - STOREY_GAP_M
    if (under[:, 1] > deepest).sum() <= _UNDER_SHARE * len(points):
        return False
    layer = cKDTree(points[abs(points[:, 1] - height) < 1.5 * VOXEL_M, ::2])
    return bool(np.median(layer.query(cameras[:, [0, 2]])[0]) > 2 * VOXEL_M)


def from_storey(alignment: Alignment, height: float) -> Alignment:
    """Drop the cameras of other storeys, whose rays and track would open this one's walls."""

    def is_here(positions: np.ndarray) -> np.ndarray:
        levels = positions[:, 1] // LEVEL_M
        return (levels >= height // LEVEL_M) & (levels <= (height + STOREY_GAP_M) // LEVEL_M)

    here, walk = is_here(alignment.cameras), alignment.walk
    if here.all() or not here.any():
        return alignment
    log.warning(
        "%d of %d frames are from above or below the storey at y = %g, and add nothing to its free space. "
        "If the walk kept to one storey, up was misjudged: give --up.",
        (~here).sum(),
        len(here),
        height,
    )
    sweeps = {level: alignment.sweeps[level] for level in np.unique(alignment.cameras[here, 1] // LEVEL_M)}
    alignment = replace(alignment, walk=None if walk is None else walk[is_here(walk)])
    return replace(alignment, sweeps=sweeps, cameras=alignment.cameras[here], frames=alignment.frames[here])


def _hits(alignment: Alignment, rows: np.ndarray) -> np.ndarray:
    """A top-down raster of how many points fell in those voxels."""
    view, voxels = alignment.view, alignment.voxels
    x, z = view.to_pixels(voxels.points[rows, ::2]).astype(int).T
    hits = np.bincount(z * view.width + x, voxels.hits[rows], view.width * view.height)
    return hits.reshape(view.height, view.width)


def _solid(alignment: Alignment, rows: np.ndarray) -> np.ndarray:
    """A top-down raster of the cells that those voxels fill, less the specks that stray pixels leave."""
    hits = _hits(alignment, rows)
    filled = hits >= _MIN_HITS
    blobs = cv2.connectedComponents(filled.astype(np.uint8))[1].astype(int)
    return filled & (np.bincount(blobs.ravel(), hits.ravel()) >= _MIN_BLOB_HITS)[blobs]


def _with_track(free: np.ndarray, alignment: Alignment, height: float) -> np.ndarray:
    """Add the camera's track to the free space.

    Where the camera went there is room, whatever noise says, unless a hand held it over furniture. Furniture
    is broad, lies below the camera, and has a way round it, which the hand's owner took.
    """
    track = alignment.view.to_pixels(alignment.track).astype(np.int32)
    heights, hand = alignment.voxels.points[:, 1], np.median(alignment.cameras[:, 1]) - _HAND_M
    low = _solid(alignment, (heights > height + _AGENT.climb_m + VOXEL_M / 2) & (heights < hand))
    tall = _solid(alignment, (heights >= hand) & (heights < hand + 2 * _HAND_M))
    free = free | (_draw(np.zeros_like(free), track) > _broad(low & ~tall, _TRACK_CELLS + 1))

    body = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_TRACK_CELLS - 1,) * 2)
    parts = cv2.connectedComponents(cv2.erode(free, body), connectivity=4)[1][track[:, 1], track[:, 0]]
    standing = np.flatnonzero(parts)
    for before, after in zip(standing, standing[1:]):
        if parts[before] != parts[after]:
            _draw(free, track[before : after + 1])
    return free


def _draw(raster: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Set the cells along a track in pixels, but for its leaps."""
    strides = np.stack([track[:-1], track[1:]], axis=1)
    strides = strides[np.linalg.norm(np.diff(track, axis=0), axis=1) * VOXEL_M <= _LONGEST_STRIDE_M]
    cv2.polylines(raster, list(strides), False, (1,), thickness=_TRACK_CELLS)
    return raster


def _broad(cells: np.ndarray, side: int) -> np.ndarray:
    """Those of a raster's cells that lie in a filled square with that side, which is odd."""
    return cv2.morphologyEx(cells.astype(np.uint8), cv2.MORPH_OPEN, square(side))


def find_floor(alignment: Alignment, height: float, walls: np.ndarray) -> Floor | None:
    """The part of the free space that the camera visited most."""
    view = alignment.view
    above = alignment.voxels.points[:, 1] - height
    # What lies well under the floor is seen down a stairwell.
    blocked = _solid(alignment, (abs(above) > _AGENT.climb_m + VOXEL_M / 2) & (above < _AGENT.height_m))
    columns, rows = view.to_pixels(walls).astype(int).T
    blocked[rows, columns] = True  # a wall reaches the floor, though only its top was seen
    free = _with_track(alignment.swept & ~blocked, alignment, height)

    track = alignment.track
    parts = shapely.get_parts(standing_room(free, view, _AGENT.radius_m, _TOLERANCE_M))
    parts = parts[~shapely.is_empty(parts)]
    visits = [(shapely.dwithin(part, shapely.points(track), 0.3).sum(), part.area) for part in parts]
    return Floor.from_polygon(parts[visits.index(max(visits))], height) if visits else None


def find_walls(alignment: Alignment, categories: Sequence[str], height: float) -> np.ndarray:
    """(n, 2) points at eye height that are labelled as wall, or have no label and could be one."""
    voxels = alignment.voxels
    above = voxels.points[:, 1] - height
    in_band = (above > _WALL_BAND_M[0]) & (above < _WALL_BAND_M[1])
    wall_like = np.array([True, *map(is_wall, categories)])[voxels.categories]
    bushes = _bushes(_hits(alignment, in_band & (voxels.categories == 0)) > 0)
    solid = _solid(alignment, in_band & wall_like) & ~bushes
    return thin(alignment.view.to_world(np.argwhere(solid)[:, ::-1] + 0.5))


def _bushes(cells: np.ndarray) -> np.ndarray:
    """Where a raster has short blobs that are broad too, such as a tall plant. A wall is long or thin."""
    grown = cv2.dilate(cells.astype(np.uint8), square(3))
    _, blobs, stats, _ = cv2.connectedComponentsWithStats(grown)
    short = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * VOXEL_M < _LONGEST_BUSH_M
    return short[blobs] & np.isin(blobs, blobs[_broad(grown, _BUSH_CELLS) > 0])


def floor_area_m2(alignment: Alignment) -> float:
    """All that the rays passed over, with the gaps behind furniture closed."""
    return round(int(closed(alignment.swept, 5).sum()) * VOXEL_M**2, 1)
