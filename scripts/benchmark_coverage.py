"""How many of the landmarks that can be seen from the floor a dataset's tours saw.

Usage: python scripts/benchmark_coverage.py DATA

The reference looks four ways from every point of a 0.6 m grid on the floor. It counts every thing
that could be a landmark, with no limit on their number. DATA must hold its scenes: procedural or ProcTHOR.
"""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import shapely

from navmind.core.embodiment import Camera
from navmind.core.records import SEEN_SHARE, Pose
from navmind.core.storeys import on_storey
from navmind.formats.dataset import Dataset
from navmind.generation.filming import SEEN_FRAMES
from navmind.mapping.cleaning import foreground, is_plausible, tidy
from navmind.mapping.landmarks import select_landmarks
from navmind.runtime.progress import progress
from navmind.scenes.layout import find_scenes
from navmind.sim.backends import open_simulator


def main() -> int:
    dataset = Dataset(Path(sys.argv[1]))
    camera = Camera(width=128, height=96)
    visible = missed = 0
    for files in progress(find_scenes([dataset.houses]), "Looking from everywhere", "scene"):
        tour = dataset.tour(f"{files.id}-f0")
        floor = tour.floor()
        xmin, zmin, xmax, zmax = floor.polygon.bounds
        grid = np.mgrid[xmin:xmax:0.6, zmin:zmax:0.6].reshape(2, -1).T + 0.3
        views: Counter[int] = Counter()
        with closing(open_simulator("embedded", files, camera, dataset.manifest.agent)) as simulator:
            for x, z in grid[shapely.contains_xy(floor.polygon, *grid.T)]:
                for yaw in (0, 90, 180, 270):
                    ids = simulator.observe(Pose(x=x, y=floor.height, z=z, yaw=yaw)).ids
                    views.update(np.flatnonzero(np.bincount(ids.ravel() + 1) >= SEEN_SHARE * ids.size) - 1)
            things = [
                tidy(thing) for thing in foreground(simulator.objects()) if views[thing.id] >= SEEN_FRAMES
            ]
        things = [thing for thing in things if is_plausible(thing) and on_storey(thing, floor.height)]
        landmarks = {thing.id for thing in select_landmarks(things, floor.height, len(things))}
        visible += len(landmarks)
        missed += len(landmarks - {thing.id for thing in tour.objects()})
    percent = 100 * (1 - missed / visible)
    print(f"The tours saw {visible - missed} of {visible} visible landmarks: {percent:.1f}% (target 95%)")
    return percent < 95


if __name__ == "__main__":
    sys.exit(main())
