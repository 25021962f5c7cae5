"""Instances from uncertain masks. Every view of one has a say in what it is, and whether it is there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import diags

from navmind.core.labels import canonical, is_background, is_structure
from navmind.mapping.walls import Walls
from navmind.world2mind.reconstruction.alignment import Alignment
from navmind.world2mind.reconstruction.cluster_refinement import box_fit
from navmind.world2mind.reconstruction.evidence import Witness
from navmind.world2mind.reconstruction.instances import clusters_by_category, make_instance
from navmind.world2mind.reconstruction.points import members
from navmind.world2mind.reconstruction.scene import BELIEVED, Instance, ranked, with_chances
from navmind.world2mind.reconstruction.voxels import Voxels

_NAMED = 0.35  # the share of its views that must agree with a voxel's name
_SAMPLES = 48  # of a part's voxels, on which the views vote
_HALF_SURE = 1.0  # good views
_FRINGE = 0.01  # the share of a part's points that is cut from each side
_SIZE_FOR_NAME, _SIZE_FOR_SCORE = 0.5, 0.25  # the weights of how well its size suits a name
_GUESSES, _LEAST_GUESS, _BEST_GUESS = 4, 0.01, 0.8 * BELIEVED
_GUESS_M, _APART_M = 0.15, 0.5  # a guess's radius, and how far it is from the next
_CLEAR_M = 0.3  # of the map's objects of its kind


def voted_instances(witness: Witness, alignment: Alignment, walls: Walls, floor_y: float) -> list[Instance]:
    """``alignment`` is the witness's `carved` one."""
    names, voxels = list(map(canonical, witness.categories)), alignment.voxels
    named = voxels[voxels.shares >= _NAMED]
    parts = [_trimmed(part) for _, part in clusters_by_category(named, names, walls)]
    instances = []
    for part, votes in zip(parts, _votes(witness, parts)):
        low, high = part.points.min(axis=0, keepdims=True), part.points.max(axis=0, keepdims=True)
        own, fits = part.categories[0] - 1, box_fit(names, low, high, floor_y)[0]
        chances = votes * np.exp(_SIZE_FOR_NAME * fits)
        score = votes.sum() / (votes.sum() + _HALF_SURE) * np.exp(_SIZE_FOR_SCORE * fits[own])
        instance = make_instance(0, names[own], part, alignment)
        instances.append(with_chances(instance, names, chances / (chances.sum() + 1e-9), score))
    return ranked([*instances, *_guesses(witness, alignment, names, instances)])


def _votes(witness: Witness, parts: Sequence[Voxels]) -> np.ndarray:
    """The (parts, categories) votes. A part's add up to about the number of its good views."""
    if not parts:
        return np.empty(0)
    votes, _ = witness.votes(np.concatenate([_sample(part) for part in parts]))
    return (members(np.arange(votes.shape[0]) // _SAMPLES) @ votes).toarray() / _SAMPLES


def _sample(part: Voxels) -> np.ndarray:
    """`_SAMPLES` of its points, drawn evenly by their hits."""
    totals = np.cumsum(part.hits)
    return part.points[np.searchsorted(totals, (np.arange(_SAMPLES) + 0.5) * totals[-1] / _SAMPLES)]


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
    """The likeliest places of each kind, beside those on the map, in case one is asked for.

    A small or rare object is seldom any pixel's first name, but is often its second.
    """
    voxels = alignment.voxels
    voxels = voxels[~np.array([False, *map(is_structure, names)])[voxels.categories]]
    votes, shown = witness.votes(voxels.points)
    chances = (diags(1 / (shown + _HALF_SURE)) @ votes).tocsc()
    for number, name in enumerate(names):
        rows, left = (column := chances[:, number]).indices, column.data
        points = voxels.points[rows]
        for one in found:
            if one.label == name and one.is_on_the_map:
                nearest = points.clip((one.xmin, one.ymin, one.zmin), (one.xmax, one.ymax, one.zmax))
                left = left * (np.linalg.norm(points - nearest, axis=1) > _CLEAR_M)
        for _ in range(0 if is_background(name) else _GUESSES):
            if (peak := left.max(initial=0)) < _LEAST_GUESS:
                break
            apart_m = np.linalg.norm(points - points[left.argmax()], axis=1)
            instance = make_instance(
                0, name, voxels[rows[(apart_m < _GUESS_M) & (left >= peak / 2)]], alignment
            )
            chance = _BEST_GUESS * peak / (peak + _BEST_GUESS)  # under that limit, and in the same order
            yield with_chances(instance, [name], np.array([chance]), 1)
            left = left * (apart_m > _APART_M)
