"""A house's floor plan: its rooms, the doorways between them, and each room's walls."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
import shapely

from navmind.core.floor import box_shape
from navmind.core.geometry import Box, Point, advance
from navmind.scenes.building.rooms import DAYLIT, HALLS, Room, grow_rooms
from navmind.scenes.shapes import Piece, Span, wide

HALF_WALL_M = 0.07
DOOR_HEIGHT_M = 2.08
FRONT_DOOR_WALL_M = 1.5
_JAMB_M = 0.24  # from a doorway to the middle of the next wall
_LONGEST_WALK_M = 13.0  # at least, so that even a small house has long routes
_DAY_ROOMS = (*HALLS, "living room", "dining room", "kitchen", "library")


@dataclass(frozen=True)
class Doorway:
    rooms: tuple[int, int]
    centre: Point
    yaw_deg: int
    """0 if one walks through it along Z, 90 if along X."""
    width: float


@dataclass(frozen=True)
class Wall:
    """One side of a room. Its frame has x along the wall, from the middle, and +Z into the room."""

    origin: Point
    yaw_deg: int
    length: float
    doorways: list[Span]
    outside: list[Span]
    """The stretches with no room behind them."""

    def put(self, item: Piece, x: float = 0) -> Piece:
        world_x, world_z = advance(self.origin, self.yaw_deg + 90, x)
        return item.at(world_x, 0, world_z, self.yaw_deg)


@dataclass(frozen=True)
class HousePlan:
    rooms: list[Room]
    doorways: list[Doorway]
    height: float

    def interior(self, number: int) -> Box:
        box = self.rooms[number].box
        return Box.around(box.centre, *(side / 2 - HALF_WALL_M for side in box.size))

    def walls(self, number: int) -> list[Wall]:
        return [self._wall(number, yaw_deg) for yaw_deg in (0, 90, 180, 270)]

    def _wall(self, number: int, yaw_deg: int) -> Wall:
        inside = self.interior(number)
        length, depth = inside.size[:: -1 if yaw_deg % 180 else 1]
        origin = advance(inside.centre, yaw_deg, -depth / 2)
        sin, cos = (round(part) for part in advance((0, 0), yaw_deg, 1))

        def local(x: float, z: float) -> Point:
            dx, dz = x - origin[0], z - origin[1]
            return dx * cos - dz * sin, dx * sin + dz * cos

        doorways, neighbours = [], []
        for doorway in self.doorways:
            x, z = local(*doorway.centre)
            if number in doorway.rooms and math.isclose(z, -HALF_WALL_M):
                doorways.append(wide(doorway.width, x))
        for room in self.rooms:
            xs, zs = zip(local(*room.box[::2]), local(*room.box[1::2]))
            if math.isclose(max(zs), -HALF_WALL_M):
                neighbours.append((min(xs), max(xs)))
        return Wall(origin, yaw_deg, length, doorways, without(wide(length), neighbours))


def without(span: Span, holes: list[Span]) -> list[Span]:
    """What is left of ``span``, ignoring parts under a centimetre."""
    ends = [span[0], *(min(max(end, span[0]), span[1]) for hole in sorted(holes) for end in hole), span[1]]
    return [(low, high) for low, high in zip(ends[::2], ends[1::2]) if high - low > 0.01]


def plan_house(rng: np.random.Generator, room_count: int) -> HousePlan:
    """Draw plans until one is fit to live in."""
    while True:
        rooms = grow_rooms(rng, room_count)
        if rooms is not None:
            plan = HousePlan(rooms, _doorways(rng, rooms), round(rng.uniform(2.55, 2.8), 2))
            if _has_no_courtyard(plan) and _has_daylight(plan) and _longest_walk_m(plan) >= _LONGEST_WALK_M:
                return plan


def _shared_wall(first: Box, second: Box) -> Box | None:
    low, high = np.maximum(first, second).tolist(), np.minimum(first, second).tolist()
    shared = Box(low[0], high[1], low[2], high[3])
    return shared if min(shared.size) == 0 and max(shared.size) > 0.85 + 2 * _JAMB_M else None


def _doorways(rng: np.random.Generator, rooms: list[Room]) -> list[Doorway]:
    """A doorway from each room to its parent, and sometimes one more, which makes a loop."""
    pairs = [(room.parent, number) for number, room in enumerate(rooms) if room.parent is not None]
    day_rooms = [number for number, room in enumerate(rooms) if room.kind in _DAY_ROOMS]
    loops = [
        (a, b)
        for a, b in itertools.combinations(day_rooms, 2)
        if (a, b) not in pairs and _shared_wall(rooms[a].box, rooms[b].box)
    ]
    if loops and rng.random() < 0.35:
        pairs.append(loops[rng.integers(len(loops))])
    doorways: list[Doorway] = []
    for a, b in pairs:
        shared = _shared_wall(rooms[a].box, rooms[b].box)
        assert shared is not None
        widest = 1.3 if {a, b} <= set(day_rooms) else 0.95
        width = round(min(rng.uniform(max(0.85, widest - 0.3), widest), max(shared.size) - 2 * _JAMB_M), 2)
        yaw_deg = 90 if shared.size[0] == 0 else 0
        # Near a corner, a doorway leaves the wall free for furniture.
        slack = (max(shared.size) - width) / 2 - _JAMB_M
        options = [
            Doorway((a, b), advance(shared.centre, yaw_deg + 90, end * slack), yaw_deg, width)
            for end in rng.permutation([-1, 1]) * rng.uniform(0.8, 1)
        ]
        doorways.append(min(options, key=lambda option: sum(_in_line(option, other) for other in doorways)))
    return doorways


def _in_line(first: Doorway, second: Doorway) -> bool:
    """Whether a straight walk would pass through both."""
    axis = first.yaw_deg // 90
    facing = first.yaw_deg == second.yaw_deg and bool(set(first.rooms) & set(second.rooms))
    return facing and abs(first.centre[axis] - second.centre[axis]) < 1


def _longest_walk_m(plan: HousePlan) -> float:
    """The longest walk between the middles of two rooms, from doorway to doorway."""
    graph = nx.Graph()
    for number, room in enumerate(plan.rooms):
        stops = [room.box.centre, *(doorway.centre for doorway in plan.doorways if number in doorway.rooms)]
        graph.add_weighted_edges_from((a, b, math.dist(a, b)) for a, b in itertools.combinations(stops, 2))
    return float(nx.floyd_warshall_numpy(graph).max())


def _has_no_courtyard(plan: HousePlan) -> bool:
    return not shapely.union_all([box_shape(room.box) for room in plan.rooms]).interiors


def _has_daylight(plan: HousePlan) -> bool:
    """Whether there is outer wall for the front door, and for a window in each room that needs one."""
    return all(
        any(high - low >= FRONT_DOOR_WALL_M for wall in plan.walls(number) for low, high in wall.outside)
        for number, room in enumerate(plan.rooms)
        if room.kind in DAYLIT
    )
