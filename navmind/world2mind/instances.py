"""From a labelled cloud to instances, by adaptive DBSCAN in each category (World2Mind §2.2)."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.sparse import coo_matrix, csgraph

from navmind.core.labels import canonical, is_structure
from navmind.world2mind.alignment import core
from navmind.world2mind.pieces import join, split
from navmind.world2mind.scene import Instance
from navmind.world2mind.voxels import VOXEL_M, Voxels

_MIN_NEIGHBOURS = 3
_RADIUS_M = (1.5 * VOXEL_M, 4 * VOXEL_M)
_MIN_HITS = 20


def find_instances(voxels: Voxels, categories: Sequence[str]) -> list[Instance]:
    """Numbered by first sighting."""
    bounds = np.searchsorted(voxels.categories, np.arange(len(categories) + 1) + 1)
    found = [
        (label, part)
        for label, first, last in zip(map(canonical, categories), bounds, bounds[1:])
        if last - first > _MIN_NEIGHBOURS and not is_structure(label)
        for part in _separate(voxels[first:last], label)
    ]
    found.sort(key=lambda pair: pair[1].first_frames.min())
    return [_instance(id, label, part) for id, (label, part) in enumerate(found)]


def _separate(voxels: Voxels, label: str) -> list[Voxels]:
    clusters = _dbscan(*core(voxels.points))
    wholes = join(clusters, voxels.points, label)
    parts = (voxels[rows] for whole in wholes for rows in split(whole, voxels.points, label))
    return [part for part in parts if part.hits.sum() >= _MIN_HITS]


def _dbscan(keep: np.ndarray, distances: np.ndarray, neighbours: np.ndarray) -> list[np.ndarray]:
    """Each cluster's rows. The radius adapts to how densely the category was seen.

    It links the neighbours that the density filter has found. scikit-learn's would search again, which takes
    as long as all the rest of a scene's mapping after its frames.
    """
    reach_m = distances[:, _MIN_NEIGHBOURS - 1]
    radius_m = np.clip(1.05 * np.percentile(reach_m[keep], 90), *_RADIUS_M)
    near = (distances <= radius_m) & keep[:, None] & keep[neighbours]
    dense = near.sum(axis=1) >= _MIN_NEIGHBOURS
    links = near & dense[neighbours]
    links[~dense] &= links[~dense].cumsum(axis=1) == 1  # a border point joins one cluster, and bridges none
    graph = coo_matrix((np.ones(links.sum()), (links.nonzero()[0], neighbours[links])), (len(keep),) * 2)
    _, components = csgraph.connected_components(graph, directed=False)
    return [np.flatnonzero(components == component) for component in np.unique(components[dense])]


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
        outline=tuple(plan[corners].round(2).tolist()),
    )
