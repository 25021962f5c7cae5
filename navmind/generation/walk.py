"""The tour's walk: stops that cover the floor, the paths between them, and a pose for every frame."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csgraph, csr_matrix
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor, Paths, geodesic_m
from navmind.core.geometry import Point, bearing_deg, left_turn_deg
from navmind.core.records import TourPose
from navmind.mapping.outlines import simplified
from navmind.navigation.polygon_navigator import PolygonNavigator

_SPEED_M_S = 0.5
_TURN_DEG_S = 40.0
_TURN_ON_THE_MOVE_DEG = 45.0
_CLOCK_S = 0.05
_SMOOTHING_S = 0.4

_GRID_M = 0.2
_VIEW_RANGE_M = 2.8
_SMALLEST_NOOK_M2 = 0.4
_BERTH_M = 0.18  # kept from walls where there is room, so that they do not fill the image
_MAX_CANDIDATES = 1500


def plan_walk(
    paths: Paths, agent: Agent, fps: int, rng: np.random.Generator, portable: bool = False
) -> list[TourPose]:
    stops = choose_stops(paths.floor, rng)
    return _poses(_legs(stops, paths, agent, portable), paths.floor.height, fps, rng)


def choose_stops(floor: Floor, rng: np.random.Generator) -> list[Point]:
    """Roomy points such that nearly all the floor is a short, straight walk from one of them."""
    xmin, zmin, xmax, zmax = floor.polygon.bounds
    grid = np.mgrid[xmin:xmax:_GRID_M, zmin:zmax:_GRID_M].reshape(2, -1).T + rng.uniform(0, _GRID_M, 2)
    cells = grid[shapely.contains_xy(floor.polygon, *grid.T)]
    i, j = cKDTree(cells).query_pairs(1.5 * _GRID_M, output_type="ndarray").T
    clear = shapely.covers(floor.polygon, shapely.linestrings(np.stack([cells[i], cells[j]], axis=1)))
    i, j = i[clear], j[clear]
    graph = csr_matrix((np.linalg.norm(cells[i] - cells[j], axis=1), (i, j)), shape=(len(cells),) * 2)

    clearance_m = floor.clearance(cells)
    roomy = np.flatnonzero(clearance_m >= min(_BERTH_M + 0.03, clearance_m.max()))
    candidates = rng.permutation(roomy)[:_MAX_CANDIDATES]
    on_foot_m = csgraph.dijkstra(graph, directed=False, indices=candidates, limit=_VIEW_RANGE_M)
    in_view = on_foot_m <= 1.09 * cdist(cells[candidates], cells) + 0.05  # a grid adds up to 8%
    appeal = np.minimum(clearance_m[candidates], 0.7) * rng.uniform(0.85, 1, len(candidates))

    stops: list[Point] = []
    unseen = np.ones(len(cells), bool)
    while True:
        gain_m2 = in_view[:, unseen].sum(axis=1) * _GRID_M**2
        worthwhile = gain_m2 >= _SMALLEST_NOOK_M2
        if stops and not worthwhile.any():
            return stops
        best = np.argmax(gain_m2 * (0.3 + appeal) * worthwhile)
        x, z = cells[candidates[best]].tolist()
        stops.append((x, z))
        unseen &= ~in_view[best]


def _legs(stops: list[Point], paths: Paths, agent: Agent, portable: bool) -> list[list[Point]]:
    """The shortest path to each stop in turn, nearest first. The first leg is its stop alone."""
    inset = simplified(paths.floor.polygon.buffer(-_BERTH_M, quad_segs=2), 0.02, portable)
    roomy = [
        PolygonNavigator(Floor.from_polygon(part, paths.floor.height), agent)
        for part in inset
        if part.area > 1
    ]
    legs, waiting = [[stops[0]]], stops[1:]
    while waiting:
        here = legs[-1][-1]
        stop = min(waiting, key=lambda stop: geodesic_m(paths, here, [stop]))
        waiting.remove(stop)
        ends = shapely.MultiPoint([here, stop])
        finder = next((part for part in roomy if part.floor.polygon.covers(ends)), paths)
        leg = finder.shortest_path(here, [stop])
        if leg:
            legs.append(leg)
    return legs


def _poses(legs: Sequence[list[Point]], height: float, fps: int, rng: np.random.Generator) -> list[TourPose]:
    """Walk each leg and turn a full circle at its end. The motion does not depend on the frame rate."""
    keys = [(0.0, *legs[0][0], rng.uniform(0, 360))]  # time, x, z and unwrapped yaw

    def turn(angle_deg: float) -> None:
        time_s, x, z, yaw = keys[-1]
        pause = abs(angle_deg) > _TURN_ON_THE_MOVE_DEG
        keys.append((time_s + (abs(angle_deg) / _TURN_DEG_S if pause else 1e-6), x, z, yaw + angle_deg))

    for leg in legs:
        for a, b in zip(leg, leg[1:]):
            if math.dist(a, b) > 0.01:
                turn(left_turn_deg(keys[-1][3], bearing_deg(a, b)))
            keys.append((keys[-1][0] + math.dist(a, b) / _SPEED_M_S + 1e-6, *b, keys[-1][3]))
        turn(float(rng.choice((-360, 360))))

    times, xs, zs, yaws = np.array(keys).T
    clock = np.arange(0, times[-1] + 1, _CLOCK_S)
    smooth = gaussian_filter1d(np.interp(clock, times, yaws), _SMOOTHING_S / _CLOCK_S, mode="nearest")
    return [
        TourPose(
            frame=frame,
            time=round(time_s, 3),
            x=round(np.interp(time_s, times, xs), 3),
            y=height,
            z=round(np.interp(time_s, times, zs), 3),
            yaw=round(np.interp(time_s, clock, smooth) % 360, 2) % 360,
        )
        for frame, time_s in enumerate(np.arange(math.ceil(times[-1] * fps) + 1) / fps)
    ]
