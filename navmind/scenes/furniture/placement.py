"""Find places for groups of furniture that leave a room walkable.

Objects on the floor are under 0.03 m or over 0.45 m high, because Recast climbs what lies in between.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
import shapely

from navmind.core.geometry import Box, advance
from navmind.scenes.building.plan import Wall
from navmind.scenes.shapes import Piece, Span, box, piece, yaw_matrix

Group = list[Piece]
Preference = Literal["middle", "corner", "any"]

WALKWAY_M = 0.6
"""Walkways join the doorways and the main furniture, so that rooms and landmarks can all be reached."""
WALL_GAP_M = 0.02  # clears the skirting board
_CLEAR = ""
_RUG_TOP_M = 0.03
# A gap is too tight to enter or plainly wide enough: between the two, navmesh bakers disagree.
_SLIT_M = (0.13, 0.45)
_TRIES = 8
_XZ = slice(0, 3, 2)


def keep_clear(x: Span, z: Span, y: Span = (0, 1.9)) -> Piece:
    """Space that no other group may enter. If it is on the floor, one must be able to walk there."""
    return piece(_CLEAR, box(x, y, z, (0, 0, 0)))


def with_access(*group: Piece) -> Group:
    """The group, with room to stand in front of its first piece."""
    (left, _, _), (right, _, front) = group[0].shape.bounds
    return [*group, keep_clear((left, right), (front, front + WALKWAY_M + 0.02))]


def moved(group: Group, x: float = 0, y: float = 0, z: float = 0, yaw_deg: float = 0) -> Group:
    return [member.at(x, y, z, yaw_deg) for member in group]


class Space:
    """A room as it fills up."""

    def __init__(self, interior: Box, walls: list[Wall], height: float, rng: np.random.Generator) -> None:
        self.interior, self.walls, self.height, self._rng = interior, walls, height, rng
        self._members: Group = []
        self._limits = np.array([[interior.xmin, interior.zmin], [interior.xmax, interior.zmax]])

    @property
    def pieces(self) -> Group:
        return [member for member in self._members if member.label != _CLEAR]

    def fix(self, group: Group) -> None:
        """Add a group, already in the world frame, without any check."""
        self._members += group

    def depth_from(self, wall: Wall) -> float:
        return self.interior.size[0 if wall.yaw_deg % 180 else 1]

    def against_wall(self, group: Group, prefer: Preference = "any", walls: Sequence[Wall] = ()) -> bool:
        required = _bounds([member for member in group if not member.optional])
        left, right = required[:, 0, 0].min(), required[:, 1, 0].max()
        spots, costs = [], []
        for wall in walls or self.walls:
            slack = (wall.length - (right - left)) / 2 - WALL_GAP_M
            if slack >= 0:
                shifts = np.linspace(-slack, slack, 2 * int(slack / 0.08) + 3)
                along = np.outer(shifts - (left + right) / 2, advance((0, 0), wall.yaw_deg + 90, 1))
                spots.append((wall.yaw_deg, along + advance(wall.origin, wall.yaw_deg, WALL_GAP_M)))
                cost = {"middle": np.abs(shifts), "corner": slack - np.abs(shifts), "any": 0 * shifts}[prefer]
                costs.append(cost + self._rng.random() * 0.5 + self._rng.random(len(shifts)) * 0.1)
        return bool(spots) and self._settle(group, spots, np.concatenate(costs))

    def in_the_open(self, group: Group) -> bool:
        """Add a group as near the middle as it fits, lengthwise if it can."""
        axes = [np.arange(-(side // 0.4), side // 0.4 + 1) * 0.15 for side in self.interior.size]
        offsets = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        yaws = (0, 90) if self.interior.size[0] > self.interior.size[1] else (90, 0)
        distance = np.hypot(*offsets.T)
        spots = [(yaw_deg, offsets + self.interior.centre) for yaw_deg in yaws]
        return self._settle(group, spots, np.concatenate([distance, distance + 0.6]))

    def exactly(self, group: Group) -> bool:
        """Add a group, already in the world frame, if it fits there."""
        return self._settle(group, [(0, np.zeros((1, 2)))], np.zeros(1))

    def _settle(self, group: Group, spots: list[tuple[int, np.ndarray]], costs: np.ndarray) -> bool:
        local, bounds, poses = _bounds(group), [], []
        for yaw_deg, points in spots:
            offsets = np.stack([points[:, 0], np.zeros(len(points)), points[:, 1]], axis=1)
            bounds.append(np.sort(local @ yaw_matrix(yaw_deg), axis=1) + offsets[:, None, None])
            poses += [(*offset, yaw_deg) for offset in offsets.tolist()]
        candidates = np.concatenate(bounds)
        fits = self._fits(group, candidates)
        optional = np.array([member.optional for member in group])
        costs = np.where((fits | optional).all(axis=1), costs + 0.15 * (~fits).sum(axis=1), np.inf)
        order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
        # Neighbouring spots fail alike, so the few that are tried are spread over all that fit.
        for spot in order[:: max(1, len(order) // _TRIES)]:
            kept = [member for member, fit in zip(group, fits[spot]) if fit]
            if self._stays_walkable(kept, candidates[spot, fits[spot]]):
                self._members += moved(kept, *poses[spot])
                return True
        return False

    def _fits(self, group: Group, candidates: np.ndarray) -> np.ndarray:
        """[spot, member]: inside the room, touching nothing, and leaving no slit."""
        taken = _bounds(self._members)
        clear, rug, standing = _roles(group, candidates[0])
        taken_clear, taken_rug, taken_standing = _roles(self._members, taken)
        low, high = candidates[:, :, 0], candidates[:, :, 1]
        gap_x, gap_y, gap_z = (
            np.maximum(low[..., axis, None] - taken[:, 1, axis], taken[:, 0, axis] - high[..., axis, None])
            for axis in range(3)
        )
        solid = (rug[:, None] == taken_rug) & ~(clear[:, None] & taken_clear)
        collides = solid & (np.maximum(np.maximum(gap_x, gap_y), gap_z) < -0.001)
        slits = standing[:, None] & taken_standing & _is_slit(np.hypot(gap_x.clip(0), gap_z.clip(0)))
        margins = np.concatenate([low[..., _XZ] - self._limits[0], self._limits[1] - high[..., _XZ]], axis=2)
        by_the_walls = (margins < -0.001) | (standing[:, None] & _is_slit(margins))
        return ~(collides | slits).any(axis=2) & ~by_the_walls.any(axis=2)

    def _stays_walkable(self, group: Group, bounds: np.ndarray) -> bool:
        """Whether walkways still join all the floor that is kept clear, the doorways included."""
        if (bounds[:, 0, 1] > _RUG_TOP_M).all():
            return True
        bounds = np.concatenate([_bounds(self._members), bounds])
        clear, _, standing = _roles(self._members + group, bounds)
        inset = np.array([1, 1, -1, -1]) * (WALKWAY_M / 2 - 0.005)
        plan = bounds[:, :, _XZ].reshape(-1, 4)
        blocked = shapely.union_all(shapely.box(*(plan[standing] - inset).T))
        free = shapely.box(*(self._limits.ravel() + inset)).difference(blocked)
        targets = shapely.box(*plan[clear & (bounds[:, 0, 1] < _RUG_TOP_M)].T)
        return any(shapely.intersects(part, targets).all() for part in shapely.get_parts(free))


def _bounds(group: Group) -> np.ndarray:
    return np.array([member.shape.bounds for member in group]).reshape(-1, 2, 3)


def _roles(group: Group, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which members are space kept clear, which are rugs, and which stand on the floor."""
    clear = np.array([member.label == _CLEAR for member in group], bool)
    flush = np.array([member.label == "door" for member in group], bool)
    rug = bounds[:, 1, 1] < _RUG_TOP_M
    return clear, rug, ~clear & ~rug & ~flush & (bounds[:, 0, 1] < 2 * _RUG_TOP_M)


def _is_slit(gap: np.ndarray) -> np.ndarray:
    return (gap > _SLIT_M[0]) & (gap < _SLIT_M[1])
