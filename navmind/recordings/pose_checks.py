"""Checks for mistakes in the poses of a recording with no depth, which would show no other sign."""

from __future__ import annotations

import math
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np

from navmind.core.axes import PoseOf, Up, heading_from
from navmind.core.errors import InputError
from navmind.recordings.recording import Recording
from navmind.recordings.trajectory import StoredPoses

_FAR_M = 1.0  # a shorter walk says nothing
_FLAT = 0.25  # a floor's rise, against the extent of the walk on it
_AHEAD = 0.5  # the least share of its way that a camera faces
_AHEAD_MARGIN = 0.2  # by how much radians may do better
UPRIGHT = 0.3  # the least mean cosine between the image's up and the world's
_UPRIGHT_MARGIN = 0.2  # by how much other axes may do better


def check_plausible(recording: Recording) -> None:
    """Refuse poses that no walk with an upright camera would give."""
    poses, up, pose_of = recording.stored_poses(), recording.up, recording.pose_of
    if poses.are_yaws:
        feet = poses.feet(up)
        _check_vertical(poses.path, feet, up)
        _check_degrees(poses.path, feet, poses.turns, up)
    else:
        _check_upright(poses, up, pose_of, recording.invert_poses, recording.qw_first)


def _check_upright(poses: StoredPoses, up: Up, pose_of: PoseOf, inverted: bool, qw_first: bool) -> None:
    """Refuse a camera that is not upright. Without depth, it is unknown which setting would mend that."""
    sample = poses.select(np.arange(0, len(poses), len(poses) // 1000 + 1))
    upright = {}
    for other_up, other_axes in product(get_args(Up), get_args(PoseOf)):
        rotations = sample.trajectory(other_up, other_axes, 0, inverted, qw_first).rotations
        upright[other_up, other_axes] = rotations.apply([0, -1, 0])[:, 1].mean()
    if upright[up, pose_of] < max(UPRIGHT, max(upright.values()) - _UPRIGHT_MARGIN):
        raise InputError(
            f"{poses.path}: with --up {up} --pose-of {pose_of}, the camera is not upright. Check --up, "
            "--pose-of, --invert-poses and --qw-first against the program that wrote the poses. "
            "Without depth, the world's +Y or +Z must point up."
        )


def _check_vertical(path: Path, feet: np.ndarray, up: Up) -> None:
    """Refuse (n, 3) positions in NavMind's frame that vary in y but hardly in z, the other possible up."""
    _, rise_m, other_m = np.ptp(feet, axis=0)
    if rise_m > _FAR_M and other_m < _FLAT * rise_m:
        other = "z" if up == "y" else "y"
        raise InputError(
            f"{path}: with --up {up}, the floor's height varies by {rise_m:.1f} m, and {other} by only "
            f"{other_m:.1f} m. If +{other.upper()} points up, give --up {other}."
        )


def _check_degrees(path: Path, feet: np.ndarray, yaws: np.ndarray, up: Up) -> None:
    """Refuse small yaws that follow the walk if read as radians. A straight corridor has small ones too."""
    dx, _, dz = np.diff(feet, axis=0).T
    walked_m = np.hypot(dx, dz).sum()
    if walked_m < _FAR_M or abs(yaws).max() > math.tau + 0.01:
        return

    def ahead(deg_per_unit: float) -> float:
        bearings = np.radians(yaws[1:] * deg_per_unit + heading_from(up, 0))
        return float((dx * np.sin(bearings) + dz * np.cos(bearings)).sum() / walked_m)

    if ahead(math.degrees(1)) > max(_AHEAD, ahead(1) + _AHEAD_MARGIN):
        raise InputError(
            f"{path}: the yaws stay within ±6.3, and follow the walk if they are radians. Give degrees."
        )
