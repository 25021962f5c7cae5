"""Regions: spectral clusters of landmarks, named from their contents (paper §3.2, step 3)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import spectral_clustering

from navmind.core.geometry import Point
from navmind.core.records import SceneObject

# How strongly each label speaks for a kind of room.
SIGNS: dict[str, dict[str, float]] = {
    "bedroom": {"bed": 6, "crib": 5, "nightstand": 2, "wardrobe": 2, "dresser": 2},
    "living room": {"sofa": 5, "coffee table": 3, "fireplace": 3, "tv stand": 2, "piano": 2, "armchair": 1},
    "kitchen": {
        "stove": 4,
        "refrigerator": 3,
        "oven": 3,
        "dishwasher": 3,
        "counter": 2,
        "kitchen cabinet": 2,
    },
    "dining room": {"dining table": 5, "sideboard": 2, "table": 1},
    "bathroom": {"bathtub": 4, "shower": 4, "toilet": 3, "towel": 1},
    "office": {"desk": 3, "office chair": 2, "monitor": 1, "bookshelf": 1},
    "laundry": {"washing machine": 4, "dryer": 3},
    "hall": {"coat rack": 2, "shoe rack": 2, "console table": 1, "bench": 1},
}
ROOM_KINDS = tuple(SIGNS)


def affinity(centres: Sequence[Point]) -> np.ndarray:
    """exp(-d² / 2σ²), with σ the median non-zero distance."""
    distances = pdist(centres)
    sigma = np.median(distances[distances > 0]) if distances.any() else 1.0
    return np.exp(-(squareform(distances) ** 2) / (2 * sigma**2))


def _estimate_count(affinities: np.ndarray) -> int:
    """The widest relative gap in the Laplacian's spectrum.

    So wide a kernel always has its widest absolute gap after the first eigenvalue or two.
    """
    strengths = np.clip(1 - np.linalg.eigvalsh(laplacian(affinities, normed=True)), 1e-2, None)
    strengths = strengths[1 : len(affinities) // 2 + 1]
    return int(np.argmax(strengths[:-1] / strengths[1:])) + 2 if len(strengths) > 1 else 1


def cluster(centres: Sequence[Point], count: int | None) -> list[int]:
    """Each centre's region, numbered in order of appearance. ``count`` is estimated if not given."""
    affinities = affinity(centres)
    count = count or _estimate_count(affinities)
    if count >= len(set(centres)):
        groups: list[object] = list(centres)
    elif count == 1:
        groups = [0] * len(centres)
    else:
        groups = spectral_clustering(affinities, n_clusters=count, random_state=0).tolist()
    order = list(dict.fromkeys(groups))
    return [order.index(group) for group in groups]


def name_region(labels: Iterable[str]) -> str:
    present = set(labels)
    scores = {room: sum(signs.get(label, 0) for label in present) for room, signs in SIGNS.items()}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else "room"


def fits_its_room(obj: SceneObject, objects: Iterable[SceneObject]) -> bool:
    """False for a "kitchen shelf" in a room with signs of a bathroom, and none of a kitchen."""
    said = obj.label.partition(" ")[0]
    if said not in SIGNS:
        return True
    labels = {one.label for one in objects if one.room == obj.room}
    kinds = {kind for kind, signs in SIGNS.items() if labels & signs.keys()}
    return not kinds or said in kinds
