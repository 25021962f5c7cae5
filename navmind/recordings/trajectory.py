"""A camera's path: as a file stores it, and in NavMind's world frame."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from navmind.core.axes import PoseOf, Up, heading_from, point_from
from navmind.core.errors import InputError
from navmind.core.records import MAX_COORDINATE_M

log = logging.getLogger(__name__)

# Columns: the optical axes (right, down, forward) in each convention's own.
_BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
_OPTICAL_AXES = {"optical": np.eye(3), "opengl": np.diag([1, -1, -1]), "body": _BODY, "base": _BODY}
_ROUNDING = 0.1  # how far a stored rotation may be from a true one


@dataclass(frozen=True)
class Trajectory:
    """Poses in NavMind's frame, with a row for each. ``times`` or ``frames`` is given, and rises."""

    path: Path
    times: np.ndarray | None
    frames: np.ndarray | None
    positions: np.ndarray
    """The camera's."""
    rotations: Rotation
    """From the optical axes to the world's."""
    floors: np.ndarray


@dataclass(frozen=True, eq=False)
class StoredPoses:
    """Poses as their file has them, before any setting says what they mean. Each array has a row for each."""

    path: Path
    positions: np.ndarray
    turns: np.ndarray
    """(n, 3, 3) matrices, (n, 4) quaternions, or (n,) yaws in degrees of a level camera."""
    times: np.ndarray | None = None
    frames: np.ndarray | None = None
    quarter_turns: int = 0
    """How often the images have been turned counter-clockwise since these poses were taken."""
    qw_first: bool = False
    """Whether the file itself says that its quaternions start with w."""

    @classmethod
    def of_matrices(cls, path: Path, matrices: np.ndarray, times: np.ndarray | None = None) -> StoredPoses:
        return cls(path, matrices[:, :3, 3], matrices[:, :3, :3], times)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def are_yaws(self) -> bool:
        return self.turns.ndim == 1

    def select(self, rows: np.ndarray) -> StoredPoses:
        times, frames = (None if column is None else column[rows] for column in (self.times, self.frames))
        return replace(
            self, positions=self.positions[rows], turns=self.turns[rows], times=times, frames=frames
        )

    def usable_rows(self) -> np.ndarray:
        """The rows with a valid pose and a new time stamp. A warning counts the others."""
        valid = np.isfinite(self.positions).all(axis=1) & are_rotations(self.turns)
        if self.times is not None:
            valid &= np.isfinite(self.times)
        rows = np.flatnonzero(valid)
        if not len(rows):
            raise InputError(
                f"{self.path}: none of its {len(self):,} poses is valid. Each needs finite numbers, and a "
                "rotation that neither scales nor mirrors, or a quaternion of length 1."
            )
        if self.times is not None:
            rows = rows[np.sort(np.unique(self.times[rows], return_index=True)[1])]
        skipped = {
            "that are invalid": len(self) - valid.sum(),
            "that repeat a time stamp": valid.sum() - len(rows),
        }
        if counts := [f"{count:,} {cause}" for cause, count in skipped.items() if count]:
            log.warning("%s: of %s poses, skipped %s.", self.path, f"{len(self):,}", " and ".join(counts))
        return rows

    def rotations(self, qw_first: bool = False) -> Rotation:
        """The poses' rotations, if they are stored as matrices or quaternions."""
        if self.turns.ndim == 3:
            return Rotation.from_matrix(self.turns)
        return Rotation.from_quat(
            np.roll(self.turns, -1, axis=1) if qw_first or self.qw_first else self.turns
        )

    def feet(self, up: Up) -> np.ndarray:
        """The positions in NavMind's frame, if the turns are yaws."""
        return self.positions @ _to_ours(up).T

    def trajectory(
        self, up: Up, pose_of: PoseOf, camera_height_m: float, inverted: bool = False, qw_first: bool = False
    ) -> Trajectory:
        """Convert them to NavMind's frame. Yaws have one meaning, so only ``up`` applies to them."""
        if abs(self.positions).max() > MAX_COORDINATE_M:
            raise InputError(
                f"{self.path}: a pose is over {MAX_COORDINATE_M} m from the origin. "
                "Give metres, from an origin nearby."
            )
        if self.are_yaws:
            feet, yaws = self.feet(up), (self.turns[:, None] + heading_from(up, 0)) % 360
            level = Rotation.from_euler("y", yaws, degrees=True) * Rotation.from_euler("z", math.pi)
            cameras = feet + np.array([0, camera_height_m, 0])
            return Trajectory(self.path, self.times, self.frames, cameras, level, feet[:, 1])

        positions, turns, to_ours = self.positions, self.rotations(qw_first), _to_ours(up)
        if inverted:
            turns = turns.inv()
            positions = -turns.apply(positions)
        positions = positions @ to_ours.T
        rotations = (
            Rotation.from_matrix(to_ours)
            * turns
            * Rotation.from_matrix(_OPTICAL_AXES[pose_of])
            * Rotation.from_euler("z", 90 * self.quarter_turns, degrees=True)
        )
        if pose_of == "base":
            positions = positions - rotations.apply([0, camera_height_m, 0])
        # A hand that carries a camera bobs, and the floor does not.
        floors = np.full(len(self), np.median(positions[:, 1]) - camera_height_m)
        return Trajectory(self.path, self.times, self.frames, positions, rotations, floors)


def _to_ours(up: Up) -> np.ndarray:
    return np.array([point_from(up, axis) for axis in np.eye(3).tolist()]).T


def are_rotations(turns: np.ndarray) -> np.ndarray:
    """Whether each row is a valid rotation, in any of the forms of `StoredPoses.turns`."""
    if turns.ndim == 1:
        return np.isfinite(turns)
    with np.errstate(invalid="ignore", over="ignore"):
        if turns.ndim == 2:
            return abs(np.linalg.norm(turns, axis=1) - 1) <= _ROUNDING
        error = abs(turns @ turns.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
        return (error <= _ROUNDING) & (np.linalg.det(turns) > 0)
