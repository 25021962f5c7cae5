"""What furniture tells of the floors, where there are only boxes: their heights, and which way is up."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from navmind.core.records import MAX_COORDINATE_M, SceneObject
from navmind.core.storeys import STOREY_GAP_M, levels
from navmind.core.things import kind_of
from navmind.mapping.cleaning import foreground
from navmind.mapping.landmarks import could_be_landmark

_LEAST_M3 = 0.1  # of furniture on a storey
_LOWEST_UNKNOWN_M = 0.45  # anything flatter may hang from the ceiling
_LEVEL_M = 0.15
_ENOUGH_PIECES = 3
_BY_CHANCE = 0.15  # the share of pairs that may line up along walls


def _may_stand(obj: SceneObject) -> bool:
    """Whether its base is likely to be on a floor."""
    kind = kind_of(obj.label)
    return kind == "furniture" or (kind is None and obj.ymax - obj.ymin >= _LOWEST_UNKNOWN_M)


def floor_heights(objects: Sequence[SceneObject]) -> list[float]:
    """The heights at which tidy furniture stands, from the lowest up; at least one."""
    large = [obj for obj in foreground(objects) if could_be_landmark(obj)]
    standing = [obj for obj in large if _may_stand(obj) and abs(obj.ymin) <= MAX_COORDINATE_M]
    bases = np.array([obj.ymin for obj in standing])
    # By volume, so that a table's top, annotated without its legs, counts for little.
    volumes = np.array([obj.box.area * (obj.ymax - obj.ymin) for obj in standing])
    found = sorted(round(height, 2) + 0.0 for height in levels(bases, volumes, _LEAST_M3, STOREY_GAP_M))
    return found or [min((obj.ymin for obj in large), default=0.0)]


def looks_z_up(objects: Sequence[SceneObject]) -> bool:
    """Whether the bases of tidy furniture are level in z far more often than in y."""
    standing = [obj for obj in objects if kind_of(obj.label) == "furniture"]
    if len(standing) < _ENOUGH_PIECES:  # the labels may be in another language
        standing += [obj for obj in foreground(objects) if not kind_of(obj.label) and could_be_landmark(obj)]
    # Two pieces alone that are a storey apart may well share a z.
    if len(standing) < 2 or (len(standing) == 2 and abs(standing[0].ymin - standing[1].ymin) >= STOREY_GAP_M):
        return False
    in_y, in_z = _level_share([obj.ymin for obj in standing]), _level_share([obj.zmin for obj in standing])
    return in_z > max(2 * in_y, _BY_CHANCE)


def _level_share(bases: Sequence[float]) -> float:
    """The share of pairs that are level with one another."""
    ordered, count = np.sort(bases), len(bases)
    pairs = np.searchsorted(ordered, ordered + _LEVEL_M, side="right") - np.arange(1, count + 1)
    return float(pairs.sum() / (count * (count - 1) / 2))
