"""Time the mapping of a long tour with no labels, and measure its memory.

Usage: python scripts/benchmark_long_tour.py DATA [--minutes 5 50]

DATA is from `navmind generate --save-depth --unseen-share 1`. Its houses are set side by side, and their
tours are joined to the length wanted, so that a longer tour shows more rooms. Each length is mapped by
`navmind plan` in a process of its own, with every core. The time includes loading the networks.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from navmind.core.records import TourPose
from navmind.formats.dataset import Dataset, by_tour
from navmind.recordings.rgbd import CAMERA_FILE
from navmind.recordings.video import write_video

MOST_GB = 3  # for five minutes
PLOT_M, PLOTS_IN_A_ROW = 20, 4


def join_tours(dataset: Dataset, minutes: float, folder: Path) -> None:
    manifest, tours = dataset.manifest, list(map(dataset.tour, by_tour(dataset.episodes("test_unseen"))))
    lines = ["time,x,y,z,yaw"]
    (folder / "depth").mkdir()
    shutil.copy(tours[0].depth / CAMERA_FILE, folder / "depth")

    def add(pose: TourPose, plot: int, depth: Path) -> None:
        frame, (row, column) = len(lines) - 1, divmod(plot, PLOTS_IN_A_ROW)
        x, z = pose.x + PLOT_M * column, pose.z + PLOT_M * row
        lines.append(f"{frame / manifest.fps},{x},{pose.y},{z},{pose.yaw}")
        if depth.exists():
            (folder / "depth" / f"{frame:06}.png").symlink_to(depth.resolve())

    def frames() -> Iterator[np.ndarray]:
        for plot, tour in enumerate(cycle(tours)):
            poses = tour.poses()
            for pose, image in zip(poses, tour.recording.frame_source().frames(range(len(poses)))):
                add(pose, plot, tour.depth / f"{pose.frame:06}.png")
                yield image

    wanted, camera = islice(frames(), round(60 * minutes * manifest.fps)), manifest.camera
    write_video(folder / "video.mp4", wanted, manifest.fps, camera.width, camera.height)
    (folder / "poses.csv").write_text("\n".join(lines))


def mapping(folder: Path) -> tuple[float, float, float]:
    """Seconds on the clock, CPU seconds, and the peak in GB."""
    command = [
        sys.executable,
        "-m",
        "navmind",
        "plan",
        "--recording",
        folder,
        "--save-place",
        folder / "place",
    ]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("the tour was not mapped")
    peak_gb = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_gb


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", default=[5, 50])
    settings = parser.parse_args()
    missed = False
    for minutes in settings.minutes:
        with tempfile.TemporaryDirectory() as folder:
            join_tours(Dataset(settings.data), minutes, Path(folder))
            seconds, cpu_s, peak_gb = mapping(Path(folder))
        print(
            f"{minutes:g} minutes map in {seconds:.0f} s ({cpu_s:.0f} s of CPU): "
            f"{seconds / minutes / 60:.2f}× their length, and {peak_gb:.2f} GB",
            flush=True,
        )
        missed |= seconds > 60 * minutes or (minutes <= 5 and peak_gb > MOST_GB)
    return missed


if __name__ == "__main__":
    sys.exit(main())
