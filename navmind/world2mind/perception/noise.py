"""Seeded errors of a depth camera and of its tracking, to test mapping on less than perfect input."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from navmind.core.seeds import stream
from navmind.recordings.frames import DepthFrame, DepthSource

# All at level 1. Each grows in proportion to the level.
_DEPTH_SIGMA_AT_1_M = 0.003  # it grows with the square of the distance, as in any camera that triangulates
_DROPPED_PER_M = 0.015
_FLYING = 0.3  # of the pixels at an edge
_JITTER = np.array([0.01, 0.01, 0.01, *np.radians([0.3, 0.3, 0.3])])  # metres along, radians about x, y, z
_DRIFT = np.array([0.05, 0.01, 0.05, *np.radians([0.2, 1.0, 0.2])])  # gravity holds height and tilt

_DRIFT_SPAN_M = 10.0  # drift forgets its past over such a walk, as loop closure keeps it bounded
_EDGE = 0.1  # a jump of this share of the depth
_PATCH_PX = 8


@dataclass(frozen=True)
class NoisyDepth:
    source: DepthSource
    depth_level: float
    pose_level: float
    seed: int

    @property
    def label(self) -> str:
        return self.source.label + noise_label(self.depth_level, self.pose_level)

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Iterator[DepthFrame]:
        # Apart, so that changing one level leaves the other's errors as they were.
        depth_random, pose_random = (stream(name, self.seed, len(self)) for name in ("depth", "pose"))
        drift, last = np.zeros(6), None
        for frame in self.source:
            position = frame.camera_to_world[:3, 3]
            kept = math.exp(-(0 if last is None else math.dist(position, last)) / _DRIFT_SPAN_M)
            drift, last = kept * drift + math.sqrt(1 - kept**2) * pose_random.normal(0, _DRIFT), position
            error = self.pose_level * (drift + pose_random.normal(0, _JITTER))
            pose = frame.camera_to_world.copy()
            pose[:3, 3] += error[:3]
            pose[:3, :3] = Rotation.from_rotvec(error[3:]).as_matrix() @ pose[:3, :3]
            depth = _sensed(frame.depth, self.depth_level, depth_random) if self.depth_level else frame.depth
            yield replace(frame, depth=depth, camera_to_world=pose)


def noise_label(depth_level: float, pose_level: float) -> str:
    levels = {"depth": depth_level, "pose": pose_level}
    added = " and ".join(f"{name} noise {level:g}" for name, level in levels.items() if level)
    return f" with {added}" if added else ""


def _sensed(true: np.ndarray, level: float, random: np.random.Generator) -> np.ndarray:
    height, width = true.shape
    patches = -(-height // _PATCH_PX), -(-width // _PATCH_PX)

    def in_patches(values: np.ndarray) -> np.ndarray:
        return values.repeat(_PATCH_PX, axis=0).repeat(_PATCH_PX, axis=1)[:height, :width]

    # A pixel that straddles an edge reports something between the near surface and the far one.
    around = np.ones((3, 3), np.uint8)
    near, far = cv2.erode(np.where(true > 0, true, np.inf), around), cv2.dilate(true, around)
    edge = np.flatnonzero(far - near > _EDGE * near)
    flying = edge[random.random(len(edge)) < _FLYING * level]
    depth = true.copy()
    depth.flat[flying] = random.uniform(near.flat[flying], far.flat[flying])

    # Half of the variance is shared by neighbours, so that it does not simply average out in a voxel.
    unit = random.standard_normal(true.shape, np.float32) + in_patches(
        random.standard_normal(patches, np.float32)
    )
    depth += unit * depth * depth * np.float32(level * _DEPTH_SIGMA_AT_1_M / math.sqrt(2))
    dropped = in_patches(random.random(patches, np.float32)) < level * _DROPPED_PER_M * true
    depth[dropped | (true == 0) | (depth < 0)] = 0
    return depth
