"""Filming a tour, and noting what it shows: which objects, and where the walls are."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from navmind.core.embodiment import Camera
from navmind.core.labels import is_wall
from navmind.core.objects import SEEN_SHARE, SceneObject
from navmind.core.records import Pose
from navmind.formats.dataset import Tour
from navmind.generation.depth_images import DepthWriter
from navmind.mapping.walls import Walls, thin
from navmind.recordings.video import write_video
from navmind.sim.base import Observation, Simulator

SEEN_FRAMES = 3
_MAX_SCAN_M = 8.0


@dataclass(frozen=True)
class Sightings:
    seen: list[SceneObject]
    """The things that fill `SEEN_SHARE` of `SEEN_FRAMES` frames."""
    walls: Walls


def film(
    simulator: Simulator, camera: Camera, poses: Sequence[Pose], fps: int, tour: Tour, save_depth: bool
) -> Sightings:
    """Frames go straight to the encoder, so memory does not grow with the tour's length."""
    objects = simulator.objects()
    # Tables are indexed by id + 1. Slot 0 is for no object, and the last for ids with no annotation.
    slots = max(thing.id for thing in objects) + 3
    frames_seen, first_frame, walls = np.zeros(slots, int), np.zeros(slots, int), np.zeros(slots, bool)
    walls[[thing.id + 1 for thing in objects if is_wall(thing.label)]] = True
    scans = [np.empty((0, 2))]
    keep_depth = DepthWriter(tour, camera, fps, objects) if save_depth else None

    def frames() -> Iterator[np.ndarray]:
        for index, pose in enumerate(poses):
            view = simulator.observe(pose)
            showing = _pixel_counts(view.ids, slots) >= SEEN_SHARE * view.ids.size
            first_frame[showing & (frames_seen == 0)] = index
            frames_seen[showing] += 1
            scans.append(_scan_walls(view, camera, pose, walls))
            if len(scans) > 500:
                scans[:] = [thin(np.concatenate(scans))]
            if keep_depth:
                keep_depth(index, view)
            yield view.rgb

    write_video(tour.video, frames(), fps, camera.width, camera.height)
    seen = [
        thing.model_copy(update={"frames_seen": int(count), "first_frame": int(first_frame[thing.id + 1])})
        for thing in objects
        if (count := frames_seen[thing.id + 1]) >= SEEN_FRAMES
    ]
    return Sightings(seen, Walls(np.concatenate(scans)))


def _pixel_counts(ids: np.ndarray, slots: int) -> np.ndarray:
    """Counted by runs of equal ids, which is several times quicker than by pixels."""
    flat = ids.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    return np.bincount(np.minimum(flat[ends] + 1, slots - 1), np.diff(ends, prepend=-1), slots)


def _scan_walls(view: Observation, camera: Camera, pose: Pose, walls: np.ndarray) -> np.ndarray:
    """The world points of wall pixels in the image's middle row, which is level with the camera."""
    row = camera.height // 2
    columns = np.flatnonzero(walls.take(view.ids[row] + 1, mode="clip") & (view.depth[row] < _MAX_SCAN_M))
    ahead = view.depth[row, columns].astype(float)
    right = ahead * (columns - (camera.width - 1) / 2) / camera.focal_px
    sin, cos = math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))
    return np.column_stack([pose.x + ahead * sin - right * cos, pose.z + ahead * cos + right * sin])
