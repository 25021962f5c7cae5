"""A way as a few turns and straight walks in round numbers, clear of the floor's edge where there is room.

Each move is aimed from where the rounded moves before it lead, so rounding errors do not add up, and it is
that rounded move which is checked against the floor.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from navmind.core.floor import Floor
from navmind.core.geometry import BEARINGS, Point, advance, bearing_deg, left_turn_deg
from navmind.mapping.corners import with_slack

_CLEAR_M = 0.2  # a floor seen in depth is some centimetres off, and so is whoever follows the words
_FREE_ENDS_M = 0.3  # a route may begin and end at the floor's edge
_SHIFTS_M, _LAST_SHIFTS_M = (0.2, 0.4), (0.08,)
_SPACING_M = 0.8
_MOST_MISS_M = 0.15
_SHORT_MOVE_M = 0.35
_TARGETS, _TRIED, _REMEMBERED = 3, 2, 80  # near each point; ways to each target; ways in all
# Costs, in metres of detour.
_ANGLE_COSTS_M = {10: 0.0, 5: 0.2, 1: 0.8}  # by the degrees to which a turn is rounded
_MOVE_COST_M, _GRAZE_COST_M, _BLOCKED_COST_M = 1.5, 8.0, 30.0
_STOP_MISS_COST, _GOAL_MISS_COST = 1.0, 4.0  # for each metre


class Move(NamedTuple):
    """A turn on the spot, then a straight walk."""

    left_deg: int
    distance_m: float
    start: Point
    end: Point
    yaw_deg: float


class _Way(NamedTuple):
    cost_m: float
    point: Point
    yaw_deg: float
    moves: tuple[tuple[int, Move], ...] = ()
    """Each with the index of its leg."""


class _Space:
    """A floor to measure on. Its geometry is its own, since threads may not share a prepared one."""

    def __init__(self, floor: Floor, origin: Point) -> None:
        polygon = shapely.Polygon(floor.outline, floor.holes)
        self._inside, self._edge = with_slack(polygon), polygon.boundary
        shapely.prepare(self._edge)
        # Someone who stands off the floor that was seen is taken to walk from its nearest point.
        self._origin, self._entry = origin, shapely.shortest_line(polygon, shapely.Point(origin)).coords[0]

    def clearance_m(self, shapes: np.ndarray) -> np.ndarray:
        # GEOS crashes the process on the shortest line from a prepared shape to a line with no length.
        shapes = np.where(shapely.length(shapes) > 0, shapes, shapely.centroid(shapely.envelope(shapes)))
        return shapely.length(shapely.shortest_line(self._edge, shapes))

    def around(self, point: Point, shifts_m: Sequence[float]) -> list[Point]:
        """The points with most room among those near a point and in sight of it."""
        near = np.array([advance(point, bearing, shift_m) for shift_m in shifts_m for bearing in BEARINGS])
        near = near[shapely.covers(self._inside, shapely.linestrings([(point, other) for other in near]))]
        room_m = np.minimum(self.clearance_m(shapely.points(near)), 2 * _CLEAR_M).round(3)
        return [(x, z) for x, z in near[np.argsort(-room_m, kind="stable")[:_TARGETS]].tolist()]

    def costs_m(self, segments: Sequence[tuple[Point, Point]], ends_route: bool) -> np.ndarray:
        """What each segment costs for passing near the edge: infinity if it leaves the floor."""
        lines = np.array(segments, float)
        is_first = (lines[:, 0] == self._origin).all(axis=1)
        lines[is_first, 0] = self._entry
        is_clear = shapely.covers(self._inside, shapely.linestrings(lines))
        along = lines[:, 1] - lines[:, 0]
        free = along * (_FREE_ENDS_M / np.maximum(np.hypot(*along.T), 2 * _FREE_ENDS_M + 0.01))[:, None]
        lines += np.stack([free * is_first[:, None], -free * ends_route], axis=1)
        lack = 1 - np.minimum(self.clearance_m(shapely.linestrings(lines[is_clear])) / _CLEAR_M, 1)
        costs_m = np.full(len(lines), math.inf)
        costs_m[is_clear] = _GRAZE_COST_M * lack**2
        return costs_m


def moves_along(legs: Sequence[Sequence[Point]], yaw_deg: float, floor: Floor | None) -> list[list[Move]]:
    """At least one move for each leg, which is given as the corners of a shortest path, with both ends.

    A beam search over points near the corners and the stops. It may skip a corner, but not a stop.
    """
    space = _Space(floor, legs[0][0]) if floor else None
    ways = [on_path := _Way(0.0, legs[0][0], yaw_deg)]
    for index, leg in enumerate(legs):
        for point in _tight_points(leg, space):
            reached = _reach(point, ways, on_path, space, index)
            ways, on_path = [*ways, *reached][-_REMEMBERED:], reached[0]
        is_goal = index == len(legs) - 1
        ways = _reach(leg[-1], ways, on_path, space, index, is_stop=True, is_goal=is_goal)
        on_path = ways[0]
    best = min(ways, key=lambda way: way.cost_m)
    return [[move for its_leg, move in best.moves if its_leg == index] for index in range(len(legs))]


def rounded_turn(yaw_deg: float, target_deg: float, unit_deg: int) -> int:
    """The turn to the left, in whole units."""
    return round(left_turn_deg(yaw_deg, target_deg) / unit_deg) * unit_deg


def _tight_points(leg: Sequence[Point], space: _Space | None) -> list[Point]:
    """A leg's corners, and the points between them that are near the edge."""
    if space is None:
        return []
    points = shapely.get_coordinates(shapely.segmentize(shapely.LineString(leg), _SPACING_M))[1:-1]
    is_tight = space.clearance_m(shapely.points(points)) < 1.5 * _CLEAR_M
    return [(x, z) for (x, z), tight in zip(points.tolist(), is_tight) if tight or (x, z) in leg]


def _reach(
    point: Point,
    ways: Sequence[_Way],
    on_path: _Way,
    space: _Space | None,
    leg: int,
    is_stop: bool = False,
    is_goal: bool = False,
) -> list[_Way]:
    """The cheapest way, one move longer, to ``point`` and then to each target near it that can be reached.

    ``on_path`` ends at the path's point before this one. Going on from there is allowed even if rounding
    takes the move off the floor, so that a gap too narrow for round numbers is still told.
    """
    targets = [point, *(space.around(point, _LAST_SHIFTS_M if is_goal else _SHIFTS_M) if space else [])]

    def edge_costs_m(segments: Sequence[tuple[Point, Point]]) -> np.ndarray:
        return space.costs_m(segments, is_goal) if space else np.zeros(len(segments))

    unrounded_m = np.array([way.cost_m + math.dist(way.point, target) for target in targets for way in ways])
    unrounded_m += edge_costs_m([(way.point, target) for target in targets for way in ways])
    options = [(0, on_path, _move(on_path, point, 1), _ANGLE_COSTS_M[1])]
    for index, costs_m in enumerate(unrounded_m.round(6).reshape(len(targets), -1)):
        tried = [ways[row] for row in np.argsort(costs_m, kind="stable")[:_TRIED] if costs_m[row] < math.inf]
        options += [(index, way, *told) for way in tried for told in _moves(way, targets[index])]
    edges_m = edge_costs_m([(move.start, move.end) for _, _, move, _ in options]).tolist()
    edges_m[0] = min(edges_m[0], _BLOCKED_COST_M)

    miss_cost = _GOAL_MISS_COST if is_goal else _STOP_MISS_COST * is_stop
    best: dict[int, _Way] = {}
    for (index, way, move, angle_cost_m), edge_cost_m in zip(options, edges_m):
        cost_m = way.cost_m + move.distance_m + angle_cost_m + edge_cost_m
        cost_m += _MOVE_COST_M * (2 if move.distance_m < _SHORT_MOVE_M else 1)
        cost_m = round(cost_m + miss_cost * math.dist(move.end, point), 6)
        if cost_m < (best[index].cost_m if index in best else math.inf):
            best[index] = _Way(cost_m, move.end, move.yaw_deg, (*way.moves, (leg, move)))
    return list(best.values())


def _moves(way: _Way, target: Point) -> Iterator[tuple[Move, float]]:
    """The distinct moves that end near a target, the roundest first, each with its angle's cost."""
    turns = set()
    for unit_deg, cost_m in _ANGLE_COSTS_M.items():
        move = _move(way, target, unit_deg)
        miss_m = math.dist(move.end, target)
        if miss_m <= _MOST_MISS_M and move.left_deg not in turns:
            turns.add(move.left_deg)
            yield move, cost_m
        if miss_m <= _MOST_MISS_M / 3:
            return


def _move(way: _Way, target: Point, unit_deg: int) -> Move:
    left_deg = rounded_turn(way.yaw_deg, bearing_deg(way.point, target), unit_deg)
    distance_m, yaw_deg = max(round(math.dist(way.point, target), 1), 0.1), way.yaw_deg + left_deg
    return Move(left_deg, distance_m, way.point, advance(way.point, yaw_deg, distance_m), yaw_deg)
