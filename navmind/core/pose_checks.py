"""Mistakes in a table of poses that would give a wrong map, and no other sign."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from navmind.core.axes import Up, heading_from
from navmind.core.errors import InputError

_FAR_M = 1.0  # a shorter walk says nothing
_FLAT = 0.25  # a floor's rise, against the extent of the walk on it
_AHEAD = 0.5  # the least share of its way that a camera faces
_AHEAD_MARGIN = 0.2  # by how much radians may do better


def check_vertical(path: Path, feet: np.ndarray, up: Up) -> None:
    """``feet`` is (n, 3) in NavMind's frame, whose z is the other axis that could have been up."""
    _, rise_m, other_m = np.ptp(feet, axis=0)
    if rise_m > _FAR_M and other_m < _FLAT * rise_m:
        other = "z" if up == "y" else "y"
        raise InputError(
            f"{path}: with --up {up}, the floor's height varies by {rise_m:.1f} m, and {other} by only "
            f"{other_m:.1f} m. Give --up {other}."
        )


def check_degrees(path: Path, feet: np.ndarray, yaws: Sequence[float], up: Up) -> None:
    """Small yaws may be those of a straight corridor, so they are held against the way that was walked."""
    dx, _, dz = np.diff(feet, axis=0).T
    walked_m = np.hypot(dx, dz).sum()
    if walked_m < _FAR_M or max(map(abs, yaws)) > math.tau + 0.01:
        return

    def ahead(deg_per_unit: float) -> float:
        bearings = np.radians([heading_from(up, yaw * deg_per_unit) for yaw in yaws[1:]])
        return float((dx * np.sin(bearings) + dz * np.cos(bearings)).sum() / walked_m)

    if ahead(math.degrees(1)) > max(_AHEAD, ahead(1) + _AHEAD_MARGIN):
        raise InputError(
            f"{path}: the yaws stay within ±6.3, and follow the walk if they are radians. Give degrees."
        )
