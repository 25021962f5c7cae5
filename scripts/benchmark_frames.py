"""How much of the map the frames shown to a model see: chosen by coverage, against uniform ones.

Usage: python scripts/benchmark_frames.py DATA [--houses PATTERN]

Each chosen pose is rendered again at the dataset's resolution. A thing is seen if it fills 0.1% of a frame.
Doorways are left out, since they have no pixels. DATA must hold its scenes: procedural or ProcTHOR.
"""

from __future__ import annotations

import argparse
import sys
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from scipy import stats
from tabulate import tabulate

from navmind.core.errors import InputError
from navmind.core.records import SEEN_SHARE, Pose
from navmind.formats.dataset import Dataset, Tour
from navmind.mapping.cognitive_map import build_map
from navmind.models.frames import FrameChoice, choose_frames
from navmind.runtime.progress import progress
from navmind.scenes.layout import SceneFiles, find_scenes
from navmind.sim.backends import open_simulator
from navmind.sim.base import Simulator

COUNTS = (8, 16, 32, 64)
CHOICES: tuple[FrameChoice, ...] = ("uniform", "coverage")
KINDS = ("landmarks", "objects")


def in_view(simulator: Simulator, pose: Pose) -> set[int]:
    ids = simulator.observe(pose).ids
    return set((np.flatnonzero(np.bincount(ids.ravel() + 1) >= SEEN_SHARE * ids.size) - 1).tolist())


def tour_shares(simulator: Simulator, tour: Tour, max_landmarks: int) -> np.ndarray:
    """(counts, choices, kinds): the percentage of the map's things seen."""
    _, entities = build_map(tour.objects(), tour.floor().height, [], max_landmarks)
    kinds = [{e.thing.id for e in entities if e.is_landmark == (kind == "landmarks")} for kind in KINDS]
    poses = tour.poses()
    shares = np.empty((len(COUNTS), len(CHOICES), len(KINDS)))
    for row, column in np.ndindex(shares.shape[:2]):
        shown = choose_frames(poses, COUNTS[row], CHOICES[column])
        seen = set().union(*(in_view(simulator, pose) for pose in shown))
        shares[row, column] = [100 * len(ids & seen) / len(ids) if ids else 100 for ids in kinds]
    return shares


def house_shares(dataset: Dataset, files: SceneFiles, tours: list[Tour]) -> np.ndarray:
    manifest = dataset.manifest
    with closing(open_simulator("embedded", files, manifest.camera, manifest.agent)) as simulator:
        return np.mean([tour_shares(simulator, tour, manifest.max_landmarks) for tour in tours], axis=0)


def comparison(uniform: np.ndarray, coverage: np.ndarray) -> list[str]:
    """Both means over houses, and their paired difference with its 95% t interval."""
    gains = coverage - uniform
    margin = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
    gain = gains.mean()
    interval = f"{gain:+.1f} [{gain - margin:.1f}, {gain + margin:.1f}]"
    return [f"{uniform.mean():.1f}", f"{coverage.mean():.1f}", interval]


def report(dataset: Dataset, pattern: str) -> bool:
    """Whether coverage sees more landmarks at every count."""
    houses = [
        (files, tours)
        for files in find_scenes([dataset.houses])
        if fnmatch(files.id, pattern)
        and (tours := [Tour(folder) for folder in sorted(dataset.root.glob(f"tours/{files.id}-f*"))])
    ]
    if len(houses) < 2:
        raise InputError(f"an interval needs two toured houses, and {dataset.houses} has {len(houses)}")
    shares = np.array([house_shares(dataset, *house) for house in progress(houses, "Rendering", "house")])
    rows = [
        [count, *(cell for kind in range(len(KINDS)) for cell in comparison(*shares[:, row, :, kind].T))]
        for row, count in enumerate(COUNTS)
    ]
    headers = ["frames", *(name for kind in KINDS for name in (f"{kind}: uniform", "coverage", "gain"))]
    print(f"Percent of the map seen in {len(houses)} houses, with 95% intervals of the gain")
    print(tabulate(rows, headers, "github", disable_numparse=True))
    uniform, coverage = shares[..., 0].mean(axis=0).T
    return bool((coverage > uniform).all())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a dataset that holds its scenes")
    parser.add_argument("--houses", default="*", help="only the houses whose id fits this shell pattern")
    arguments = parser.parse_args()
    try:
        met = report(Dataset(arguments.data), arguments.houses)
    except InputError as error:
        parser.error(str(error))
    print(f"{'met' if met else 'MISSED'}: coverage sees more landmarks than uniform frames at every count")
    return not met


if __name__ == "__main__":
    sys.exit(main())
