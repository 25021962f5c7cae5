"""Correct a network's depth with the poses: by triangulation, by the floor's plane, and by agreement.

First each frame gets a smooth field of scale, from one robust least-squares fit over the whole tour. Then
each pixel moves to where the views that show it agree.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from navmind.runtime.progress import progress
from navmind.world2mind.perception.depth_maps import DepthMaps, Partners, sampled
from navmind.world2mind.perception.triangulation import Anchors, triangulate

_COLUMNS, _ROWS = 4, 3  # of a frame's field
_NODES = _COLUMNS * _ROWS
_TOLERANCES = 4.0, 2.5, 1.5  # for each round of the fit: how many errors off a point weighs half
_POINTS = 130  # of a frame, in a round
_NUDGE = 0.03
# The errors expected in log depth: of a frame's scale, of a field about it, and of a triangulated point.
_FRAME_ERROR, _FIELD_ERROR, _ANCHOR_ERROR, _LEAST_ERROR = 0.2, 0.2, 0.02, 0.015
# Neighbouring pixels err together, so that a point is worth only a share of a measurement.
_AGREEMENT_WORTH, _FLOOR_WORTH, _ANCHOR_WORTH = 0.04, 0.3, 1.0
_LEAST_DROP_M, _LEAST_FLOOR_PIXELS = 0.15, 200
_GATE = 2.5  # errors, beyond which another view shows another surface
_SEEN_THROUGH = 1.5  # the weight of views that see past a point, against those that see it, for it to go
_STEEPEST = 0.2  # in log depth from pixel to pixel: steeper on both sides, a pixel floats between surfaces


class Corrected(NamedTuple):
    maps: DepthMaps
    """Their errors are those that are left, and infinite where a pixel is not to be used."""
    scale: float
    """The factor by which the network's depth grew, over the whole tour."""
    camera_height: float | None
    """Above the floor, if enough of that was seen."""


def correct_depth(
    maps: DepthMaps, greys: Sequence[np.ndarray], is_floor: np.ndarray, up: np.ndarray
) -> Corrected:
    """``is_floor`` marks the pixels that the network takes for floor, and ``up`` is in the poses' world."""
    partners = [maps.partners(frame) for frame in range(len(maps))]
    frames = progress(partners, "Triangulating", "frame", brief=True)
    anchors = [triangulate(maps, greys, frame, one.stereo) for frame, one in enumerate(frames)]
    fit = _ScaleFit(maps, partners, anchors, is_floor, up)
    for number, tolerance in enumerate(_TOLERANCES):
        fit.improve(number, tolerance)
    height = None if fit.floor is None else float(np.median(maps.poses[:, :3, 3] @ up) - fit.floor)
    return Corrected(_agreed(fit.maps, partners), float(np.exp(fit.overall)), height)


class _Rows(NamedTuple):
    """Rows of a least-squares problem, each with as many unknowns."""

    unknowns: np.ndarray
    slopes: np.ndarray
    misfits: np.ndarray
    errors: np.ndarray
    worth: float


class _ScaleFit:
    """Gauss-Newton steps. The unknowns are each frame's nodes, the tour's scale, and the floor's height."""

    def __init__(
        self,
        maps: DepthMaps,
        partners: Sequence[Partners],
        anchors: Sequence[Anchors],
        is_floor: np.ndarray,
        up: np.ndarray,
    ) -> None:
        self._given, self._partners, self._anchors, self._is_floor, self._up = (
            maps,
            partners,
            anchors,
            is_floor,
            up,
        )
        rows, columns = np.indices(maps.log_depth.shape[1:]).reshape(2, -1)
        self._nodes, self._shares = self._around(columns, rows)
        found = np.concatenate([one.corrections for one in anchors])
        start = np.median(found) if len(found) > _LEAST_FLOOR_PIXELS else 0.0
        self._values = np.append(np.full(len(maps) * _NODES + 1, start), 0)
        self.maps = self._scaled()
        heights = np.concatenate([self._floor_points(frame, 0)[1] for frame in range(len(maps))])
        self._has_floor = len(heights) >= _LEAST_FLOOR_PIXELS
        self._values[-1] = np.median(heights) if self._has_floor else 0

        mean = np.full((_NODES, _NODES), 1 / _NODES)
        one = np.vstack([(np.eye(_NODES) - mean) / _FIELD_ERROR, mean[:1] / _FRAME_ERROR])
        tour = np.tile(np.eye(_NODES + 1)[:, -1:] * [-1 / _FRAME_ERROR, 0], (len(maps), 1))
        prior = sparse.bmat([[sparse.block_diag([one] * len(maps)), tour], [None, np.diag([3.0, 0])]])
        self._prior = (prior.T @ prior).tocsr()

    @property
    def overall(self) -> float:
        return float(self._values[-2])

    @property
    def floor(self) -> float | None:
        return float(self._values[-1]) if self._has_floor else None

    def improve(self, number: int, tolerance: float) -> None:
        count = len(self._values)
        normal, gradient = self._prior + sparse.identity(count) * 1e-3, self._prior @ self._values
        for term in self._agreement, self._floor, self._triangulation:
            # Some frames at a time, so that memory does not grow with the tour.
            for frames in np.array_split(np.arange(len(self.maps)), 1 + len(self.maps) // 128):
                parts = [rows for frame in frames for rows in term(frame, number)]
                if not parts:
                    continue
                unknowns, slopes, misfits, errors = (np.concatenate(one) for one in list(zip(*parts))[:4])
                weights = np.sqrt(parts[0].worth) / errors / (1 + (misfits / errors / tolerance / 2) ** 2)
                starts = np.arange(len(misfits) + 1) * unknowns.shape[1]
                matrix = sparse.csr_matrix(
                    ((slopes * weights[:, None]).ravel(), unknowns.ravel(), starts), (len(misfits), count)
                )
                normal, gradient = normal + matrix.T @ matrix, gradient + matrix.T @ (misfits * weights)
        self._values -= spsolve(normal.tocsc(), gradient, permc_spec="MMD_AT_PLUS_A")
        self.maps = self._scaled()

    def _around(self, columns: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (points, 4) nodes of a frame's field around those places, and their shares."""
        camera = self._given.camera
        x, y = (columns + 0.5) * (_COLUMNS - 1) / camera.width, (rows + 0.5) * (_ROWS - 1) / camera.height
        (right, left), (down, top) = np.modf(x), np.modf(y)
        nodes = (top * _COLUMNS + left).astype(int)[:, None] + [0, 1, _COLUMNS, _COLUMNS + 1]
        return nodes, np.column_stack([a * b for a in (1 - down, down) for b in (1 - right, right)])

    def _scaled(self) -> DepthMaps:
        spread = np.zeros((len(self._nodes), _NODES), np.float32)
        np.put_along_axis(spread, self._nodes, self._shares, axis=1)
        fields = self._values[:-2].reshape(-1, _NODES).astype(np.float32) @ spread.T
        return replace(
            self._given, log_depth=self._given.log_depth + fields.reshape(self._given.log_depth.shape)
        )

    def _agreement(self, frame: int, number: int) -> Iterator[_Rows]:
        """A point should lie on the surface that another frame shows there."""
        maps, others = self.maps, self._partners[frame].overlapping
        pixels = maps.spread_pixels(_POINTS, frame + 17 * number)
        u, v, gaps, slopes, errors = _compared(maps, frame, pixels, others)
        which, places = kept = np.nonzero(slopes > 0)
        nodes, shares = self._around(u[kept], v[kept])
        pixels, slopes = pixels[places], slopes[kept]
        yield _Rows(
            np.hstack([frame * _NODES + self._nodes[pixels], others[which, None] * _NODES + nodes]),
            np.hstack([slopes[:, None] * self._shares[pixels], -shares]),
            gaps[kept],
            np.hypot(errors[kept], slopes * maps.error[frame].take(pixels)) + _LEAST_ERROR,
            _AGREEMENT_WORTH,
        )

    def _floor_points(self, frame: int, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some of a frame's floor pixels, their heights, and how far those are below the camera."""
        pixels, pose = self.maps.spread_pixels(2 * _POINTS, frame + 17 * number), self.maps.poses[frame]
        drops = -self._up @ pose[:3, :3] @ self.maps.points(frame, pixels)
        kept = self._is_floor[frame].take(pixels) & (drops > _LEAST_DROP_M)
        return pixels[kept], self._up @ pose[:3, 3] - drops[kept], drops[kept]

    def _floor(self, frame: int, number: int) -> Iterator[_Rows]:
        """The floor is one level plane."""
        if self._has_floor:
            pixels, heights, drops = self._floor_points(frame, number)
            yield _Rows(
                np.column_stack(
                    [frame * _NODES + self._nodes[pixels], np.full(len(pixels), len(self._values) - 1)]
                ),
                np.column_stack([self._shares[pixels], 1 / drops]),
                (self._values[-1] - heights) / drops,
                self.maps.error[frame].take(pixels) + _LEAST_ERROR,
                _FLOOR_WORTH,
            )

    def _triangulation(self, frame: int, number: int) -> Iterator[_Rows]:
        pixels, corrections = self._anchors[frame]
        unknowns, shares = frame * _NODES + self._nodes[pixels], self._shares[pixels]
        misfits = (self._values[unknowns] * shares).sum(axis=1) - corrections
        yield _Rows(
            unknowns, shares, misfits, self.maps.error[frame].take(pixels) + _ANCHOR_ERROR, _ANCHOR_WORTH
        )


def _compared(maps: DepthMaps, frame: int, pixels: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, ...]:
    """`DepthMaps.gaps`, how fast each gap grows with the pixel's own log depth, and the others' errors there.

    The slope is 0 where it is of no use: out of view, at an edge, or on a surface seen edge-on.
    """
    points = maps.points(frame, pixels)
    u, v, gaps = maps.gaps(frame, points, others)
    slopes = (maps.gaps(frame, points * np.exp(_NUDGE, dtype=np.float32), others)[2] - gaps) / _NUDGE
    return u, v, gaps, np.where((slopes > 0.25) & (slopes < 4), slopes, 0), sampled(maps.error, others, u, v)


def _agreed(maps: DepthMaps, partners: Sequence[Partners]) -> DepthMaps:
    """Move each pixel along its ray to the mean of the views that show it, by their precision."""
    log_depth, error = np.empty_like(maps.log_depth), np.empty_like(maps.error)
    pixels, shape = np.arange(maps.log_depth[0].size), maps.log_depth.shape[1:]
    for frame, (others, _) in enumerate(partners):
        _, _, gaps, slopes, errors = _compared(maps, frame, pixels, others)
        own, errors = maps.error[frame].ravel() + _LEAST_ERROR, errors + _LEAST_ERROR
        misfits = np.nan_to_num(gaps / np.hypot(errors, own))
        near = slopes * (abs(misfits) < _GATE) / errors**2
        precision = own**-2 + (near * slopes).sum(axis=0)
        moved = maps.log_depth[frame] - ((near * np.nan_to_num(gaps)).sum(axis=0) / precision).reshape(shape)
        seen_through = ((misfits < -_GATE) / errors**2).sum(axis=0) > _SEEN_THROUGH * precision
        around = np.ones((3, 3), np.uint8)
        floats = np.minimum(moved - cv2.erode(moved, around), cv2.dilate(moved, around) - moved) > _STEEPEST
        log_depth[frame] = moved
        error[frame] = np.where(
            floats | seen_through.reshape(shape), np.inf, precision.reshape(shape) ** -0.5
        )
    return replace(maps, log_depth=log_depth, error=error)
