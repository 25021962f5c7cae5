"""A tour's estimated depth images, and where the pixels of one fall in the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from navmind.recordings.rgbd import DepthCamera

_CANDIDATES, _TURN_M = 48, 1.5  # the nearest cameras, where facing apart by 60° counts as this distance
_PROBES = 60
_HIDDEN = 0.25  # in log depth
_SAME_PLACE, _ELSEWHERE, _FOR_STEREO = 3, 6, 3
_BEST_PARALLAX_DEG = 9


class Partners(NamedTuple):
    """The frames that one frame is compared with."""

    overlapping: np.ndarray
    stereo: np.ndarray
    """Those that show the same from far enough to one side to triangulate it, and near enough to match."""


@dataclass(frozen=True)
class DepthMaps:
    """Each array has a row for each frame. Pixels are counted row by row."""

    log_depth: np.ndarray
    """(frames, height, width) float32."""
    error: np.ndarray
    """Its expected error, apart from the scale of the whole frame."""
    poses: np.ndarray
    camera: DepthCamera
    """At the size of the depth images."""

    def __len__(self) -> int:
        return len(self.poses)

    @cached_property
    def rays(self) -> np.ndarray:
        """(3, pixels), in the camera's axes, at a depth of 1."""
        rows, columns = np.indices(self.log_depth.shape[1:]).reshape(2, -1)
        return rays_through(self.camera, columns, rows)

    def spread_pixels(self, count: int, shift: int = 0) -> np.ndarray:
        """About so many pixels on a grid. Each shift gives others."""
        height, width = self.log_depth.shape[1:]
        step = max(1, round((height * width / count) ** 0.5))
        return (
            np.arange(height * width)
            .reshape(height, width)[shift // step % step :: step, shift % step :: step]
            .ravel()
        )

    def points(self, frame: int, pixels: np.ndarray) -> np.ndarray:
        """The (3, pixels) points of a frame, in its camera's axes."""
        return self.rays[:, pixels] * np.exp(self.log_depth[frame].take(pixels))

    def project(
        self, frame: int, points: np.ndarray, others: np.ndarray, camera: DepthCamera | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The (others, points) columns, rows and depths of a frame's points. Out of view, depth is 0."""
        camera = camera or self.camera
        moves = (camera.matrix() @ (np.linalg.inv(self.poses[others]) @ self.poses[frame])[:, :3]).astype(
            np.float32
        )
        x, y, z = (moves[..., :3] @ points + moves[..., 3:]).transpose(1, 0, 2)
        z = np.maximum(z, 1e-3)
        u, v = x / z, y / z
        return (
            u,
            v,
            z * ((z > 0.1) & (u >= 0) & (u <= camera.width - 1) & (v >= 0) & (v <= camera.height - 1)),
        )

    def gaps(
        self, frame: int, points: np.ndarray, others: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `project`, but for how far each point lies behind what the other frame shows, in log depth.

        It is NaN for a point out of view.
        """
        u, v, z = self.project(frame, points, others)
        return u, v, np.log(np.where(z > 0, z, np.nan)) - sampled(self.log_depth, others, u, v)

    def partners(self, frame: int) -> Partners:
        apart = self.poses[:, :3, 2:] - self.poses[frame, :3, 2:]
        turns, baselines_m = np.linalg.norm(apart, axis=1).T
        others = np.argsort(baselines_m + _TURN_M * turns, kind="stable")
        others = others[others != frame][:_CANDIDATES]
        if not len(others):
            return Partners(others, others)
        points = self.points(frame, self.spread_pixels(_PROBES))
        shown = self.gaps(frame, points, others)[2] < _HIDDEN
        overlaps = shown.mean(axis=1)

        rays = (
            points.T[None]
            - ((self.poses[others, :3, 3] - self.poses[frame, :3, 3]) @ self.poses[frame, :3, :3])[:, None]
        )
        cosines = (
            (rays * points.T).sum(axis=2) / np.linalg.norm(rays, axis=2) / np.linalg.norm(points, axis=0)
        )
        parallax = np.degrees(np.arccos(cosines.clip(-1, 1))) / _BEST_PARALLAX_DEG
        stereo = (shown * parallax**2 * np.exp(2 - 2 * parallax)).mean(axis=1)

        def best(merits: np.ndarray, count: int) -> np.ndarray:
            order = np.argsort(-merits, kind="stable")[:count]
            return others[order[merits[order] > 0.05]]

        elsewhere = best(overlaps * np.minimum(baselines_m[others], 1), _ELSEWHERE)
        return Partners(np.union1d(best(overlaps, _SAME_PLACE), elsewhere), best(stereo, _FOR_STEREO))


def rays_through(camera: DepthCamera, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The (3, ...) rays through those pixels, at a depth of 1."""
    across, down = (columns - camera.cx) / camera.fx, (rows - camera.cy) / camera.fy
    return np.stack([across, down, np.ones_like(across)]).astype(np.float32)


def sampled(
    images: Sequence[np.ndarray] | np.ndarray, frames: np.ndarray, u: np.ndarray, v: np.ndarray
) -> np.ndarray:
    """Each frame's image, interpolated at its row of ``u`` and ``v``."""
    values = [
        cv2.remap(
            images[frame], np.atleast_2d(x), np.atleast_2d(y), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        for frame, x, y in zip(frames, u, v)
    ]
    return np.array(values, np.float32).reshape(u.shape)
