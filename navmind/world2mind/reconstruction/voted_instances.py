"""Instances from uncertain masks. Every view of one has a say in what it is, and whether it is there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix, diags

from navmind.core.labels import canonical, is_background, is_structure
from navmind.mapping.walls import Walls
from navmind.world2mind.perception.vocabulary import size_fit
from navmind.world2mind.reconstruction.alignment import Alignment
from navmind.world2mind.reconstruction.evidence import Witness
from navmind.world2mind.reconstruction.instances import clusters_by_category, make_instance
from navmind.world2mind.reconstruction.scene import BELIEVED, Instance, ranked, with_chances
from navmind.world2mind.reconstruction.voxels import VOXEL_M, Voxels

_NAMED = 0.35  # the share of its views that must agree with a voxel's name
_SAMPLES = 48  # of a part's voxels, on which the views vote
_HALF_SURE = 0.5  # good views
_OUTVOTED = 0.3
_TOUCHING_M, _KIN = 0.1, 1.0
_FRINGE = 0.02  # the share of a part's points that is cut from each side
_SHARPNESS, _SIZE_WEIGHT, _SIZE_DOUBT = 1.0, 0.0, 0.0
_GUESSES, _GUESS_M, _APART_M, _LEAST_GUESS = 2, 0.15, 0.5, 0.01
_GUESS_WEIGHT = 1.0


def voted_instances(witness: Witness, alignment: Alignment, walls: Walls, floor_y: float) -> list[Instance]:
    """``alignment`` is the witness's `carved` one."""
    names, voxels = list(map(canonical, witness.categories)), alignment.voxels
    parts = [part for _, part in clusters_by_category(voxels[voxels.shares >= _NAMED], names, walls)]
    instances = []
    if parts:
        numbers = _renamed(parts, _votes(witness, parts), _size_fits(parts, names, floor_y), names)
        parts = [replace(part, categories=np.full(len(part), n + 1)) for part, n in zip(parts, numbers)]
        wholes = clusters_by_category(Voxels.joined(parts).merged(), names, walls)
        parts = [_trimmed(part) for _, part in wholes]
    if parts:
        for part, votes, fits in zip(parts, _votes(witness, parts), _size_fits(parts, names, floor_y)):
            own, chances = part.categories[0] - 1, votes**_SHARPNESS * np.exp(_SIZE_WEIGHT * fits)
            score = votes.sum() / (votes.sum() + _HALF_SURE) * np.exp(_SIZE_DOUBT * fits[own])
            instance = make_instance(0, names[own], part, alignment)
            instances.append(with_chances(instance, names, chances / (chances.sum() + 1e-9), score))
    return ranked([*instances, *_guesses(witness, alignment, names, instances)])


def _votes(witness: Witness, parts: Sequence[Voxels]) -> np.ndarray:
    """The (parts, categories) votes. A part's add up to about the number of its good views."""
    votes, _ = witness.votes(np.concatenate([_sample(part) for part in parts]))
    rows = np.arange(votes.shape[0])
    return (csr_matrix((np.full(len(rows), 1 / _SAMPLES), (rows // _SAMPLES, rows))) @ votes).toarray()


def _sample(part: Voxels) -> np.ndarray:
    """`_SAMPLES` of its points, drawn evenly by their hits."""
    totals = np.cumsum(part.hits)
    return part.points[np.searchsorted(totals, (np.arange(_SAMPLES) + 0.5) * totals[-1] / _SAMPLES)]


def _corners(parts: Sequence[Voxels]) -> tuple[np.ndarray, np.ndarray]:
    low, high = (np.array([end(part.points, axis=0) for part in parts]) for end in (np.min, np.max))
    return low, high


def _size_fits(parts: Sequence[Voxels], names: Sequence[str], floor_y: float) -> np.ndarray:
    low, high = _corners(parts)
    return size_fit(names, (high - low)[:, ::2].max(axis=1) + VOXEL_M / 2, high[:, 1] - floor_y)


def _renamed(
    parts: Sequence[Voxels], votes: np.ndarray, fits: np.ndarray, names: Sequence[str]
) -> np.ndarray:
    """Each part's category. One that a few views misnamed takes the name of most, or that of its whole."""
    each, own = np.arange(len(parts)), np.array([part.categories[0] - 1 for part in parts])
    best = (votes * ~np.array(list(map(is_structure, names)))).argmax(axis=1)
    own = np.where(votes[each, own] < _OUTVOTED * votes[each, best], best, own)
    (low, high), order = _corners(parts), np.argsort([-part.hits.sum() for part in parts], kind="stable")
    for count, part in enumerate(order):
        larger = order[:count]
        touching = larger[
            np.maximum(low[larger] - high[part], low[part] - high[larger]).max(axis=1) < _TOUCHING_M
        ]
        kin = [number for number in own[touching] if not is_background(names[number])]
        if kin and votes[part, kin].max() > _KIN * votes[part, own[part]] * np.exp(fits[part, own[part]]):
            own[part] = kin[votes[part, kin].argmax()]
    return own


def _trimmed(part: Voxels) -> Voxels:
    """The part without the fringe that depth's errors give it."""
    kept = np.ones(len(part), bool)
    for values in part.points.T:
        order = values.argsort(kind="stable")
        shares = np.cumsum(part.hits[order]) / part.hits.sum()
        low, high = values[order[np.searchsorted(shares, [_FRINGE, 1 - _FRINGE])]]
        kept &= (values >= low) & (values <= high)
    return part[kept]


def _guesses(
    witness: Witness, alignment: Alignment, names: Sequence[str], found: Sequence[Instance]
) -> Iterator[Instance]:
    """The likeliest places of each kind that is not on the map, in case it is asked for.

    A small or rare object is seldom any pixel's first name, but is often its second.
    """
    wanted = {name for name in names if not is_background(name)}
    wanted -= {one.label for one in found if one.is_on_the_map}
    voxels = alignment.voxels
    voxels = voxels[~np.array([False, *map(is_structure, names)])[voxels.categories]]
    votes, shown = witness.votes(voxels.points)
    chances = (diags(1 / (shown + _HALF_SURE)) @ votes).tocsc()
    for number, name in enumerate(names):
        rows, left = (column := chances[:, number]).indices, column.data
        for _ in range(_GUESSES * (name in wanted)):
            if (peak := left.max(initial=0)) < _LEAST_GUESS:
                break
            apart_m = np.linalg.norm(voxels.points[rows] - voxels.points[rows[left.argmax()]], axis=1)
            instance = make_instance(
                0, name, voxels[rows[(apart_m < _GUESS_M) & (left >= peak / 2)]], alignment
            )
            yield with_chances(instance, [name], np.array([min(_GUESS_WEIGHT * peak, 0.8 * BELIEVED)]), 1)
            left = left * (apart_m > _APART_M)
