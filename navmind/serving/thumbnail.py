"""A small image of one object, drawn from the coloured cloud as the tour saw it."""

from __future__ import annotations

import io

import cv2
import numpy as np
from PIL import Image

from navmind.world2mind.reconstruction.colours import ColourCloud
from navmind.world2mind.reconstruction.scene import Instance

_SIDE_PX, _PAPER = 128, 240
_AROUND_M, _FADE = 0.5, 0.45
_LEAST_HALF_M = 0.35  # a small thing is a few voxels, and is known by what it stands beside
_DOWN = np.radians(30)


def thumbnail_png(cloud: ColourCloud, thing: Instance) -> bytes:
    """A parallel view of the object and its near surroundings, from the side and a little above."""
    low, high = np.array([thing.xmin, thing.ymin, thing.zmin]), np.array([thing.xmax, thing.ymax, thing.zmax])
    centre, reach = (low + high) / 2, (high - low) / 2
    points, colours = cloud.unpack()
    points -= centre
    axes = _view(thing)
    # Of what is around it, only that behind its middle is kept, since a wall in front would hide it.
    inside = (abs(points) <= reach + cloud.voxel_m).all(axis=1)
    shown = inside | ((abs(points) <= reach + _AROUND_M).all(axis=1) & (points @ axes[2] > 0))
    seen, colours = points[shown] @ axes.T, colours[shown].astype(float)
    colours[~inside[shown]] += _FADE * (_PAPER - colours[~inside[shown]])

    half_m = max((abs(axes[:2]) @ reach).max() + _AROUND_M / 4, _LEAST_HALF_M)
    cells = int(np.clip(2 * half_m / (1.3 * cloud.voxel_m), 4, _SIDE_PX))  # finer ones would leave gaps
    columns, rows = np.floor((seen[:, :2] / half_m + 1) / 2 * cells).astype(int).T
    order = np.argsort(-seen[:, 2])  # the nearest is painted last
    order = order[((columns >= 0) & (columns < cells) & (rows >= 0) & (rows < cells))[order]]
    image = np.full((cells, cells, 3), _PAPER, np.uint8)
    image[rows[order], columns[order]] = colours[order]
    smooth = cv2.resize(image, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_CUBIC)
    Image.fromarray(smooth).save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _view(thing: Instance) -> np.ndarray:
    """The image's right, down and forward, as rows. It looks along the mean line of sight."""
    lines = np.reshape([np.subtract(point, camera) for camera, point in thing.seen_from], (-1, 2))
    bearings = np.arctan2(*lines.T)
    bearing = np.arctan2(np.sin(bearings).sum(), np.cos(bearings).sum())
    right = np.array([-np.cos(bearing), 0, np.sin(bearing)])
    forward = np.array([np.sin(bearing) * np.cos(_DOWN), -np.sin(_DOWN), np.cos(bearing) * np.cos(_DOWN)])
    return np.array([right, np.cross(forward, right), forward])
