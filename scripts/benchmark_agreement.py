"""Count how often the agreement check accepts right recordings, and refuses wrong ones with the right advice.

Usage: python scripts/benchmark_agreement.py RECORDING RECORDING...

Each must be right and have depth: a dataset's tours/*, or any format that --recording opens. Each lends its
poses and its depth to the next. Noisy depth is held in memory, so those times leave out the reading.
"""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.core.errors import InputError
from navmind.recordings.agreement import check_agreement
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.layers import Layer
from navmind.recordings.readers import open_recording
from navmind.recordings.recording import Contents, Recording
from navmind.recordings.trajectory import StoredPoses
from navmind.world2mind.perception.noise import NoisyDepth

NO_ADVICE = "No other reading"


def rewritten(recording: Recording, poses: np.ndarray | StoredPoses, **depth: object) -> Recording:
    """The recording with other poses, as quaternions for each frame, and other fields of `DepthImages`."""
    if isinstance(poses, np.ndarray):
        turns = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
        frames = np.arange(len(poses), dtype=float)
        poses = StoredPoses(recording.poses, poses[:, :3, 3], turns, recording.track().times, frames)
    contents = Contents(recording.frame_source(), poses, replace(recording.depth_images(), **depth), True)
    return replace(recording, up="y", pose_of="optical", contents=contents)


def noisy(recording: Recording, level: float) -> Recording:
    poses, images = recording.track().camera_to_world, {}
    for frame in NoisyDepth(RecordedDepth(recording), level, level, seed=0):
        poses[frame.index] = frame.camera_to_world
        images[frame.index] = Layer(frame.index, frame.depth.astype(np.float16).copy)
    camera = recording.camera().model_copy(update={"units_per_m": 1})
    return rewritten(recording, poses, images=images, camera=camera)


def thinned(recording: Recording, step: int) -> Recording:
    images = dict(list(recording.depth_images().images.items())[::step])
    return rewritten(recording, recording.track().camera_to_world, images=images)


def right(recording: Recording) -> Iterator[tuple[str, Recording]]:
    yield "as it is", recording
    world = np.eye(4)
    world[:3, :3], world[:3, 3] = Rotation.random(random_state=0).as_matrix(), (40, -7, 12)
    yield "world turned and tilted", rewritten(recording, world @ recording.track().camera_to_world)
    for level in 0, 3, 6:
        noised = noisy(recording, level) if level else recording
        for step in (1, 4, 10, 40)[level == 0 :]:
            yield f"noise {level}, one depth image in {step}", thinned(noised, step)


def wrong(recording: Recording, other: Recording) -> Iterator[tuple[str, Recording, str]]:
    """Each with words that the right advice has."""
    poses, camera = recording.track().camera_to_world, recording.camera()

    def moved(factor: float) -> Recording:
        return rewritten(recording, poses * np.where(np.arange(4) == 3, factor, 1))

    def inverted(source: Recording) -> Recording:
        return rewritten(source, np.linalg.inv(source.track().camera_to_world))

    yield "world-to-camera poses", inverted(recording), "give --invert-poses."
    yield "the same, noise 3", inverted(noisy(recording, 3)), "give --invert-poses."
    yield "the same, one depth image in 4", inverted(thinned(recording, 4)), "give --invert-poses."
    stored = rewritten(recording, poses).stored_poses()
    stored = replace(stored, turns=np.roll(stored.turns, 1, axis=1))
    yield "qw first", rewritten(recording, stored), "give --qw-first."
    yield "OpenGL axes", rewritten(recording, poses @ np.diag([1, -1, -1, 1])), "give --pose-of opengl."
    about_face = poses.copy()
    about_face[:, :3, :3] = np.diag([-1, 1, -1]) @ poses[:, :3, :3]
    yield "yaw off by 180°", rewritten(recording, about_face), "180"
    for name, factor in ("five times too far", 0.2), ("five times too near", 5):
        units = replace(recording, depth_units=camera.units_per_m * factor)
        yield f"depth {name}", units, f"give --depth-units {camera.units_per_m:g}."
    for factor in 2, 7.5:
        large = camera.resized(round(factor * camera.width), round(factor * camera.height))
        wrong_camera = large.model_copy(update=camera.model_dump(include={"width", "height"}))
        lens = rewritten(recording, poses, camera=wrong_camera)
        yield f"intrinsics of an image {factor:g} times as wide", lens, "scale the intrinsics"
    yield "positions in centimetres", moved(100), "from centimetres"
    yield "positions in feet", moved(1 / 0.3048), "from feet"
    yield "positions 0.4 times as long", moved(0.4), "multiply the positions by 2."
    theirs = np.resize(other.track().camera_to_world, poses.shape)
    yield "another recording's poses", rewritten(recording, theirs), NO_ADVICE
    images = other.depth_images()
    layers = dict(zip(recording.depth_images().images, images.images.values()))
    theirs = rewritten(recording, poses, images=layers, camera=images.camera, confidences={})
    yield "another recording's depth", theirs, NO_ADVICE
    if (table := recording.stored_poses()).are_yaws:
        radians = replace(table, turns=np.radians(table.turns))
        yield "a CSV's yaws in radians", rewritten(recording, radians), "from radians to degrees."
        yield "a CSV with the wrong --up", replace(recording, up="z"), "give --up y."


def check(recording: Recording) -> tuple[str, float]:
    start = time.process_time()
    try:
        check_agreement(recording)
    except InputError as error:
        return str(error), time.process_time() - start
    return "", time.process_time() - start


def main() -> int:
    recordings = [open_recording(Path(path)) for path in sys.argv[1:]]
    if len(recordings) < 2:
        sys.exit(__doc__)
    rows = defaultdict(list)
    for recording, other in zip(recordings, recordings[-1:] + recordings):
        cases = [(f"right: {name}", case, None) for name, case in right(recording)]
        for name, case, advice in [*cases, *wrong(recording, other)]:
            message, seconds = check(case)
            good = not message if advice is None else advice in message
            rows[name].append((bool(message), good, seconds))
            if not good:
                print(f"{recording.video}, {name}: {message or 'accepted'}", file=sys.stderr)
    print("| recording | tried | refused | right result | median s | most s |\n|---|---|---|---|---|---|")
    for name, results in rows.items():
        refused, good, seconds = zip(*results)
        times = f"{np.median(seconds):.2f} | {max(seconds):.2f}"
        print(f"| {name} | {len(results)} | {sum(refused)} | {sum(good)} | {times} |")
    return any(refused for name in rows if name.startswith("right") for refused, *_ in rows[name])


if __name__ == "__main__":
    sys.exit(main())
