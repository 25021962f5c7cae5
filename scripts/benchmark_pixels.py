"""Measure mapping from video and poses alone: its time and memory, its depth error, and its backbone's speed.

Usage: python scripts/benchmark_pixels.py speed TOUR
       python scripts/benchmark_pixels.py depth RECORDING...
       python scripts/benchmark_pixels.py backbone TOUR

TOUR is a folder in a dataset's tours/. `speed` maps it with `navmind plan` in a process of its own, with
every core, loading the networks included, and fails over a third of the tour's length or 2 GB. `depth`
withholds each recording's depth, and gives the mean relative error (AbsRel) within 6 m. A recording may also
be a folder with Replica frames and GT_pose.npy. `backbone` times one frame in each number format.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from benchmark_goals import REPLICA_POSES, convert_replica
from benchmark_long_tour import mapping

from navmind.core.files import write_json
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.frames import spread
from navmind.recordings.readers import open_recording
from navmind.recordings.rgbd import CAMERA_FILE
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.masks import resized_to
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.perception.table import SHIPPED_HEAD
from navmind.world2mind.perception.trained import TrainedHead
from navmind.world2mind.reconstruction.alignment import MAX_DEPTH_M

MOST_SHARE, MOST_GB = 1 / 3, 2


def speed(tour: Path) -> bool:
    recording = open_recording(tour)
    with tempfile.TemporaryDirectory() as scratch:
        for file in recording.video, recording.poses:
            Path(scratch, file.name).symlink_to(file.resolve())
        write_json(Path(scratch, CAMERA_FILE), recording.colour_camera())
        seconds, cpu_s, peak_gb = mapping(Path(scratch))
    length_s = recording.track().times[-1]
    print(
        f"{length_s:.0f} s of video map in {seconds:.0f} s ({cpu_s:.0f} s of CPU): "
        f"{seconds / length_s:.2f}× its length, and {peak_gb:.2f} GB"
    )
    return seconds > MOST_SHARE * length_s or peak_gb > MOST_GB


def depth(source: Path) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        path = convert_replica(source, Path(scratch)) if (source / REPLICA_POSES).exists() else source
        recording = replace(open_recording(path), labels=None)
        truth = {frame.index: frame for frame in RecordedDepth(recording)}
        estimated, _ = Perception(PerceptionConfig(depth_from="head", masks_from="head")).open(recording)
    errors = []
    for frame, raw in zip(estimated, np.exp(estimated.raw.log_depth)):
        if frame.index in truth:
            true = resized_to(truth[frame.index], raw.shape).depth
            if (both := (true > 0) & (true < MAX_DEPTH_M) & (frame.depth > 0)).any():
                before, after = raw[both] / true[both], frame.depth[both] / true[both]
                ratios = before, before / np.median(before), after
                errors.append([*(abs(ratio - 1).mean() for ratio in ratios), (frame.depth > 0).mean()])
    network, fitted, corrected, kept = 100 * np.mean(errors, axis=0)
    print(
        f"{source}: {network:.1f}% from the network ({fitted:.1f}% with each frame's true scale), and "
        f"{corrected:.1f}% after the poses, on the {kept:.0f}% of pixels kept in {len(errors)} frames"
    )
    return False


def backbone(tour: Path) -> bool:
    recording = open_recording(tour)
    source, lens = recording.frame_source(), recording.colour_camera().matrix()
    images, exact = list(source.frames(spread(len(source), 12))), None
    for dtype in torch.float32, torch.bfloat16:
        head, start = TrainedHead(SHIPPED_HEAD, dtype), time.process_time()
        estimates = [head.estimate_frame(image, lens, np.array([0, -1.0, 0])) for image in images]
        seconds, exact = (time.process_time() - start) / len(images), exact or estimates
        same = [(a.naming.places == b.naming.places)[..., 0].mean() for a, b in zip(estimates, exact)]
        off = [abs(a.depth / b.depth - 1).mean() for a, b in zip(estimates, exact)]
        print(
            f"{dtype}: {seconds:.2f} CPU s a frame; "
            f"{np.mean(same):.1%} same names, depth {np.mean(off):.1%} off"
        )
    return False


def main() -> int:
    measures = {one.__name__: one for one in (speed, depth, backbone)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("paths", type=Path, nargs="+")
    settings = parser.parse_args()
    return sum(map(measures[settings.measure], settings.paths))


if __name__ == "__main__":
    sys.exit(main())
