"""Check on real navmeshes that any two points which Habitat joins by a level path are on one of our floors.

Usage: python scripts/check_navmeshes.py X.navmesh... [--pairs N] [--seed N]

It needs Habitat, but no scene and no GL. Habitat draws each pair's points, evenly over the whole navmesh, and
finds the path. A path is level if its corners' heights are within 0.5 m of each other, the limit by which
habitat-lab keeps a PointNav episode on one floor. Each level pair is then one of:

- joined: both points are on one floor, and its navigator finds the path too;
- on stairs: they are not, and a point is on a slope steeper than 1 in 5. A floor must end somewhere on those;
- on scraps: the pair is on an island of under 1 m², such as a seat;
- split: anything else. The exit status is 1 if there is one.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path

import habitat_sim
import numpy as np
import shapely

from navmind.core.embodiment import Agent
from navmind.core.floor import Floor
from navmind.core.storeys import on_floor
from navmind.reporting.table import Cell, Row, Table, grid
from navmind.sim.habitat_navigator import HabitatNavigator, islands, load_navmesh
from navmind.sim.recast import baked_for, level_surfaces
from navmind.sim.storeys import MIN_PATCH_M2

LEVEL_M, STAIRS_SLOPE = 0.5, 0.2
OUTCOMES = ("joined", "on stairs", "on scraps", "split")


def holds(floor: Floor, point: np.ndarray) -> bool:
    return on_floor(floor, *point) and shapely.dwithin(floor.polygon, shapely.Point(point[::2]), 0.01)


def is_on_stairs(triangles: np.ndarray, point: np.ndarray) -> bool:
    heights = triangles[..., 1]
    around = triangles[(heights.min(axis=1) - 0.01 <= point[1]) & (point[1] <= heights.max(axis=1) + 0.01)]
    under = around[shapely.intersects_xy(shapely.polygons(around[..., ::2]), *point[::2])]
    x, y, z = np.cross(under[:, 1] - under[:, 0], under[:, 2] - under[:, 0]).T
    return bool((np.hypot(x, z) > STAIRS_SLOPE * abs(y)).any())


def outcome(pathfinder: habitat_sim.PathFinder, navigators: list[HabitatNavigator], ends: np.ndarray) -> str:
    start, goal = (tuple(end[::2]) for end in ends)
    for navigator in navigators:
        if all(holds(navigator.floor, end) for end in ends):
            return "joined" if navigator.shortest_path(start, [goal]) else "split"
    if pathfinder.island_area(pathfinder.get_island(ends[0])) < MIN_PATCH_M2:
        return "on scraps"
    triangles = np.vstack(list(islands(pathfinder)))
    return "on stairs" if any(is_on_stairs(triangles, end) for end in ends) else "split"


def check(path: Path, pairs: int, seed: int) -> Counter[str]:
    pathfinder, agent = load_navmesh(path), baked_for(path, Agent())
    floors = [
        Floor.from_polygon(surface, height)
        for triangles in islands(pathfinder)
        for height, surface in level_surfaces(triangles)
    ]
    navigators = [HabitatNavigator(pathfinder, floor, agent) for floor in floors]
    pathfinder.seed(seed)
    counts: Counter[str] = Counter()
    for _ in range(pairs):
        ends = np.array([tuple(pathfinder.get_random_navigable_point()) for _ in range(2)])
        query = habitat_sim.ShortestPath()
        query.requested_start, query.requested_end = ends
        if pathfinder.find_path(query) and np.ptp([point[1] for point in query.points]) <= LEVEL_M:
            counts[outcome(pathfinder, navigators, ends)] += 1
    return counts


def row(name: str, counts: Counter[str]) -> Row:
    return [name, *(Cell(str(n)) for n in [sum(counts.values()), *(counts[key] for key in OUTCOMES)])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("navmeshes", type=Path, nargs="+")
    parser.add_argument("--pairs", type=int, default=2000, help="for each navmesh")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    rows, total = [], Counter()
    for path in args.navmeshes:
        counts = check(path, args.pairs, args.seed)
        total += counts
        rows.append(row(path.name, counts))
    rows.append(row("all", total))
    print(grid(Table(["navmesh", "level pairs", *OUTCOMES], rows)))
    return int(total["split"] > 0)


if __name__ == "__main__":
    sys.exit(main())
