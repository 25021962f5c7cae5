"""Bringing the views that a network reconstructed together into one metric frame whose +Y is up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.recordings.frames import DepthFrame, back_project
from navmind.recordings.levelling import UP, find_up, refine_up
from navmind.recordings.planes import find_planes

_LEAST_TRAVEL_M, _MOST_MISFIT = 0.3, 0.2
_SAMPLE = np.s_[::6, ::6]


@dataclass(frozen=True)
class DepthChunk:
    """A depth model's result for some frames, in a world of its own. Each row is as in `DepthFrame`."""

    depth: np.ndarray
    confidence: np.ndarray
    intrinsics: np.ndarray
    camera_to_world: np.ndarray
    rgb: Sequence[np.ndarray]
    metric: bool
    """Whether its lengths are metres."""

    @property
    def positions(self) -> np.ndarray:
        return self.camera_to_world[:, :3, 3]

    @property
    def frames(self) -> list[DepthFrame]:
        """Its rows, numbered from 0 and without their confidence."""
        rows = zip(self.depth, self.intrinsics, self.camera_to_world, self.rgb)
        return [DepthFrame(row, depth, k, pose, rgb.copy) for row, (depth, k, pose, rgb) in enumerate(rows)]

    def scaled(self, scale: float) -> DepthChunk:
        poses = self.camera_to_world.copy()
        poses[:, :3, 3] *= scale
        return replace(self, depth=self.depth * np.float32(scale), camera_to_world=poses, metric=True)

    def moved(self, turn: Rotation, source: np.ndarray, target: np.ndarray) -> DepthChunk:
        """Turn it about the point ``source``, which goes to ``target``."""
        motion = np.eye(4)
        motion[:3, :3], motion[:3, 3] = turn.as_matrix(), target - turn.apply(source)
        return replace(self, camera_to_world=motion @ self.camera_to_world)


def _levelling(up: np.ndarray) -> Rotation:
    return Rotation.align_vectors([UP], [up])[0]


def _heights(chunk: DepthChunk) -> np.ndarray:
    """The heights of a sample of the points seen."""
    return np.concatenate(
        [
            back_project(frame, *_SAMPLE)[1][frame.depth[_SAMPLE] > 0] + frame.camera_to_world[1, 3]
            for frame in chunk.frames
        ]
    )


def grounded(chunk: DepthChunk, camera_height_m: float) -> DepthChunk:
    """Level a chunk, with the floor at y = 0 and the first camera above the origin, facing +Z.

    A chunk with no scale of its own gets one from the camera's height.
    """
    turn = _levelling(find_up(find_planes(chunk.frames), chunk.camera_to_world))
    ahead_x, _, ahead_z = turn.apply(chunk.camera_to_world[0, :3, 2])
    turn = Rotation.from_euler("y", -np.arctan2(ahead_x, ahead_z)) * turn

    chunk = chunk.moved(turn, chunk.positions[0], np.zeros(3))
    eye = np.median(chunk.positions[:, 1])
    heights = _heights(chunk)
    floor = np.percentile(heights, 1) if len(heights) else eye
    if floor >= eye:  # nothing below the camera was seen
        floor = eye - camera_height_m
    chunk = chunk.moved(Rotation.identity(), floor * UP, np.zeros(3))
    return chunk.scaled(1 if chunk.metric else camera_height_m / (eye - floor))


def joined(chunk: DepthChunk, before: DepthChunk, shared: int) -> DepthChunk:
    """Move a chunk into the world of ``before``, whose last ``shared`` frames are the first of ``chunk``."""
    old, new = before.depth[-shared:], chunk.depth[:shared]
    both = (old > 0) & (new > 0)
    if both.any():
        weights = np.minimum(before.confidence[-shared:], chunk.confidence[:shared])[both]
        chunk = chunk.scaled(float(np.median((old[both] / new[both])[weights >= np.median(weights)])))
    turn = _turn(chunk.camera_to_world[:shared], before.camera_to_world[-shared:])
    # Levelled afresh, or small tilts would add up over a long video.
    turn = _levelling(turn.apply(refine_up(find_planes(chunk.frames), turn.inv().apply(UP)))) * turn
    return chunk.moved(turn, chunk.positions[:shared].mean(axis=0), before.positions[-shared:].mean(axis=0))


def posed(chunk: DepthChunk, poses: np.ndarray) -> DepthChunk:
    """Put a chunk at the given poses. They set its scale if they travel, and the model's agree on how."""
    given = poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0)
    own = _turn(chunk.camera_to_world, poses).apply(chunk.positions - chunk.positions.mean(axis=0))
    if np.sqrt((given**2).sum(axis=1).mean()) >= _LEAST_TRAVEL_M and own.any():
        scale = (own * given).sum() / (own**2).sum()
        if scale > 0 and np.linalg.norm(scale * own - given) <= _MOST_MISFIT * np.linalg.norm(given):
            chunk = chunk.scaled(scale)
    return replace(chunk, camera_to_world=poses)


def _turn(poses: np.ndarray, targets: np.ndarray) -> Rotation:
    """The mean rotation from the poses to the targets. Positions would not tell, in a turn on the spot."""
    return Rotation.from_matrix(targets[:, :3, :3] @ poses[:, :3, :3].transpose(0, 2, 1)).mean()
