"""The least rectangle and the least ellipse round an outline, which may be a line or a point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navmind.core.geometry import Point, advance, bearing_deg

_THINNEST_M = 1e-4
_TOLERANCE = 1e-4
_MAX_STEPS = 2000


class Rectangle(NamedTuple):
    centre: Point
    length: float
    width: float
    yaw_deg: float
    """The bearing along which its length lies."""

    @property
    def corners(self) -> list[Point]:
        ends = [advance(self.centre, self.yaw_deg, sign * self.length / 2) for sign in (1, -1)]
        sides = ((0, 90), (0, -90), (1, -90), (1, 90))
        return [advance(ends[end], self.yaw_deg + turn, self.width / 2) for end, turn in sides]


class Ellipse(NamedTuple):
    centre: Point
    semi_major: float
    semi_minor: float
    angle_deg: float
    """The bearing of its major axis."""

    @property
    def eccentricity(self) -> float:
        """0 for a circle or a point, and 1 for a line."""
        return math.sqrt(1 - (self.semi_minor / self.semi_major) ** 2) if self.semi_major else 0.0


def _point(xz: np.ndarray) -> Point:
    return float(xz[0]), float(xz[1])


def _axis_deg(direction: np.ndarray) -> float:
    return round(bearing_deg((0, 0), _point(direction)), 9) % 180


def enclosing_rectangle(outline: Sequence[Point]) -> Rectangle:
    """The rectangle of least perimeter round a convex outline whose corners are in order.

    A cupboard seen from two sides has a triangle for its outline, and least area cannot choose between the
    rectangle along those sides and the one along the diagonal.
    """
    points = np.array(outline)
    edges = np.roll(points, 1, axis=0) - points
    angles = np.arctan2(edges[:, 0], edges[:, 1])
    sin, cos = np.sin(angles), np.cos(angles)
    axes = np.array([[sin, cos], [cos, -sin]]).transpose(2, 0, 1)
    along = axes @ points.T
    low, high = along.min(axis=2), along.max(axis=2)
    best = int((high - low).sum(axis=1).argmin())
    sides = (high - low)[best]
    centre = (low + high)[best] / 2 @ axes[best]
    yaw_deg = _axis_deg(axes[best, sides.argmax()])
    return Rectangle(_point(centre), float(sides.max()), float(sides.min()), yaw_deg)


def _weights(points: np.ndarray) -> np.ndarray:
    """Khachiyan's algorithm with away steps. The least ellipse has the shape of the points so weighted."""
    lifted = np.column_stack([points, np.ones(len(points))])
    weights = np.full(len(points), 1 / len(points))
    for _ in range(_MAX_STEPS):
        reach = np.einsum("ij,ji->i", lifted, np.linalg.solve(lifted.T * weights @ lifted, lifted.T))
        outmost, inmost = reach.argmax(), np.where(weights > 1e-12, reach, np.inf).argmin()
        if reach[outmost] <= 3 * (1 + _TOLERANCE):
            break
        moved = outmost if reach[outmost] - 3 >= 3 - reach[inmost] else inmost
        step = (reach[moved] - 3) / (3 * max(reach[moved] - 1, 1e-12))
        step = max(step, -weights[moved] / (1 - weights[moved]))
        weights *= 1 - step
        weights[moved] += step
    return weights


def enclosing_ellipse(outline: Sequence[Point]) -> Ellipse:
    """The ellipse of least area round a convex outline whose corners are in order."""
    box = enclosing_rectangle(outline)
    if box.width < _THINNEST_M:
        return Ellipse(box.centre, box.length / 2, 0.0, box.yaw_deg)
    # Stretching the outline to a square keeps the search well conditioned, and changes no weight.
    sin, cos = math.sin(math.radians(box.yaw_deg)), math.cos(math.radians(box.yaw_deg))
    stretch = np.array([[sin, cos], [cos, -sin]]) * [[box.length], [box.width]]
    points = (np.array(outline) - box.centre) @ np.linalg.inv(stretch)
    weights = _weights(points)
    centre = weights @ points
    offsets = points - centre
    spread = offsets.T * weights @ offsets
    spread *= np.einsum("ij,ji->i", offsets, np.linalg.solve(spread, offsets.T)).max()
    axes, (major, minor), _ = np.linalg.svd(stretch.T @ np.linalg.cholesky(spread))
    angle_deg = box.yaw_deg if math.isclose(major, minor) else _axis_deg(axes[:, 0])
    return Ellipse(_point(centre @ stretch + box.centre), float(major), float(minor), angle_deg)
