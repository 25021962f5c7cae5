"""The embedded navigator: a greedy walker with discrete actions, along exact shortest paths."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor
from navmind.core.geometry import Point, advance, bearing_deg, left_turn_deg, path_length
from navmind.mapping.corners import SLACK_M
from navmind.mapping.paths import PolygonPaths
from navmind.navigation.navigator import Walk, continue_along

_CORNERS_AHEAD = 6
_FULL_GAIN = 0.9
_MARGIN_M = 0.02  # on bounds that the slack blurs


class _Route(NamedTuple):
    path: list[Point]
    length_m: float
    least_m: float
    """No path between its ends is shorter."""

    @classmethod
    def shortest(cls, path: list[Point]) -> _Route:
        length_m = path_length(path)
        return cls(path, length_m, length_m)

    def bound_m(self, point: Point) -> float:
        """A lower bound on the path to the goal from a point in sight of the route's start."""
        return self.least_m - math.dist(self.path[0], point) - _MARGIN_M


class PolygonNavigator(PolygonPaths):
    def __init__(self, floor: Floor, agent: Agent) -> None:
        super().__init__(floor, most_tabled=math.inf)  # each step asks for the way on from every corner
        self._agent = agent
        self._onward = lru_cache(maxsize=4)(self._table.ways_to)
        widest = round(180 / agent.turn_deg)
        self._turns = sorted(range(1 - widest, widest + 1), key=abs)

    def elevation(self, point: Point) -> float:
        return self.floor.height

    def step(self, start: Point, yaw_deg: float, distance_m: float) -> Point:
        end = advance(start, yaw_deg, distance_m)
        if self._corners.clear([(start, end)])[0]:
            return end
        # As in Habitat: the nearest point that can be reached inside the circle which the step spans.
        circle = shapely.Point(advance(start, yaw_deg, distance_m / 2)).buffer(distance_m / 2 + SLACK_M)
        parts = shapely.get_parts(shapely.intersection(self.floor.polygon, circle))
        parts = parts[shapely.distance(parts, shapely.Point(start)) <= SLACK_M]
        return shapely.shortest_line(parts[0], shapely.Point(end)).coords[0] if len(parts) else start

    def walk(self, start: Point, yaw_deg: float, goal: Point) -> Walk:
        path = self._path(start, goal)
        if not path:
            return Walk([start], yaw_deg, arrived=False)
        points, route = [start], _Route.shortest(path)
        while route.length_m >= self._agent.arrival_m:
            rest, yaw_deg = self._best_step(route, yaw_deg)
            if rest is None:
                return continue_along(Walk(points, yaw_deg, arrived=False), route.path, self._agent)
            route = rest
            points.append(route.path[0])
        return Walk(points, yaw_deg, arrived=True)

    def _best_step(self, route: _Route, yaw_deg: float) -> tuple[_Route | None, float]:
        """Turn and step so as to shorten ``route``: what is left of it, or ``None`` if nothing helps."""
        step_m, turn_deg = self._agent.step_m, self._agent.turn_deg
        aim = round(left_turn_deg(yaw_deg, bearing_deg(route.path[0], _along(route.path, step_m))) / turn_deg)
        best, best_yaw, best_gain_m = None, yaw_deg, 0.02 * step_m
        for turns in self._turns:
            heading = (yaw_deg + (aim + turns) * turn_deg) % 360
            rest = self._step(route, heading, route.length_m - best_gain_m)
            if rest and route.length_m - rest.length_m > best_gain_m:
                best, best_yaw, best_gain_m = rest, heading, route.length_m - rest.length_m
            if best_gain_m > _FULL_GAIN * step_m or (best_gain_m > 0.5 * step_m and abs(turns) > 2):
                break
        return best, best_yaw

    def _step(self, route: _Route, yaw_deg: float, to_beat_m: float) -> _Route | None:
        """The route on from one step ahead; ``None`` may stand for one no shorter than ``to_beat_m``."""
        here = route.path[0]
        end = advance(here, yaw_deg, self._agent.step_m)
        moved, rest = self._rejoin(route, end)
        if not moved:  # as in Habitat, an agent that walks into a wall slides along it
            end = self.floor.nearest(end)
            if route.bound_m(end) > to_beat_m:
                return None
            moved, rest = self._rejoin(route, end)
        if not moved:
            end, rest = here, self._rejoin(route, here)[1]
        # Most steps keep to the route, and need no new search.
        if rest and route.length_m - rest.length_m > _FULL_GAIN * self._agent.step_m:
            return rest
        return self._reroute(end, route.path[-1], route.bound_m(end), to_beat_m)

    def _rejoin(self, route: _Route, point: Point) -> tuple[bool, _Route | None]:
        """Whether the way to ``point`` is clear, and the route from there by the last corner in sight."""
        path, bound_m = route.path, route.bound_m(point)
        ahead, tail_m = [], route.length_m
        for index in range(1, min(len(path), _CORNERS_AHEAD)):
            tail_m -= math.dist(path[index - 1], path[index])
            if math.dist(point, path[index]) + tail_m >= bound_m:
                ahead.append(index)
        moved, *seen = self._corners.clear(
            [(path[0], point), *((point, path[index]) for index in ahead)]
        ).tolist()
        if not any(seen):
            return moved, None
        rest = [point, *path[max(compress(ahead, seen)) :]]
        return moved, _Route(rest, path_length(rest), route.least_m - math.dist(path[0], point))

    def _reroute(self, start: Point, goal: Point, least_m: float, most_m: float) -> _Route | None:
        """`_path`, for a length that is known to lie within bounds. They leave few sight lines to test."""
        onward_m, lasts = self._onward(goal)
        via_m = np.hypot(self._corners.x - start[0], self._corners.z - start[1]) + onward_m
        (firsts,) = ((least_m <= via_m) & (via_m <= most_m)).nonzero()
        ways = [(via_m[first], first) for first in firsts.tolist() if self._corners.grazes(start, first)]
        ends = [goal] * (least_m <= math.dist(start, goal) <= most_m)
        direct = len(ends)
        ends += [self._corners.points[first] for _, first in ways]
        seen = self._corners.clear([(start, end) for end in ends]).tolist() if ends else []
        if not any(seen):
            return None
        if direct and seen[0]:
            return _Route.shortest([start, goal])
        _, first = min(compress(ways, seen[direct:]))
        return _Route.shortest([start, *self._table.chain(first, lasts[first]), goal])


def _along(path: Sequence[Point], distance_m: float) -> Point:
    """The point that far along ``path``, or its end."""
    for (x, z), (next_x, next_z) in zip(path, path[1:]):
        dx, dz = next_x - x, next_z - z
        length_m = math.sqrt(dx * dx + dz * dz)
        if length_m > distance_m:
            return x + distance_m / length_m * dx, z + distance_m / length_m * dz
        distance_m -= length_m
    return path[-1]
