"""How well each thing fits a size, or a relation to other things, where labels may be uncertain."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np
import shapely

from navmind.core.records import DOORWAY
from navmind.mapping.landmarks import rests_on
from navmind.mapping.referents import TIE_M
from navmind.planners.requests.table import PlaceTable

MISSED = 1e-4
"""The chance that a thing fits against all the evidence, so that a guess can use the other words."""

_ANCHORS, _MOST_ANCHORS, _LIKELY = 5, 60, 0.5
_NEAR_M, _ON_M, _ASIDE_M = 2.0, 0.2, 1.0  # over these, the likelihood of such a description falls by 1/e
_BESIDE_M, _OVERHANG_M, _LOWEST_SUPPORT_M, _THROUGH_M = 2.5, 0.35, 0.3, 0.5
_ACROSS_M = 6.0
_LOOSELY = 0.4  # it is by the anchor, though not on the side that was said
_TIE_IN_AREA = 2.5  # boxes from labels tie within a tenth
_TIE_IN_HEIGHT = 5  # heights count this many times, since they differ less than distances


def by_size(table: PlaceTable, size: str, named: np.ndarray) -> np.ndarray:
    """The chance that each thing is the "largest", "tallest" and so on of those named."""
    sides = table.boxes[:, 1::2] - table.boxes[:, ::2]
    areas = sides.prod(axis=1)
    areas[table.is_room] = shapely.area(list(table.shapes.values()))
    exactness = 1 if table.is_uncertain else _TIE_IN_AREA
    areas, heights = exactness * np.log(areas + 0.01), _TIE_IN_HEIGHT * (table.tops - table.bottoms)
    measures = {"largest": -areas, "smallest": areas, "tallest": -heights, "lowest": heights}
    return _first(named, measures.get(size, -sides.max(axis=1)))


def by_relation(
    table: PlaceTable, relation: str, named: np.ndarray, anchors: Sequence[np.ndarray], least: float
) -> np.ndarray:
    """A weight for each named thing, given that one of them lies so to one of the anchors.

    With a ``least`` of 0 it is a guess, for which nothing is ruled out.
    """
    weights = np.zeros(len(named))
    if relation == "between" and len(anchors) == 2:
        for one, other in product(*(_likeliest(chances, 0)[:_MOST_ANCHORS] for chances in anchors)):
            fits = anchors[0][one] * anchors[1][other] * named * _between(table, one, other)
            weights = np.maximum(weights, fits)
        return weights
    for anchor in _likeliest(anchors[0], len(named) if relation == "on" else _ANCHORS):
        others = named * (np.arange(len(named)) != anchor)
        weights += anchors[0][anchor] * _fits(table, relation, others, anchor, least)
    return weights


def _likeliest(chances: np.ndarray, count: int) -> np.ndarray:
    """The rows of so many anchors, and of any others that are about as likely as the first."""
    count = max(count, min(int((chances >= _LIKELY * chances.max()).sum()), _MOST_ANCHORS))
    rows = np.argsort(-chances, kind="stable")[:count]
    return rows[chances[rows] > 0]


def _fits(table: PlaceTable, relation: str, named: np.ndarray, anchor: int, least: float) -> np.ndarray:
    offsets, gaps = table.centres - table.centres[anchor], table.gaps_m(anchor)
    apart_m, gaps_m = np.linalg.norm(offsets, axis=1), np.linalg.norm(gaps, axis=1)
    together = table.shares_a_room(anchor)
    if relation == "farthest from":
        return _first(named, -apart_m)
    if relation == "nearest":
        return _first(named, apart_m) * np.exp(-gaps_m / _NEAR_M)
    if table.is_room[anchor]:
        return named * _at_a_room(table, relation, anchor, gaps_m)
    if table.is_room[named > 0].all():
        return named * together
    if relation in ("on", "in"):
        return named * _resting(table, named, anchor, gaps_m, least)

    bottoms, tops = table.bottoms, table.tops
    higher_m = (bottoms + tops - bottoms[anchor] - tops[anchor]) / 2
    if relation in ("over", "under"):
        is_so = higher_m * (1 if relation == "over" else -1) > _LOWEST_SUPPORT_M / 2
        is_so = np.maximum(
            is_so, _LOOSELY * (relation == "under") * (bottoms < bottoms[anchor] + _ON_M) * (gaps_m == 0)
        )
        return named * together * is_so * (gaps_m <= _OVERHANG_M) * np.exp(-gaps_m / _ASIDE_M)
    facing = table.facing(anchor)
    ahead_m, aside_m = offsets @ facing, gaps @ abs(facing[::-1])
    if relation == "opposite":
        return (
            named
            * together
            * np.maximum(
                (ahead_m > 0) * np.exp(-aside_m / _ASIDE_M - gaps_m / _ACROSS_M), _LOOSELY / (1 + apart_m)
            )
        )

    over_m = np.maximum(bottoms - tops[anchor], bottoms[anchor] - tops).clip(0)
    gaps_m = np.hypot(gaps_m, over_m)
    beside = named * (gaps_m <= _BESIDE_M)
    for row in np.flatnonzero(beside * ~together):  # areas have no wall between them
        near = table.things[row].box.nearest(table.things[anchor].box.centre)
        beside[row] *= gaps_m[row] > _THROUGH_M and not table.walls.separate(near, table.things[anchor].box)
    # As someone who faces the anchor sees it.
    sides = {"left of": offsets @ (-facing[1], facing[0]), "behind": -ahead_m}
    sides["right of"] = -sides["left of"]
    nearness = np.exp(-gaps_m / _NEAR_M)
    if relation == "with":  # best of all, it holds the anchor
        holders = [row for row in np.flatnonzero(beside) if rests_on(table.things[anchor], table.things[row])]
        beside = beside * np.isin(np.arange(len(named)), holders) if holders else beside
    if relation not in sides:
        return _first(beside, gaps_m) * nearness
    return (
        np.maximum(_first(beside * (sides[relation] > 0), gaps_m), _LOOSELY * _first(beside, gaps_m))
        * nearness
    )


def _at_a_room(table: PlaceTable, relation: str, room: int, gaps_m: np.ndarray) -> np.ndarray:
    inside = table.shares_a_room(room)
    is_a_door = np.array([thing.label == DOORWAY for thing in table.things])
    adjoining = table.inside[:, table.inside[inside & is_a_door].any(axis=0)].any(axis=1)
    beside = np.maximum(adjoining, _LOOSELY * (gaps_m < _THROUGH_M)) * ~inside
    if relation in ("in", "on", "of", "with"):
        return np.where(table.is_room, beside, inside)
    within = _LOOSELY * inside * (relation != "outside")
    return np.where(table.is_room, beside, np.maximum(beside, within) * np.exp(-gaps_m / _NEAR_M))


def _resting(
    table: PlaceTable, named: np.ndarray, anchor: int, gaps_m: np.ndarray, least: float
) -> np.ndarray:
    support = table.things[anchor]
    rests = np.exp(-gaps_m / _ON_M) * (table.tops > support.ymin + _LOWEST_SUPPORT_M)
    if not table.is_uncertain:  # boxes from labels are tight enough for the exact test
        rests *= _LOOSELY * (table.bottoms > table.floor_y + _ON_M) * (table.bottoms < support.ymax + _ON_M)
        rows = np.flatnonzero(named * (gaps_m == 0))
        rests[[row for row in rows if rests_on(table.things[row], support)]] = 1
    return (rests >= least) * (rests + MISSED)


def _between(table: PlaceTable, one: int, other: int) -> np.ndarray:
    line = table.centres[other] - table.centres[one]
    offsets = table.centres - table.centres[one]
    along = offsets @ line / max(line @ line, MISSED)
    aside_m = np.linalg.norm(offsets - along[:, None] * line, axis=1)
    is_between = (along > 0) & (along < 1) & (aside_m < _BESIDE_M)
    is_between[[one, other]] = False
    together = table.shares_a_room(one) & table.shares_a_room(other) | table.is_room
    return is_between * together * np.exp(-aside_m / _ASIDE_M)


def _first(chances: np.ndarray, measures: np.ndarray) -> np.ndarray:
    """The chance that each thing is one, and that none with a clearly lower measure is."""
    order = np.argsort(measures, kind="stable")
    none_yet = np.append(1, np.cumprod(1 - chances[order].clip(0, 1)))
    return chances * none_yet[np.searchsorted(measures[order], measures - TIE_M)]
