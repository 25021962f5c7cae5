"""Time and memory to load and plan in made-up places at the limits of a saved place.

Usage: python scripts/benchmark_large_places.py [NAME...]

Each place is loaded in a process of its own. Times are CPU seconds, without imports.
"""

from __future__ import annotations

import argparse
import math
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import shapely
from tabulate import tabulate

from navmind import NoRoute, Pose, load_planner
from navmind.core.floor import Floor
from navmind.core.geometry import Box, advance
from navmind.core.seeds import stream
from navmind.planners.memory import Memory
from navmind.planners.world2mind import World2MindPlanner
from navmind.world2mind.reconstruction.scene import MAX_INSTANCES, MAX_SIGHTINGS, Instance, Scene

ROUTES = 10
WALL_POINTS = 200_000


def pillars() -> shapely.Polygon:
    """An open hall, 72 m square, with 1,225 pillars a little out of line."""
    centres = np.array(list(product(range(2, 72, 2), repeat=2))) + stream("pillars").uniform(
        -0.4, 0.4, (1225, 2)
    )
    return shapely.box(0, 0, 72, 72) - shapely.union_all(shapely.box(*(centres - 0.2).T, *(centres + 0.2).T))


def jagged() -> shapely.Polygon:
    """A round hall, 80 m across, whose 2,450 teeth all see one another but for a screen in the middle."""
    hall = shapely.Polygon([advance((0, 0), 360 * n / 4900, 40 + 0.3 * (n % 2)) for n in range(4900)])
    return hall - shapely.box(-0.2, -30, 0.2, 30)


def maze(side: int = 53) -> shapely.Polygon:
    """Corridors 0.8 m wide, with one way between any two points."""
    grid, rng = nx.grid_2d_graph(side, side), stream("maze")
    nx.set_edge_attributes(grid, {edge: rng.random() for edge in grid.edges}, "weight")
    ends = np.sort(np.array(nx.minimum_spanning_tree(grid).edges), axis=1)
    return shapely.union_all(shapely.box(*(ends[:, 0] - 0.4).T, *(ends[:, 1] + 0.4).T)).simplify(0)


def scene_on(
    polygon: shapely.Polygon, objects: int = 100, heaped: bool = False, walls: bool = False
) -> Scene:
    """Thirty tables, and boxes that are spread over the floor or ``heaped`` round the tables."""
    floor, rng = Floor.from_polygon(polygon, 0), stream("objects")
    centres = rng.uniform(polygon.bounds[:2], polygon.bounds[2:], (objects, 2))
    if heaped:
        centres[30:] = centres[rng.integers(30, size=objects - 30)] + rng.uniform(
            -1.4, 1.4, (objects - 30, 2)
        )
    instances = []
    for id, centre in enumerate(map(floor.nearest, centres.tolist())):
        label, half_m = ("table", 0.4) if id < 30 else ("box", 0.1)
        box = Box.around(centre, half_m, half_m).rounded(2)
        cameras = (advance(centre, 360 * n / MAX_SIGHTINGS, 2) for n in range(MAX_SIGHTINGS))
        seen_from = [(camera, box.nearest(camera)) for camera in cameras]
        instances.append(
            Instance(id=id, label=label, ymin=0, ymax=0.7, outline=(), seen_from=seen_from, **box._asdict())
        )
    edge = polygon.buffer(0.05, join_style="mitre").boundary
    points = (
        shapely.get_coordinates(edge.segmentize(edge.length / WALL_POINTS))[:WALL_POINTS] if walls else []
    )
    return Scene(instances=instances, floor=floor, walls=np.round(points, 3).tolist())


PLACES = {
    "pillars": lambda: scene_on(pillars()),
    "jagged": lambda: scene_on(jagged()),
    "maze": lambda: scene_on(maze()),
    "objects": lambda: scene_on(pillars(), MAX_INSTANCES),
    "heaps": lambda: scene_on(maze(), MAX_INSTANCES, heaped=True),
    "walls": lambda: scene_on(maze(), walls=True),
    "all": lambda: scene_on(pillars(), MAX_INSTANCES, walls=True),
}


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(memory: Path, starts: Sequence[Pose]) -> list[object]:
    planner, began = load_planner("world2mind"), time.process_time()
    place = planner.load(memory)
    load_s, route_s, found = time.process_time() - began, [], 0
    for goal, start in enumerate(starts):
        began = time.process_time()
        with suppress(NoRoute):
            found += bool(place.route(start, f"#{goal}"))
        route_s.append(time.process_time() - began)
    return [load_s, np.median(route_s), max(route_s), f"{found}/{len(starts)}", math.ceil(peak_mb())]


def save(name: str, memory: Path) -> tuple[list[object], list[Pose]]:
    """Write a place, and give its sizes and the starts of its routes."""
    scene = PLACES[name]()
    assert scene.floor
    memory.write_text(Memory.of(World2MindPlanner.identity, "y", [], scene=scene).model_dump_json())
    corners = sum(map(len, (scene.floor.outline, *scene.floor.holes)))
    starts = [Pose(x=x, y=0, z=z, yaw=0) for x, z in (one.box.centre for one in scene.instances[-ROUTES:])]
    return [name, corners, len(scene.instances), len(scene.walls)], starts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PLACES), help=f"Any of {', '.join(PLACES)}.")
    names, rows = parser.parse_args().names, []
    pool = multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        for name in names:
            sizes, starts = save(name, memory := Path(folder, "place.json"))
            rows.append([*sizes, *pool.apply(measure, (memory, starts))])
    headings = "place, corners, objects, wall points, load s, median route s, slowest s, found, peak MB"
    print(tabulate(rows, headings.split(", "), floatfmt=".2f"))


if __name__ == "__main__":
    main()
