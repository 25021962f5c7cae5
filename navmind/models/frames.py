"""Which frames of a tour a model sees, chosen from the poses alone.

A run must be shown the same frames in every environment. So sums are taken over integers, and sines and
exponentials come from rounded tables: numpy's own differ in the last bit between versions and CPUs.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from navmind.core.geometry import advance
from navmind.core.records import TourPose

FrameChoice = Literal["coverage", "uniform"]

_MAX_CANDIDATES = 6000  # bounds time and memory; an hour still offers a frame every 0.6 s
_CERTAIN = 1 << 16  # a probability of one

_CELL_CM = 50
_RAYS_DEG = range(-42, 43, 7)
_RANGES_CM = range(40, 600, 40)
_FADE_CM = 250  # one step of a ray, this far off the walked track, gets through with probability 1/e
_FOUND = 0.9  # under 1, since furniture hides part of whatever is in view
_LIKENESS = 0.6  # the share of its gain that a view loses once the very same view is chosen
_LIKENESS_CM = 180  # from this far away it loses half as much


def choose_frames(poses: Sequence[TourPose], count: int, choice: FrameChoice = "coverage") -> list[TourPose]:
    """Choose ``count`` of the poses, in time order, or all those of a shorter tour."""
    if len(poses) <= count:
        return list(poses)
    if choice == "uniform":
        return _spaced(poses, count)
    candidates = _spaced(poses, min(len(poses), max(_MAX_CANDIDATES, count)))
    return [candidates[index] for index in sorted(_covering(candidates, count))]


def _spaced(poses: Sequence[TourPose], count: int) -> list[TourPose]:
    gaps = max(count - 1, 1)
    return [poses[(index * (len(poses) - 1) + gaps // 2) // gaps] for index in range(count)]


def _covering(poses: Sequence[TourPose], count: int) -> list[int]:
    """Greedy: each frame in turn is the one expected to show the most floor that no earlier one showed."""
    from scipy.sparse import csr_matrix  # here, since settings import this module and help must be quick

    points = np.array([pose.point for pose in poses])
    track_cm = np.rint((points - points[0]) * 100).astype(np.int64)
    yaws_deg = np.array([round(pose.yaw) % 360 for pose in poses])
    cells, chances = _rays(track_cm, yaws_deg)
    starts = np.arange(len(poses) + 1) * cells.shape[1]
    sight = csr_matrix((chances.ravel(), cells.ravel(), starts))

    unseen = np.full(sight.shape[1], _CERTAIN, np.int64)
    novelty = np.ones(len(poses))
    frames_apart = np.full(len(poses), len(poses))
    chosen: list[int] = []
    while len(chosen) < count:
        gains = np.where(frames_apart > 0, (sight @ unseen) * novelty, -1)
        # Ties go to the frame farthest in time from those chosen, which spreads a still camera's frames.
        best = int(np.argmax(frames_apart * (gains == gains.max())))
        chosen.append(best)
        shown = np.zeros_like(unseen)
        np.maximum.at(shown, cells[best], chances[best])
        unseen -= (unseen * shown * (_FOUND / _CERTAIN)).astype(np.int64)
        novelty *= 1 - _likeness(track_cm - track_cm[best], yaws_deg - yaws_deg[best])
        frames_apart = np.minimum(frames_apart, abs(np.arange(len(poses)) - best))
    return chosen


def _rays(track_cm: np.ndarray, yaws_deg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(poses, samples) twice: the floor cells along each view's rays, and the chance of seeing that far.

    Only the track is known to be free, so the farther a ray strays from it, the likelier it has met a wall.
    """
    from scipy.spatial import cKDTree

    ahead = np.array([[round(_CERTAIN * part) for part in advance((0, 0), yaw, 1)] for yaw in range(360)])
    rays = ahead[(yaws_deg[:, None] + np.array(_RAYS_DEG)) % 360]
    samples_cm = track_cm[:, None, None] + rays[:, :, None] * np.array(_RANGES_CM)[:, None] // _CERTAIN
    grid = (samples_cm.reshape(-1, 2) + _CELL_CM // 2) // _CELL_CM
    # Only cells in view are numbered, so a recording's extent costs nothing.
    _, first, cells = np.unique((grid[:, 0] << 32) + grid[:, 1], return_index=True, return_inverse=True)
    cells = cells.reshape(samples_cm.shape[:-1])

    off_track_cm = np.rint(cKDTree(track_cm).query(grid[first] * _CELL_CM)[0]).astype(np.int64)[cells]
    strayed_cm = off_track_cm.cumsum(axis=-1) - off_track_cm
    fade = np.array([round(_CERTAIN * math.exp(-cm / _FADE_CM)) for cm in range(12 * _FADE_CM)], np.int64)
    return cells.reshape(len(cells), -1), fade.take(strayed_cm, mode="clip").reshape(len(cells), -1)


def _likeness(offsets_cm: np.ndarray, turns_deg: np.ndarray) -> np.ndarray:
    """Views from nearby that face the same way are blocked by the same walls, which the cells cannot tell."""
    overlap = np.maximum(1 - abs((turns_deg + 180) % 360 - 180) / 90, 0)
    return _LIKENESS * overlap / (1 + (offsets_cm * offsets_cm).sum(axis=1) / _LIKENESS_CM**2)
