"""From a labelled cloud to instances, by adaptive DBSCAN in each category (World2Mind §2.2)."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from sklearn.cluster import dbscan

from navmind.core.labels import canonical, is_structure
from navmind.world2mind.alignment import core
from navmind.world2mind.scene import Instance
from navmind.world2mind.voxels import VOXEL_M, Voxels

_MIN_SAMPLES = 4
_RADIUS_M = (1.5 * VOXEL_M, 4 * VOXEL_M)
_MIN_HITS = 20


def find_instances(voxels: Voxels, categories: Sequence[str]) -> list[Instance]:
    """Numbered by first sighting."""
    found: list[tuple[str, Voxels]] = []
    bounds = np.searchsorted(voxels.categories, np.arange(len(categories) + 1) + 1)
    for name, first, last in zip(map(canonical, categories), bounds, bounds[1:]):
        if not is_structure(name):
            found += [(name, part) for part in _separate(voxels[first:last])]
    found.sort(key=lambda pair: pair[1].first_frames.min())
    return [_instance(id, label, part) for id, (label, part) in enumerate(found)]


def _separate(voxels: Voxels) -> list[Voxels]:
    keep, distances = core(voxels.points)
    if not keep.any():
        return []
    voxels = voxels[keep]
    # The radius adapts to how densely this category was seen.
    radius_m = np.clip(1.05 * np.percentile(distances[keep, _MIN_SAMPLES - 1], 90), *_RADIUS_M)
    _, clusters = dbscan(voxels.points, eps=radius_m, min_samples=_MIN_SAMPLES)
    parts = _mend(
        [np.flatnonzero(clusters == cluster) for cluster in range(clusters.max() + 1)], voxels.points
    )
    return [voxels[rows] for rows in parts if voxels.hits[rows].sum() >= _MIN_HITS]


def _mend(parts: list[np.ndarray], points: np.ndarray) -> list[np.ndarray]:
    """Join the pieces into which occlusion cuts a thing: those that lie mostly over a larger one."""
    wholes: list[np.ndarray] = []
    for rows in sorted(parts, key=len, reverse=True):
        plan = points[rows, ::2]
        for index, whole in enumerate(wholes):
            low, high = points[whole, ::2].min(axis=0), points[whole, ::2].max(axis=0)
            if ((plan > low - 1.5 * VOXEL_M) & (plan < high + 1.5 * VOXEL_M)).all(axis=1).mean() > 0.5:
                wholes[index] = np.concatenate([whole, rows])
                break
        else:
            wholes.append(rows)
    return wholes


def _instance(id: int, label: str, voxels: Voxels) -> Instance:
    low, high = voxels.points.min(axis=0), voxels.points.max(axis=0)
    high = np.maximum(high, low + 0.02)
    bounds = {
        f"{axis}{end}": round(value, 2)
        for end, values in (("min", low), ("max", high))
        for axis, value in zip("xyz", values.tolist())
    }
    plan = voxels.points[:, ::2]
    corners = cv2.convexHull((plan - low[::2]).astype(np.float32), returnPoints=False).ravel()
    return Instance(
        id=id,
        label=label,
        **bounds,
        first_frame=voxels.first_frames.min(),
        outline=plan[corners].round(2).tolist(),
    )
