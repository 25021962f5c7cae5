"""Time World2Mind against the filming of the same tours, in one run and on one thread.

Usage: python scripts/benchmark_world2mind.py [--houses N] [--preset small|paper]
"""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from navmind.core.errors import NoRoute
from navmind.formats.dataset import Dataset, Tour, by_tour
from navmind.generation.config import GenerateConfig
from navmind.generation.filming import film
from navmind.generation.generate import generate
from navmind.planners.route_finder import RouteFinder
from navmind.scenes.layout import find_scenes
from navmind.sim.backends import open_simulator
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.pipeline import reconstruct


def rendering_s(dataset: Dataset, tour: Tour, scene_id: str) -> tuple[float, float]:
    """To render the tour's video, and the rasteriser's part of that."""
    manifest, poses = dataset.manifest, tour.poses()
    (files,) = find_scenes([dataset.houses / scene_id])
    simulator = open_simulator("embedded", files, manifest.camera, manifest.agent)
    simulator.observe(poses[0])
    start = time.process_time()
    for pose in poses:
        simulator.observe(pose)
    middle = time.process_time()
    film(simulator, manifest.camera, poses, manifest.fps, Tour(dataset.root), save_depth=False)
    return time.process_time() - middle, middle - start


def mapping(tour: Tour, max_landmarks: int, queries: list[str]) -> tuple[float, list[float], float]:
    """The seconds to map, those for each plan, and this process's peak in MB."""
    threadpool_limits(1)
    start = time.process_time()
    finder = RouteFinder(reconstruct(*Perception(PerceptionConfig()).open(tour.recording)), max_landmarks)
    stamps = [time.process_time()]
    for query in queries:
        try:
            finder.plan(*finder.reader.ends(query))
        except NoRoute as failure:
            print(f"no route: {failure}"[:100], file=sys.stderr)
        stamps.append(time.process_time())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return stamps[0] - start, np.diff(stamps).tolist(), peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--houses", type=int, default=4)
    parser.add_argument("--preset", default="small")
    settings = vars(parser.parse_args())
    threadpool_limits(1)
    rendered, mapped = [], []
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as pool:
        generate(
            GenerateConfig(out=folder, simulator="embedded", save_depth=True, unseen_share=1, **settings)
        )
        dataset = Dataset(Path(folder))
        for tour_id, episodes in by_tour(dataset.episodes("test_unseen")).items():
            tour, queries = dataset.tour(tour_id), [episode.query for episode in episodes]
            rendered.append(rendering_s(dataset, tour, episodes[0].scene_id))
            mapped.append(pool.apply(mapping, (tour, dataset.manifest.max_landmarks, queries)))
    (film_s, raster_s), (map_s, plans_s, peaks_mb) = np.transpose(rendered), zip(*mapped)
    ratios, plans_ms = map_s / film_s, 1000 * np.concatenate(plans_s)
    figures = [
        (
            f"mapping takes {np.mean(map_s):.1f} s a tour: {ratios.mean():.2f}× the rendering of its video, "
            f"at most {ratios.max():.2f}× (1×); {np.mean(map_s / raster_s):.2f}× the rasteriser's part",
            ratios.max() < 1,
        ),
        (f"the mapping process peaks at {max(peaks_mb):.0f} MB (2000 MB)", max(peaks_mb) < 2000),
        (
            f"{len(plans_ms)} plans: median {np.median(plans_ms):.1f} ms, "
            f"slowest {plans_ms.max():.0f} ms (50 ms)",
            plans_ms.max() < 50,
        ),
    ]
    for figure, met in figures:
        print("met   " if met else "MISSED", figure)
    return not all(met for _, met in figures)


if __name__ == "__main__":
    sys.exit(main())
