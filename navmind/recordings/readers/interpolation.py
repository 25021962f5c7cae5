"""Which moments have a pose, in formats whose poses come at a rate of their own."""

from __future__ import annotations

import logging

import numpy as np

from navmind.core.errors import InputError
from navmind.recordings.layers import SIMULTANEOUS_S, nearest
from navmind.recordings.trajectory import StoredPoses

log = logging.getLogger(__name__)

MAX_GAP_S = 1.0
"""Across a longer gap, a hand may have turned the camera anywhere."""


def covered(known: np.ndarray, wanted: np.ndarray, max_gap_s: float = MAX_GAP_S) -> np.ndarray:
    """For each wanted time, whether it is at a known one, or between two that are close together."""
    padded = np.concatenate([[-np.inf], known, [np.inf]])
    after = np.searchsorted(padded, wanted)
    at_one = abs(known[nearest(known, wanted)] - wanted) <= SIMULTANEOUS_S
    return at_one | (padded[after] - padded[after - 1] <= max_gap_s)


def posed_moments(poses: StoredPoses, times: np.ndarray) -> np.ndarray:
    """The indices of the times at which the poses can be interpolated. A warning counts the others."""
    if poses.times is None:
        raise InputError(f"{poses.path}: the poses have no times")
    posed = np.flatnonzero(covered(poses.times, times))
    if not len(posed):
        raise InputError(
            f"{poses.path}: no image has a pose. The poses run from {poses.times[0]:.2f} to "
            f"{poses.times[-1]:.2f} s, and the images from {times[0]:.2f} to {times[-1]:.2f} s."
        )
    if len(posed) < len(times):
        log.warning("%s: skipped %s frames that have no pose.", poses.path, f"{len(times) - len(posed):,}")
    return posed
