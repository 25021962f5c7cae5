"""Grow a house one rectangular room at a time, each against a room that it may open into."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navmind.core.geometry import Box

HALLS = ("entrance", "hall")
WET_ROOMS = ("kitchen", "bathroom", "en suite", "laundry")
ROOM_LIMITS = (4, 12)
DAYLIT = ("entrance", "living room", "dining room", "kitchen", "bedroom", "child's room", "office")
"""The kinds that need an outer wall, for a window or the front door."""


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
_CANDIDATES = 300
_DOOR_WALL_DM = 14
_SHORTEST_HALL_DM = 28
_OUTER_WALL_DM = 24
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
        unused_halls = [i for i in hosts if kinds[i] == "hall" and i not in parents]
        host = rng.choice(unused_halls or hosts, _CANDIDATES)
        candidates = _against(rng, kind, boxes, host)
        scores = _scores(kinds, candidates, host, boxes) + rng.normal(0, 0.05, _CANDIDATES)
        best = int(scores.argmax())
        if np.isinf(scores[best]):
            return None
        boxes = np.concatenate([boxes, candidates[best : best + 1]])
        parents.append(int(host[best]))
    for hall in (i for i, kind in enumerate(kinds) if kind == "hall"):
        boxes[hall] = _trimmed(boxes[hall], boxes)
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


def _overlaps(candidates: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[candidate, room]: the smaller and the larger overlap of their two axes. A gap is negative."""
    x, z = (
        np.minimum(candidates[:, None, axis, 1], boxes[:, axis, 1])
        - np.maximum(candidates[:, None, axis, 0], boxes[:, axis, 0])
        for axis in range(2)
    )
    return np.minimum(x, z), np.maximum(x, z)


def _shared_walls(candidates: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    across, along = _overlaps(candidates, boxes)
    return np.where(across == 0, along, 0)


def _scores(kinds: list[str], candidates: np.ndarray, host: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Score the next room's candidates: higher for a compact house, minus infinity if unbuildable."""
    kind = kinds[len(boxes)]
    short, long = _KINDS[kind][:2]
    size = np.sort(candidates[:, :, 1] - candidates[:, :, 0], axis=1)
    fits = (size[:, 0] >= short[0]) & (size[:, 0] <= short[1] + 2) & (size[:, 1] >= long[0])
    across, along = _overlaps(candidates, boxes)
    fits &= ~((along > 0) & (across != 0) & (across > -_NARROWEST_YARD_DM)).any(axis=1)
    shared = _shared_walls(candidates, boxes)
    fits &= shared[np.arange(len(host)), host] >= _DOOR_WALL_DM
    outer_wall = 2 * np.diff(boxes).sum(axis=(1, 2)) - _shared_walls(boxes, boxes).sum(axis=1)
    daylit = [other in DAYLIT for other in kinds[: len(boxes)]]
    fits &= (outer_wall - shared)[:, daylit].min(axis=1) >= _OUTER_WALL_DM

    enclosed = shared.sum(axis=1) / (2 * size.sum(axis=1))
    low = np.minimum(candidates[:, :, 0], boxes[:, :, 0].min(axis=0))
    high = np.maximum(candidates[:, :, 1], boxes[:, :, 1].max(axis=0))
    # A hall keeps most of its walls free for the rooms to come; a room keeps one for a window.
    score = -np.abs(enclosed - (0.25 if kind == "hall" else 0.6)) - np.hypot(*(high - low).T) / 150
    return np.where(fits, score, -np.inf)


def _trimmed(hall: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The hall without any dead end that sticks out past all its neighbours."""
    axis = int(np.diff(hall).argmax())
    neighbours = boxes[_shared_walls(hall[None], boxes)[0] > 0, axis]
    trimmed = hall.copy()
    trimmed[axis] = np.clip([neighbours.min(), neighbours.max()], *hall[axis])
    return trimmed if np.ptp(trimmed[axis]) >= _SHORTEST_HALL_DM else hall
