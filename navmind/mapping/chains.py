"""Landmark reasoning chains: few short, nearly straight legs that follow a shortest path."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress

import networkx as nx
import numpy as np
import shapely
from scipy.sparse import csgraph, csr_matrix
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from navmind.core.floor import Paths, geodesic_m
from navmind.core.geometry import Box, Point, bearing_deg, nearest_bearing, path_length, waypoint
from navmind.core.records import MAX_STEPS, PASSAGE, Step
from navmind.mapping.stops import PASSAGE_COST_M, Stop

MAX_LEG_M = 4.0
_LEG_RATIO, _LEG_SLACK_M = 1.1, 0.25

_CORRIDOR_M = 1.2
_DETOUR = 1.2
_SLACKS_M = (0.5, 1.2, 2.5, 6.0, math.inf)
_CUE_SPOT_M = 0.75
_PASSAGE_SPACING_M = 1.5
_PASSAGE_HALF_M = 0.2
_MOST_PREPARED = 20_000


class ChainFinder:
    def __init__(self, landmarks: Sequence[Stop], objects: Sequence[Stop], paths: Paths) -> None:
        self._landmarks = landmarks
        # Objects crowd together, and one cue in a spot is enough: the largest.
        smallest_first = sorted(objects, key=lambda stop: (-stop.cost_m, stop.step.bbox.area))
        spots = {
            (stop.point[0] // _CUE_SPOT_M, stop.point[1] // _CUE_SPOT_M): stop for stop in smallest_first
        }
        self._objects = list(spots.values())
        self._paths = paths
        self._leg_m = lru_cache(maxsize=200_000)(self._measure_leg)

    def prepare(self) -> None:
        """Measure the legs between landmarks now, unless they are very many, so that no search waits."""
        points = sorted(stop.point for stop in self._landmarks)
        tree = cKDTree(np.reshape(points, (-1, 2)))
        if tree.count_neighbors(tree, MAX_LEG_M) <= 2 * _MOST_PREPARED:
            for a, b in tree.query_pairs(MAX_LEG_M):
                self._leg_m(points[a], points[b])

    def find(self, path: Sequence[Point], goals: Sequence[Stop]) -> list[Step] | None:
        """A chain along ``path`` to one of the ``goals``, with cues only if landmarks do not suffice."""
        line = shapely.LineString(path)
        if line.length > MAX_STEPS * MAX_LEG_M:
            return None
        chain = self._cheapest(line, self._landmarks, goals)
        if not chain or path_length([path[0], *(stop.point for stop in chain)]) > _DETOUR * line.length:
            chain = self._cheapest(line, [*self._landmarks, *self._objects, *self._passages(line)], goals)
        return [stop.step for stop in chain] or None

    def _cheapest(
        self, line: shapely.LineString, options: Sequence[Stop], goals: Sequence[Stop]
    ) -> list[Stop]:
        """A* over the stops near the line, in their order along it. Legs are measured only when reached."""
        near = shapely.dwithin(
            line, shapely.points(np.reshape([s.point for s in options], (-1, 2))), _CORRIDOR_M
        )
        stops = [*compress(options, near), *goals]
        # The start comes last, so that a stop's index is its node.
        points = [*(stop.point for stop in stops), line.coords[0]]
        start, end, first_goal = len(stops), len(stops) + 1, len(stops) - len(goals)

        along_m = (
            shapely.line_locate_point(line, shapely.points(points)) if line.length else np.zeros(len(points))
        )
        along_m[first_goal:start], along_m[start] = math.inf, -math.inf
        straight_m = cdist(points, points)
        onward = (straight_m <= MAX_LEG_M) & (along_m[:, None] < along_m)
        # What legs and chains would cost with no walls. So tight a bound leaves few legs to measure.
        least_m = np.where(onward, straight_m + np.array([*(stop.cost_m for stop in stops), 0]), 0)
        ends, legs = range(first_goal, start), csr_matrix(least_m)
        behind_m, ahead_m = (
            csgraph.dijkstra(legs, indices=start),
            csgraph.dijkstra(legs.T, indices=ends, min_only=True),
        )
        through_m = np.where(onward, behind_m[:, None] + least_m + ahead_m, math.inf)
        remaining_m = [*ahead_m.tolist(), 0.0]

        def cost_m(a: int, b: int, _: object = None) -> float | None:
            if b == end:
                return 0.0
            leg_m = self._leg_m(*sorted((points[a], points[b])))
            return None if leg_m is None else leg_m + stops[b].cost_m

        for slack_m in _SLACKS_M:
            # A chain within the bound is the cheapest of all, since any with a leg left out costs more.
            bound_m = remaining_m[start] + slack_m
            graph = nx.DiGraph([(goal, end) for goal in ends])
            graph.add_node(start)
            graph.add_edges_from(np.argwhere(through_m < bound_m).tolist())
            with suppress(nx.NetworkXNoPath):
                nodes = nx.astar_path(graph, start, end, lambda node, _: remaining_m[node], cost_m)
                if sum(cost_m(a, b) or 0 for a, b in zip(nodes, nodes[1:])) <= bound_m:
                    return [stops[node] for node in nodes[1:-1]]
        return []

    def _measure_leg(self, a: Point, b: Point) -> float | None:
        leg_m = geodesic_m(self._paths, a, [b], min(MAX_LEG_M, _LEG_RATIO * math.dist(a, b) + _LEG_SLACK_M))
        return leg_m if leg_m < math.inf else None

    def _passages(self, line: shapely.LineString) -> Iterator[Stop]:
        """Cues at the path's bends and along its straights, each a small box just behind its waypoint."""
        # GEOS refuses to divide a line with no length.
        points = list(shapely.segmentize(line, _PASSAGE_SPACING_M).coords) if line.length else []
        for before, (x, z) in zip(points, points[1:-1]):
            rel = nearest_bearing(bearing_deg(before, (x, z)))
            dx, dz = waypoint(Box.around((0, 0), _PASSAGE_HALF_M, _PASSAGE_HALF_M), rel)
            centre = round(x - dx, 1), round(z - dz, 1)
            box = Box.around(centre, _PASSAGE_HALF_M, _PASSAGE_HALF_M).rounded(1)
            point = self._paths.snap(waypoint(box, rel))
            if point:
                yield Stop(Step(lm=None, sem=PASSAGE, rel=rel, bbox=box), point, PASSAGE_COST_M)
