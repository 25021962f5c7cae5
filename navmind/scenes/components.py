"""Connected components of a mesh: Habitat takes an HM3D object's box from its largest one alone."""

from __future__ import annotations

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components


def components(faces: np.ndarray, vertex_objects: np.ndarray) -> np.ndarray:
    """(n,) each vertex's component, following only edges that stay within one object."""
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    within = vertex_objects[starts] == vertex_objects[ends]
    count = len(vertex_objects)
    edges = coo_matrix((np.ones(within.sum(), bool), (starts[within], ends[within])), shape=(count, count))
    return connected_components(edges, directed=False)[1]


def stitches(faces: np.ndarray, vertex_objects: np.ndarray) -> np.ndarray:
    """(k, 3) zero-area faces that join each object's parts into one component."""
    _, parts = np.unique(components(faces, vertex_objects), return_index=True)
    objects, firsts = np.unique(vertex_objects, return_index=True)
    hubs = firsts[np.searchsorted(objects, vertex_objects[parts])]
    return np.stack([hubs, parts, parts], axis=1)[hubs != parts]


def largest_component_bounds(
    vertices: np.ndarray, faces: np.ndarray, vertex_objects: np.ndarray
) -> dict[int, np.ndarray]:
    """For each object, the (2, 3) bounds of its component with the most volume, after welding."""
    rows = np.ascontiguousarray(np.column_stack([vertices + 0.0, vertex_objects]), dtype=np.float32)
    _, kept, welded = np.unique(rows.view("V16").ravel(), return_index=True, return_inverse=True)
    part = components(welded[faces], vertex_objects[kept])
    order = kept[np.argsort(part, kind="stable")]
    starts = np.searchsorted(np.sort(part), np.arange(part.max() + 1))
    low, high = np.minimum.reduceat(vertices[order], starts), np.maximum.reduceat(vertices[order], starts)
    by_volume = np.argsort((high - low).prod(axis=1), kind="stable")
    return {int(vertex_objects[order[starts[i]]]): np.stack([low[i], high[i]]) for i in by_volume}
