"""From a labelled cloud to instances, by adaptive DBSCAN in each category (World2Mind §2.2)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from navmind.core.geometry import Point
from navmind.core.labels import canonical, is_structure
from navmind.mapping.naming import whole_of, wholes
from navmind.mapping.walls import Walls
from navmind.world2mind.reconstruction.alignment import Alignment, density_filter
from navmind.world2mind.reconstruction.cluster_refinement import join, split
from navmind.world2mind.reconstruction.points import connected
from navmind.world2mind.reconstruction.scene import MAX_SIGHTINGS, Instance, Sighting
from navmind.world2mind.reconstruction.voxels import VOXEL_M, Voxels

_MIN_NEIGHBOURS = 3
_RADIUS_M = (1.5 * VOXEL_M, 4 * VOXEL_M)
_MIN_HITS = 20
_LEAST_SIDE_SHARE = 0.03  # less may be stray pixels


def find_instances(alignment: Alignment, categories: Sequence[str], walls: Walls) -> list[Instance]:
    """Cluster each category's voxels into instances, which are numbered by first sighting.

    A thing that is labelled only in parts, as a scan's shower is, takes the place of its largest part.
    """
    found = clusters_by_category(alignment.voxels, categories, walls)
    instances = [make_instance(id, label, part, alignment) for id, (label, part) in enumerate(found)]
    for whole, parts in list(wholes(instances)):
        outline = _hull(np.vstack([part.outline for part in parts]))
        instances[whole.id] = whole.model_copy(update={"outline": outline})
    kept = (one for one in instances if not is_structure(one.label))
    return [one.model_copy(update={"id": id}) for id, one in enumerate(kept)]


def clusters_by_category(voxels: Voxels, categories: Sequence[str], walls: Walls) -> list[tuple[str, Voxels]]:
    """Each instance's label and voxels, in order of first sighting."""
    bounds = np.searchsorted(voxels.categories, np.arange(len(categories) + 1) + 1)
    found = [
        (label, part)
        for label, first, last in zip(map(canonical, categories), bounds, bounds[1:])
        if last - first > _MIN_NEIGHBOURS and (not is_structure(label) or whole_of(label))
        for part in _separate(voxels[first:last], label, walls)
    ]
    return sorted(found, key=lambda pair: pair[1].first_frames.min())


def _separate(voxels: Voxels, label: str, walls: Walls) -> list[Voxels]:
    clusters = _dbscan(*density_filter(voxels.points))
    joined = join(clusters, voxels.points, label, walls)
    parts = (voxels[rows] for whole in joined for rows in split(whole, voxels.points, label))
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
    components = connected(np.column_stack([links.nonzero()[0], neighbours[links]]), len(keep))
    return [np.flatnonzero(components == component) for component in np.unique(components[dense])]


def make_instance(id: int, label: str, voxels: Voxels, alignment: Alignment) -> Instance:
    """The box, the outline and the lines of sight of some of the alignment's voxels; at least one."""
    low, high = voxels.points.min(axis=0), voxels.points.max(axis=0)
    high = np.maximum(high, low + 0.02)
    bounds = {
        f"{axis}{end}": round(value, 2)
        for end, values in (("min", low), ("max", high))
        for axis, value in zip("xyz", values.tolist())
    }
    return Instance(
        id=id,
        label=label,
        **bounds,
        first_frame=voxels.first_frames.min(),
        score=round(float(np.average(voxels.shares, weights=voxels.hits)), 3),
        outline=_hull(voxels.points[:, ::2]),
        seen_from=_sightings(voxels, alignment),
    )


def _hull(plan: np.ndarray) -> tuple[Point, ...]:
    corners = cv2.convexHull((plan - plan.min(axis=0)).astype(np.float32), returnPoints=False).ravel()
    return tuple((x, z) for x, z in plan[corners].round(2).tolist())


def _sightings(voxels: Voxels, alignment: Alignment) -> tuple[Sighting, ...]:
    """From each side, a line from the camera that first saw most of the voxels to the middle one of those."""
    frames, counts = np.unique(voxels.first_frames, return_counts=True)
    _, places, rows = np.intersect1d(frames, alignment.frames, return_indices=True)
    cameras = alignment.cameras[rows][:, [0, 2]]
    bearings = np.arctan2(*(cameras - voxels.points[:, ::2].mean(axis=0)).T)
    sides = np.rint(bearings / math.tau * MAX_SIGHTINGS) % MAX_SIGHTINGS
    sightings = []
    for side in np.unique(sides):
        shown = counts[places] * (sides == side)
        if shown.sum() >= _LEAST_SIDE_SHARE * len(voxels):
            points = voxels.points[voxels.first_frames == frames[places[shown.argmax()]], ::2]
            middle = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
            sightings.append(Sighting(cameras[shown.argmax()].round(2).tolist(), middle.round(2).tolist()))
    return tuple(sightings)
