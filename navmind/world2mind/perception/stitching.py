"""Bringing the views that a network reconstructed together into one metric frame whose +Y is up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.world2mind.perception.surfaces import points_and_normals

_UP = np.array([0.0, 1.0, 0.0])
_WIDE_CONES_DEG, _NARROW_CONES_DEG = (35, 20), (10, 5, 5)
_LEAST_LEVEL_SHARE = 0.02
_LEAST_TRAVEL_M, _MOST_MISFIT = 0.3, 0.2
_SAMPLE = np.s_[::6, ::6]


@dataclass(frozen=True)
class Views:
    """Some frames in a world of their own. Each array has a row for each, and is as in `DepthFrame`."""

    depth: np.ndarray
    confidence: np.ndarray
    intrinsics: np.ndarray
    camera_to_world: np.ndarray
    rgb: Sequence[np.ndarray]
    metric: bool

    @property
    def positions(self) -> np.ndarray:
        return self.camera_to_world[:, :3, 3]

    def scaled(self, scale: float) -> Views:
        poses = self.camera_to_world.copy()
        poses[:, :3, 3] *= scale
        return replace(self, depth=self.depth * np.float32(scale), camera_to_world=poses, metric=True)

    def moved(self, turn: Rotation, source: np.ndarray, target: np.ndarray) -> Views:
        """Turned about the point ``source``, which goes to ``target``."""
        motion = np.eye(4)
        motion[:3, :3], motion[:3, 3] = turn.as_matrix(), target - turn.apply(source)
        return replace(self, camera_to_world=motion @ self.camera_to_world)


def _surfaces(views: Views) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the points that have a normal, and those normals, in the world."""
    found = []
    for depth, intrinsics, pose in zip(views.depth, views.intrinsics, views.camera_to_world):
        points, normals = (array[_SAMPLE].reshape(-1, 3) for array in points_and_normals(depth, intrinsics))
        known = normals.any(axis=1) & np.isfinite(points[:, 0])
        found.append((points[known] @ pose[:3, :3].T + pose[:3, 3], normals[known] @ pose[:3, :3].T))
    return np.concatenate([points for points, _ in found]), np.concatenate([normals for _, normals in found])


def _levelling(normals: np.ndarray, up: np.ndarray, cones_deg: Sequence[float]) -> Rotation:
    """The turn that makes floors, ceilings and table tops level, from a guess of the way up."""
    for cone_deg in cones_deg:
        cosines = normals @ up
        level = abs(cosines) > np.cos(np.radians(cone_deg))
        if level.sum() > _LEAST_LEVEL_SHARE * len(normals):
            up = np.sign(cosines[level]) @ normals[level]
            up /= np.linalg.norm(up)
    return Rotation.align_vectors([_UP], [up])[0]


def grounded(views: Views, camera_height_m: float) -> Views:
    """Level, with the floor at y = 0 and the first camera above the origin, facing +Z.

    Views with no scale of their own get it from the camera's height.
    """
    right, down, forward = views.camera_to_world[:, :3, :3].transpose(2, 0, 1)
    # People tilt a camera far more than they roll it.
    up = np.linalg.eigh(right.T @ right + 0.01 * forward.T @ forward)[1][:, 0]
    turn = _levelling(
        _surfaces(views)[1], up if up @ down.sum(axis=0) < 0 else -up, _WIDE_CONES_DEG + _NARROW_CONES_DEG
    )
    ahead_x, _, ahead_z = turn.apply(forward[0])
    turn = Rotation.from_euler("y", -np.arctan2(ahead_x, ahead_z)) * turn

    views = views.moved(turn, views.positions[0], np.zeros(3))
    eye = np.median(views.positions[:, 1])
    heights = _surfaces(views)[0][:, 1]
    floor = np.percentile(heights, 1) if len(heights) else eye
    if floor >= eye:  # nothing below the camera was seen
        floor = eye - camera_height_m
    views = views.moved(Rotation.identity(), floor * _UP, np.zeros(3))
    return views.scaled(1 if views.metric else camera_height_m / (eye - floor))


def joined(views: Views, before: Views, shared: int) -> Views:
    """In the world of ``before``, whose last ``shared`` frames are the first of ``views``."""
    old, new = before.depth[-shared:], views.depth[:shared]
    both = (old > 0) & (new > 0)
    if both.any():
        weights = np.minimum(before.confidence[-shared:], views.confidence[:shared])[both]
        views = views.scaled(float(np.median((old[both] / new[both])[weights >= np.median(weights)])))
    turn = _turn(views.camera_to_world[:shared], before.camera_to_world[-shared:])
    # Levelled afresh, or small tilts would add up over a long video.
    turn = _levelling(turn.apply(_surfaces(views)[1]), _UP, _NARROW_CONES_DEG) * turn
    return views.moved(turn, views.positions[:shared].mean(axis=0), before.positions[-shared:].mean(axis=0))


def posed(views: Views, poses: np.ndarray) -> Views:
    """At the given poses. Where the camera travelled, and the network agrees on how, they set the scale."""
    given = poses[:, :3, 3] - poses[:, :3, 3].mean(axis=0)
    own = _turn(views.camera_to_world, poses).apply(views.positions - views.positions.mean(axis=0))
    if np.sqrt((given**2).sum(axis=1).mean()) >= _LEAST_TRAVEL_M and own.any():
        scale = (own * given).sum() / (own**2).sum()
        if scale > 0 and np.linalg.norm(scale * own - given) <= _MOST_MISFIT * np.linalg.norm(given):
            views = views.scaled(scale)
    return replace(views, camera_to_world=poses)


def _turn(poses: np.ndarray, targets: np.ndarray) -> Rotation:
    """From the cameras' axes and not their positions, which coincide while one turns on the spot."""
    return Rotation.from_matrix(targets[:, :3, :3] @ poses[:, :3, :3].transpose(0, 2, 1)).mean()
