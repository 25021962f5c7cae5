"""Measure whether depth images and their poses show one scene, by reprojecting between near frames.

A point of one frame, moved into the other by their poses, lands on the surface seen there, behind it, or
in front of it. It may be behind because it is hidden. It cannot be in front, as the camera saw through it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import cv2
import numpy as np

from navmind.recordings.frames import DepthFrame, spread
from navmind.recordings.rgbd import DepthCamera

Motion = Literal["moved", "turned"]
"""Some mistakes show only when the camera moves, and some only when it turns."""
Pair = tuple[int, int]
Size = tuple[int, int]
"""Width and height."""
MOTIONS: tuple[Motion, ...] = "moved", "turned"
LEAST_PAIRS = 6
"""Fewer prove nothing."""

_CELLS = 48  # along the longer side of a reduced image
_LEAST_CONFIDENCE = 0.25
# Two depths are one surface within these shares of their own depth and of the image's median. With no
# length among them, a wrong unit hides nothing.
_SLACK, _SLACK_OF_MEDIAN = 0.05, 0.02
_EXACT = 1 / 3  # of the slack
_TELLING = 0.03  # the share of an image that must be compared

_MOVED_M, _TURNED_RAD = 0.7, np.radians(25)
_SMALL_MOTION, _ENOUGH_PAIRS = 1 / 3, 8  # a motion that gives fewer pairs need be only that large
_STARTS, _LOOK_AHEAD = 128, 1000  # from how many frames a pair is sought, and over how many later ones
_WAY_OVER_DEPTH = np.geomspace(0.01, 2, 22)  # how far the camera may truly have moved within a pair


@dataclass(frozen=True)
class Geometry:
    """One way to read a recording's numbers."""

    poses: np.ndarray
    """(n, 4, 4), camera to world, for each depth image."""
    pairs: dict[Motion, list[Pair]]
    """The places of near frames whose poses differ enough to tell."""
    depth_scale: float = 1.0
    described_size: Size | None = None
    """That of the image which the intrinsics describe, if it is not the depth image."""

    @classmethod
    def of(cls, poses: np.ndarray) -> Geometry:
        pairs = _near_pairs(poses, 1)
        if few := [motion for motion in MOTIONS if len(pairs[motion]) < _ENOUGH_PAIRS]:
            smaller = _near_pairs(poses, _SMALL_MOTION)
            pairs.update({motion: max(pairs[motion], smaller[motion], key=len) for motion in few})
        return cls(poses, pairs)


def _near_pairs(poses: np.ndarray, effort: float) -> dict[Motion, list[Pair]]:
    """Frames spread over the recording, each with the first later one whose pose differs enough."""
    positions, axes = poses[:, :3, 3], poses[:, :3, :3].reshape(-1, 9)
    pairs: dict[Motion, list[Pair]] = {"moved": [], "turned": []}
    # A frame ends one pair at most, so that a pause or one bad pose does not outvote the rest.
    ended = set()
    for first in spread(len(poses), _STARTS, int)[::-1]:
        later = slice(first + 1, first + 1 + _LOOK_AHEAD)
        moved = np.linalg.norm(positions[later] - positions[first], axis=1) / _MOVED_M
        turned = np.arccos(((axes[later] @ axes[first] - 1) / 2).clip(-1, 1)) / _TURNED_RAD
        for step in np.flatnonzero(np.maximum(moved, turned) >= effort)[:1].tolist():
            if (second := first + 1 + step) not in ended:
                ended.add(second)
                pairs["moved" if moved[step] > turned[step] else "turned"].append((first, second))
    return pairs


class Counts(NamedTuple):
    """Where a pair's points land, as shares of an image, in the mean of both directions."""

    on: float
    exactly_on: float
    in_front: float
    behind: float
    unchanged: float
    """On the surface, but alike in both images, as a level camera's floor is under most wrong poses."""

    @property
    def compared(self) -> float:
        return self.on + self.in_front + self.behind


@dataclass(frozen=True)
class Agreement:
    """What some pairs show. The shares named as in `Counts` are those of the median telling pair."""

    counts: list[Counts]

    @cached_property
    def telling(self) -> list[Counts]:
        """Those of the pairs whose views overlap."""
        return [pair for pair in self.counts if pair.compared >= _TELLING]

    @property
    def support(self) -> float:
        """The mean share of points that land on the surface, where a pair with no overlap has none."""
        return sum(pair.on / pair.compared for pair in self.telling) / max(len(self.counts), 1)

    @property
    def exact_support(self) -> float:
        """The same for points that land exactly on it."""
        return sum(pair.exactly_on / pair.compared for pair in self.telling) / max(len(self.counts), 1)

    def _median(self, share: Callable[[Counts], float]) -> float:
        return float(np.median([share(pair) for pair in self.telling])) if self.telling else 0.0

    @property
    def on(self) -> float:
        return self._median(lambda pair: pair.on / pair.compared)

    @property
    def in_front(self) -> float:
        return self._median(lambda pair: pair.in_front / pair.compared)

    @property
    def off(self) -> float:
        """The share of the whole overlap, changed or not, that misses the surface."""
        return self._median(lambda pair: (pair.in_front + pair.behind) / (pair.compared + pair.unchanged))


class _View:
    """A depth image, reduced to cells."""

    def __init__(self, frame: DepthFrame) -> None:
        depth = frame.depth
        if frame.confidence is not None:
            depth = np.where(frame.confidence >= _LEAST_CONFIDENCE, depth, 0)
        height, width = depth.shape
        columns, rows = (max(1, round(_CELLS * side / max(width, height))) for side in (width, height))
        fine = cv2.resize(
            depth.astype(np.float32), (3 * columns, 3 * rows), interpolation=cv2.INTER_NEAREST_EXACT
        )
        cells = cv2.medianBlur(fine, 3)[1::3, 1::3]
        known = cells > 0
        self.depth = np.where(known, cells, np.float32("nan"))
        self.median = float(np.median(cells[known])) if known.any() else 0.0
        self.slack = _SLACK * self.depth + _SLACK_OF_MEDIAN * self.median
        # The neighbours allow for a pose that is a degree or two off. Both are NaN where the cell is unknown.
        around = np.ones((3, 3), np.uint8)
        self.nearest = cv2.erode(np.where(known, cells, np.float32("inf")), around) - self.slack
        self.farthest = cv2.dilate(cells, around) + self.slack
        self._intrinsics, self._size = frame.intrinsics, (width, height)

    def intrinsics(self, described_size: Size | None) -> np.ndarray:
        """The (3, 3) intrinsics, in cells."""
        camera = DepthCamera.of_matrix(self._intrinsics, *(described_size or self._size))
        return camera.resized(*self.depth.shape[::-1]).matrix()


class ComparedFrames:
    """A recording's depth images. Each is read when it is first needed, and kept in small."""

    def __init__(self, frame: Callable[[int], DepthFrame]) -> None:
        self._frame = frame
        self._views: dict[int, _View] = {}

    def _view(self, place: int) -> _View:
        if place not in self._views:
            self._views[place] = _View(self._frame(place))
        return self._views[place]

    def median_depth(self) -> float:
        """The median depth of the images read so far."""
        return float(np.median([view.median for view in self._views.values() if view.median] or [0]))

    def agreement(self, geometry: Geometry, motion: Motion, count: int) -> Agreement:
        """Compare at most ``count`` pairs, spread over the recording."""
        pairs = geometry.pairs[motion]
        return Agreement([self._compare(geometry, *pairs[place]) for place in spread(len(pairs), count, int)])

    def depth_scale(self, geometry: Geometry, count: int) -> float:
        """The factor on depth that best fits how far the camera moved."""
        ways = [np.linalg.norm(np.subtract(*geometry.poses[pair, :3, 3])) for pair in geometry.pairs["moved"]]

        def exact(scale: float) -> float:
            pairs = self.agreement(replace(geometry, depth_scale=scale), "moved", count).counts
            return sum(pair.exactly_on for pair in pairs)

        exact(1)  # reads the images that the median is of
        rough = max(np.median(ways) / (self.median_depth() or 1) / _WAY_OVER_DEPTH, key=exact)
        return float(max(rough * np.geomspace(0.85, 1 / 0.85, 11), key=exact))

    def _compare(self, geometry: Geometry, first: int, second: int) -> Counts:
        a, b = self._view(first), self._view(second)
        alike = abs(a.depth - b.depth) <= a.slack
        a_to_b = np.linalg.solve(geometry.poses[second], geometry.poses[first])
        a_to_b[:3, 3] /= geometry.depth_scale
        intrinsics = a.intrinsics(geometry.described_size)  # a recording has one camera
        there = _reproject(a, b, a_to_b, intrinsics, alike)
        back = _reproject(b, a, np.linalg.inv(a_to_b), intrinsics, alike)
        return Counts(*((there + back) / (2 * alike.size)).tolist())


def _reproject(
    source: _View, target: _View, motion: np.ndarray, intrinsics: np.ndarray, alike: np.ndarray
) -> np.ndarray:
    """The number of the source's cells for each field of `Counts`."""
    rows, columns = np.nonzero(source.depth > 0)
    depth = source.depth[rows, columns]
    points = np.linalg.inv(intrinsics) @ [columns * depth, rows * depth, depth]
    x, y, z = intrinsics @ (motion[:3, :3] @ points + motion[:3, 3:])
    u, v = np.rint([x, y] / np.maximum(z, 1e-9))
    inside = (z > 0) & (u >= 0) & (u < alike.shape[1]) & (v >= 0) & (v < alike.shape[0])
    at, z = (v[inside].astype(int), u[inside].astype(int)), z[inside]
    in_front, behind = z < target.nearest[at], z > target.farthest[at]
    on = (z >= target.nearest[at]) & (z <= target.farthest[at])
    exact = abs(z - target.depth[at]) <= _EXACT * target.slack[at]
    same = alike[rows, columns][inside] | alike[at]
    return np.sum([on & ~same, exact & ~same, in_front, behind, on & same], axis=1)
