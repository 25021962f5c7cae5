"""Grow a house one rectangular room at a time, each against a room that it may open into."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navmind.core.geometry import Box

HALLS = ("entrance", "hall")
ROOM_LIMITS = (4, 12)


class _Kind(NamedTuple):
    short_dm: tuple[int, int]
    long_dm: tuple[int, int]
    opens_into: tuple[str, ...]


_KINDS = {
    "entrance": _Kind((21, 26), (28, 38), ()),
    "hall": _Kind((14, 18), (38, 68), ("hall", "living room", "dining room", "entrance")),
    "living room": _Kind((42, 50), (52, 66), ("entrance",)),
    "dining room": _Kind((35, 40), (40, 48), ("living room",)),
    "kitchen": _Kind((31, 39), (41, 50), ("dining room", "living room")),
    "bedroom": _Kind((35, 41), (40, 48), ("hall",)),
    "child's room": _Kind((30, 35), (35, 42), ("hall",)),
    "bathroom": _Kind((23, 27), (28, 35), ("hall",)),
    "en suite": _Kind((21, 24), (26, 31), ("bedroom",)),
    "office": _Kind((29, 34), (33, 41), ("hall", "entrance", "living room")),
    "library": _Kind((34, 40), (39, 48), ("hall", "living room")),
    "laundry": _Kind((20, 24), (26, 32), ("kitchen", "hall")),
}
_ESSENTIAL = ("living room", "kitchen", "bedroom", "bathroom")
_FURTHER = ("dining room", "office", "child's room", "bedroom", "laundry", "en suite", "library", "bedroom")
_CANDIDATES = 400
_DOOR_WALL_DM = 14
_SNAP_DM = 5
_NARROWEST_YARD_DM = 15


@dataclass(frozen=True)
class Room:
    kind: str
    box: Box
    """To the middle of its walls."""
    parent: int | None
    """The room through which one reaches it from the entrance."""


def grow_rooms(rng: np.random.Generator, count: int) -> list[Room] | None:
    """``count`` rooms and their halls, or ``None`` if one found no place."""
    kinds = _programme(rng, count)
    # Whole decimetres, so that shared walls meet exactly. Indexed [room, axis, low or high].
    boxes = np.array([[[0, side] for side in _sizes(rng, kinds[0], 1)[0]]])
    parents: list[int | None] = [None]
    for kind in kinds[1:]:
        hosts = [i for i in range(len(boxes)) if kinds[i] in _KINDS[kind].opens_into]
        host = rng.choice(hosts, _CANDIDATES)
        candidates = _against(rng, kind, boxes, host)
        scores = _scores(kind, candidates, host, boxes) + rng.normal(0, 0.05, _CANDIDATES)
        best = int(scores.argmax())
        if np.isinf(scores[best]):
            return None
        boxes = np.concatenate([boxes, candidates[best : best + 1]])
        parents.append(int(host[best]))
    boxes -= boxes.min(axis=(0, 2))[:, None]
    return [Room(kind, Box(*(box.ravel() / 10).tolist()), up) for kind, box, up in zip(kinds, boxes, parents)]


def _programme(rng: np.random.Generator, count: int) -> list[str]:
    """The kinds in building order: the day rooms, then each hall with its share of the others."""
    order = np.argsort(np.arange(len(_FURTHER)) + rng.normal(0, 2, len(_FURTHER)))
    kinds = [*_ESSENTIAL, *(_FURTHER[i] for i in order[: count - len(_ESSENTIAL)])]
    day = [kind for kind in ("living room", "dining room", "kitchen") if kind in kinds]
    others = [kind for kind in kinds if kind not in day]
    programme = ["entrance", *day]
    for wing in np.array_split(others, 1 + len(others) // 4):
        programme += ["hall", *wing.tolist()]
    return programme


def _sizes(rng: np.random.Generator, kind: str, count: int) -> np.ndarray:
    sides = [rng.integers(*limits, count, endpoint=True) for limits in _KINDS[kind][:2]]
    return rng.permuted(np.stack(sides, axis=1), axis=1)


def _against(rng: np.random.Generator, kind: str, boxes: np.ndarray, host: np.ndarray) -> np.ndarray:
    """Random boxes that touch their hosts, with their edges drawn to the lines of nearby walls."""
    size = _sizes(rng, kind, len(host))
    low, high = boxes[host, :, 0], boxes[host, :, 1]
    sliding = rng.integers(low - size + _DOOR_WALL_DM, high - _DOOR_WALL_DM, endpoint=True)
    touching = np.where(rng.random(size.shape) < 0.5, high, low - size)
    start = np.where(rng.integers(2, size=(len(host), 1)) == [0, 1], touching, sliding)
    candidates = np.stack([start, start + size], axis=2)
    for axis in range(2):
        lines = np.unique(boxes[:, axis])
        nearest = lines[np.abs(candidates[:, axis, :, None] - lines).argmin(axis=2)]
        close = np.abs(nearest - candidates[:, axis]) <= _SNAP_DM
        candidates[:, axis] = np.where(close, nearest, candidates[:, axis])
    return candidates


def _scores(kind: str, candidates: np.ndarray, host: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Higher for a compact house, and minus infinity for a box that cannot be built."""
    low, high = candidates[:, None, :, 0], candidates[:, None, :, 1]
    overlap = np.minimum(high, boxes[:, :, 1]) - np.maximum(low, boxes[:, :, 0])
    across, along = overlap.min(axis=2), overlap.max(axis=2)
    shared = np.where(across == 0, along, 0)
    size = (high - low)[:, 0]
    short, long = _KINDS[kind][:2]
    fits = (size.min(axis=1) >= short[0]) & (size.min(axis=1) <= short[1] + 2) & (size.max(axis=1) >= long[0])
    crowded = ((along > 0) & (across != 0) & (across > -_NARROWEST_YARD_DM + 1)).any(axis=1)
    door_wall = shared[np.arange(len(host)), host]
    enclosed = shared.sum(axis=1) / (2 * size.sum(axis=1))
    extent = np.maximum(high[:, 0], boxes.max(axis=(0, 2))) - np.minimum(low[:, 0], boxes.min(axis=(0, 2)))
    # A hall keeps most of its walls free for the rooms to come; a room keeps one for a window.
    score = -np.abs(enclosed - (0.25 if kind == "hall" else 0.6)) - np.hypot(*extent.T) / 150
    return np.where(fits & ~crowded & (door_wall >= _DOOR_WALL_DM), score, -np.inf)
