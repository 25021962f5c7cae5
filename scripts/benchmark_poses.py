"""The time and memory that a long file of poses takes, from its text to the pose of each frame.

Each form is read in a new process, and set against splitting the same file into floats in plain Python.
"""

from __future__ import annotations

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from navmind.recordings.limits import MAX_POSE_LINES
from navmind.recordings.recording import Recording
from navmind.recordings.video import write_video

FORMS = {"csv": ("time,x,y,z,yaw", ","), "tum": ("# timestamp tx ty tz qx qy qz qw", " ")}
SECONDS = 100


def write_poses(path: Path, form: str, count: int) -> None:
    """A level camera's walk round a circle."""
    times = np.linspace(0, SECONDS, count)
    angle, zero = times / 20, np.zeros(count)
    turn = [np.degrees(angle) + 90] if form == "csv" else [np.sin(angle / 2), zero, np.cos(angle / 2), zero]
    table = np.column_stack([times, 5 * np.sin(angle), zero, 5 * np.cos(angle), *turn])
    np.savetxt(path, table, "%.9f", FORMS[form][1], header=FORMS[form][0], comments="")


def peak_mb() -> float:
    """This process's own peak, on Linux. ``ru_maxrss`` would count its parent's."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def measure(video: Path, poses: Path, delimiter: str) -> tuple[float, float, float]:
    """CPU seconds for the plain split and for NavMind, and the peak memory in MB."""
    began = time.process_time()
    with poses.open() as file:
        next(file)
        for line in file:
            list(map(float, line.split(delimiter)))
    split = time.process_time()
    Recording(video, poses).tour_poses()
    return split - began, time.process_time() - split, peak_mb()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--poses", type=int, default=MAX_POSE_LINES - 1)
    count = parser.parse_args().poses
    with tempfile.TemporaryDirectory() as folder:
        video, poses = Path(folder, "video.mp4"), Path(folder, "poses.txt")
        write_video(video, [np.zeros((16, 16, 3), np.uint8)] * SECONDS, 1, 16, 16)
        for form, (_, delimiter) in FORMS.items():
            write_poses(poses, form, count)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                plain_s, seconds, memory_mb = pool.submit(measure, video, poses, delimiter).result()
            print(
                f"{form}: {count:,} poses, {poses.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s of CPU, "
                f"{seconds / plain_s:.1f} times a plain split; peak memory {memory_mb:.0f} MB"
            )


if __name__ == "__main__":
    main()
