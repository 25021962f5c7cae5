"""Dividing an open-plan space into areas, such as a kitchen and a living room with no wall between."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely

from navmind.core.floor import PlanView, box_shape
from navmind.reporting.floor_plan import filled
from navmind.world2mind.reconstruction.scene import Instance
from navmind.world2mind.rooms.names import TELLING, content_scores, weights
from navmind.world2mind.rooms.outlines import grow

_M2_AN_AREA, _SMALLEST_M2 = 12.0, 3.0
_LEAST_SCORE, _SLIVER_M = 3.5, 0.35
_TOGETHER_M, _FARTHEST_M = 2.5, 15.0


def find_areas(space: np.ndarray, view: PlanView, things: Sequence[Instance]) -> list[np.ndarray]:
    """The cells of each area in a space. An area is what lies nearest a group of furniture of one kind."""
    cell_m2, scores = view.pixels_per_m**-2, content_scores(things)
    groups = [
        group
        for kind in np.argsort(-scores, kind="stable")
        if scores[kind] >= _LEAST_SCORE and (group := _group(things, kind))
    ]
    del groups[int(space.sum() * cell_m2 // _M2_AN_AREA) :]
    while len(groups) > 1:
        seeds = np.zeros(space.shape, np.uint16)
        for number, group in reversed(list(enumerate(groups, 1))):
            seeds[filled([group], view) & space] = number
        cells = grow(seeds, space, _FARTHEST_M * view.pixels_per_m)
        areas = [cells == number for number in range(1, len(groups) + 1)]
        smallest = min(range(len(areas)), key=lambda number: areas[number].sum())
        if areas[smallest].sum() * cell_m2 >= _SMALLEST_M2:
            return [areas[0] | space & (cells == 0), *areas[1:]]
        del groups[smallest]
    return [space]


def _group(things: Sequence[Instance], kind: int) -> shapely.Geometry | None:
    """The hull of the object that speaks most for a kind of room, and of its like nearby."""
    signs = [thing for thing in things if weights(thing)[kind] >= max(TELLING - 1, weights(thing).max())]
    large = [thing for thing in signs if min(thing.box.size) >= _SLIVER_M]
    chief = max(large, key=lambda thing: thing.belief * weights(thing)[kind], default=None)
    if chief is None or weights(chief)[kind] < TELLING:
        return None
    near = [box_shape(thing.box) for thing in signs if thing.box.gap(chief.box) <= _TOGETHER_M]
    return shapely.convex_hull(shapely.union_all(near)).buffer(0.05)
