"""What a request means in a generated house, from the house's own design. No code is shared with a planner's
reader of requests.

A row has a `kind`, the words to `say` and a `goal`. It may add `via` (things or rooms to pass, in order),
`along` (the same, told as the way there, so it applies only where it is no great detour), `avoid`, and
`first` (the entrance is left to the `left`, to the `right` or `ahead`).

Each of these describes things or rooms by one of the following, with labels joined by "|":

    the      exactly one fits
    any      whichever fits will do
    nearest  the nearest on foot
    several  two or more fit, so the request must be refused with candidates
    none     nothing fits, so it must be refused

`or` adds labels that would do too. `colour` and the keys of RELATIONS, PAIRS and RANKS narrow a description.
Plain labels in place of a description mean `any`. Each test answers yes, no or maybe, and a row applies only
in houses where no maybe could change what is due.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Union

import cv2
import numpy as np
import shapely
from turned_houses import House

from navmind import Pose
from navmind.core.floor import box_shape
from navmind.core.geometry import Box, Point, advance, bearing_deg, left_turn_deg, path_length
from navmind.mapping.paths import PolygonPaths
from navmind.scenes.house import design_house
from navmind.scenes.shapes import POSITION, RGB, Piece

Row = dict[str, Any]
Description = Union[str, dict[str, Any]]
NO, MAYBE, YES = range(3)

STAND_M = 0.5
"""One stands this far from a thing, or as near as the floor allows."""
NEAREST_SLACK_M = 1.0
PASS_M = 1.5
AVOID_M = 1.0
DETOUR_M = 3.0
TIGHT_M = 0.1
"""A way that needs the floor's last so much may be refused."""

ARTICLES = ("the", "any", "nearest", "several", "none")
GROUPS = {
    "LAMP": "table lamp|floor lamp|desk lamp",
    "SEAT": "chair|armchair|office chair|stool|piano stool|sofa|bench",
    "TABLE": "dining table|coffee table|side table|console table",
    "BATHROOM": "bathroom|en suite",
    "ROOM": "entrance|hall|living room|dining room|kitchen|bedroom|child's room|bathroom|en suite|office|"
    "library|laundry",
}
# Ranges of hue in degrees, saturation and value: plainly that colour, and what someone might call so.
COLOURS = {
    "red": (((-12, 14), (0.48, 1), (0.45, 1)), ((-30, 24), (0.25, 1), (0.2, 1))),
    "orange": (((20, 32), (0.55, 1), (0.8, 1)), ((5, 42), (0.35, 1), (0.55, 1))),
    "yellow": (((37, 65), (0.5, 1), (0.65, 1)), ((30, 70), (0.25, 1), (0.5, 1))),
    "green": (((85, 160), (0.15, 1), (0.2, 1)), ((60, 195), (0.07, 1), (0.1, 1))),
    "teal": (((175, 196), (0.3, 1), (0.3, 0.8)), ((130, 218), (0.12, 1), (0.2, 1))),
    "blue": (((200, 245), (0.22, 1), (0.25, 1)), ((175, 260), (0.09, 1), (0.15, 1))),
    "purple": (((265, 310), (0.2, 1), (0.25, 1)), ((235, 358), (0.08, 1), (0.15, 1))),
    "pink": (((-30, 12), (0.22, 0.45), (0.75, 1)), ((-70, 22), (0.1, 0.7), (0.5, 1))),
    "brown": (((16, 34), (0.35, 0.7), (0.2, 0.68)), ((-10, 45), (0.15, 1), (0.1, 0.88))),
    "beige": (((28, 50), (0.14, 0.3), (0.6, 0.92)), ((15, 60), (0.06, 0.5), (0.5, 1))),
    "grey": (((0, 360), (0, 0.12), (0.25, 0.8)), ((0, 360), (0, 0.38), (0.15, 0.9))),
    "white": (((0, 360), (0, 0.06), (0.85, 1)), ((0, 360), (0, 0.2), (0.7, 1))),
    "black": (((0, 360), (0, 0.2), (0, 0.2)), ((0, 360), (0, 1), (0, 0.45))),
}
_SHELL = ("floor", "wall", "ceiling")
_NO_FRONT = ("stool", "plant", "floor lamp", "trash can", "dining table", "kitchen island", "coffee table")
_FIRST_TURNS_DEG = {"left": (40, 140), "right": (-140, -40), "ahead": (-35, 35)}


class Unclear(Exception):
    """The row does not apply in this house."""


@dataclass(frozen=True, eq=False)
class Thing:
    """An object, or a room, which has no piece."""

    label: str
    box: Box
    rooms: frozenset[int]
    """A door frame is in two."""
    seen: bool = True
    piece: Piece | None = None
    low: float = 0
    high: float = 0

    def __str__(self) -> str:
        return "{} at ({:.1f}, {:.1f})".format(self.label, *self.box.centre)

    @property
    def yaw_deg(self) -> float:
        return self.piece.yaw_deg if self.piece else 0

    @property
    def points(self) -> np.ndarray:
        """(n, 2): its corners, seen from above."""
        if self.piece:
            return self.piece.shape.points[:, POSITION][:, ::2]
        return shapely.get_coordinates(box_shape(self.box))

    def spans(self, other: Thing) -> tuple[np.ndarray, np.ndarray]:
        """How far the other reaches in front of this one's centre, and to the right of one who faces it."""
        corners = shapely.get_coordinates(box_shape(other.box)) - self.box.centre
        ahead, right = (corners @ advance((0, 0), self.yaw_deg + turn, 1) for turn in (0, 90))
        return np.array([ahead.min(), ahead.max()]), np.array([right.min(), right.max()])


def _grade(plainly: bool, perhaps: bool) -> int:
    return YES if plainly else MAYBE if perhaps else NO


def _coloured(thing: Thing, name: str) -> int:
    """By the share of its surface that has the colour, before any lighting."""
    assert thing.piece is not None
    corners = thing.piece.shape.points[thing.piece.shape.faces]
    a, b, c = corners[..., POSITION].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    rgb = corners[None, ..., RGB].mean(axis=2).astype(np.float32) / 255
    hue, *rest = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[0].T
    shares = []
    for (first, last), *ranges in COLOURS[name]:
        inside = [(low <= values) & (values <= high) for values, (low, high) in zip(rest, ranges)]
        shares.append(np.average(np.all([(hue - first) % 360 <= last - first, *inside], axis=0), None, areas))
    return _grade(shares[0] >= 0.55, shares[1] >= 0.25)


def _within(plainly_m: float, perhaps_m: float) -> Callable[[Thing, Thing], int]:
    return lambda thing, other: _grade((gap := thing.box.gap(other.box)) <= plainly_m, gap <= perhaps_m)


def _on(thing: Thing, other: Thing) -> int:
    inside = other.box.distance(thing.box.centre) == 0 and thing.box.area < other.box.area
    return _grade(inside and other.low + 0.2 < thing.low <= other.high + 0.03, False)


def _over(thing: Thing, other: Thing) -> int:
    above = thing.low >= other.high - 0.05 and other.box.distance(thing.box.centre) <= 0.25
    return _grade(above, thing.high > other.high and thing.box.gap(other.box) <= 0.4)


def _in_front(thing: Thing, other: Thing) -> int:
    (_, front), (left, right) = other.spans(other)
    ahead, across = other.spans(thing)
    aside_m = max(across[0] - right, left - across[1])
    plainly = ahead.mean() > front and aside_m < 0 and ahead[0] - front <= 1.2
    return _grade(plainly, ahead.mean() > front and aside_m < 0.5 and ahead[0] - front <= 2.5)


def _opposite(thing: Thing, other: Thing) -> int:
    (_, front), (left, right) = other.spans(other)
    ahead, across = other.spans(thing)
    aside_m = max(across[0] - right, left - across[1])
    faces = thing.label in _NO_FRONT or (thing.yaw_deg - other.yaw_deg) % 360 == 180
    return _grade(faces and ahead[0] - front >= 0.5 and aside_m < 0, ahead.mean() - front > max(aside_m, 0))


def _beside(side: int) -> Callable[[Thing, Thing], int]:
    def test(thing: Thing, other: Thing) -> int:
        (_, front), (_, half) = other.spans(other)
        ahead, across = other.spans(thing)
        out_m, gap_m = side * across.mean(), thing.box.gap(other.box)
        return _grade(out_m > half and ahead[0] < front and gap_m <= 1, out_m > 0 and gap_m <= 2.5)

    return test


def _between(thing: Thing, first: Thing, second: Thing) -> int:
    line, centre = shapely.LineString([first.box.centre, second.box.centre]), shapely.Point(thing.box.centre)
    inside = 0.1 < line.project(centre, normalized=True) < 0.9
    return _grade(inside and line.distance(centre) <= 0.5, inside and line.distance(centre) <= 1.2)


# Every relation holds only within a room.
RELATIONS: dict[str, Callable[[Thing, Thing], int]] = {
    "in": lambda thing, room: YES,
    "with": lambda room, thing: YES,
    "next to": _within(0.6, 1.2),
    "near": _within(1.2, 2.2),
    "on top of": _on,
    "holding": lambda thing, other: _on(other, thing),
    "over": _over,
    "under": lambda thing, other: _over(other, thing),
    "in front of": _in_front,
    "opposite": _opposite,
    "left of": _beside(-1),
    "right of": _beside(1),
}
PAIRS: dict[str, Callable[[Thing, Thing, Thing], int]] = {
    "between": _between,
    "joining": lambda doorway, first, second: YES,
}
RANKS = ("size", "closest to", "farthest from")
_SIZES: dict[str, Callable[[Thing], float]] = {
    "largest": lambda thing: thing.box.area,
    "smallest": lambda thing: 1 / thing.box.area,
    "tallest": lambda thing: thing.high - thing.low,
}


@dataclass(frozen=True)
class Due:
    """What a request should get in one house."""

    goals: Sequence[Thing] = ()
    """Any of them is right. With none, a refusal is due."""
    candidates: int = 0
    """The fewest that a refusal must offer."""
    passes: Sequence[Sequence[Thing]] = ()
    avoided: Sequence[Thing] = ()
    may_refuse: bool = True

    def __str__(self) -> str:
        if not self.goals:
            return "a refusal" + " with candidates" * bool(self.candidates)
        parts = [_listed(self.goals), *(f"by way of {_listed(stop)}" for stop in self.passes)]
        parts += [f"away from {_listed(self.avoided)}"] * bool(self.avoided)
        return ", ".join(parts + ["or a refusal"] * self.may_refuse)


def _listed(things: Sequence[Thing]) -> str:
    return " or ".join(map(str, things[:3])) + f" or {len(things) - 3} more" * (len(things) > 3)


def _labels(joined: str) -> set[str]:
    return {label for part in joined.split("|") for label in GROUPS.get(part, part).split("|")}


def _parsed(description: Description) -> tuple[str, dict[str, Any]]:
    fields = {"any": description} if isinstance(description, str) else description
    if unknown := set(fields) - {*ARTICLES, "or", "colour", *RELATIONS, *PAIRS, *RANKS}:
        raise ValueError(f"{description} has unknown keys: {sorted(unknown)}")
    (article,) = set(fields) & set(ARTICLES)
    return article, fields


class Truth:
    """One house, in its own frame."""

    def __init__(self, house: House) -> None:
        manifest, index = house.dataset.manifest, int(house.tour.id.split("-")[1])
        self.plan, contents = design_house(manifest.seed, index, tuple(manifest.settings["rooms"]))
        self.floor, self._height = house.tour.floor(), house.tour.poses()[0].y
        seen = {one.id: one.label for one in house.tour.objects()}
        # The tour lists only what it saw, and an unseen twin still makes "the" unclear.
        pieces = [(number, piece) for number, pieces in enumerate(contents) for piece in pieces]
        if any(id > len(pieces) or pieces[id - 1][1].label != label for id, label in seen.items()):
            raise ValueError(f"{house.tour.id} is not the house that its seed now gives. Generate it again.")
        self.objects = [
            self._object(piece, number, id in seen)
            for id, (number, piece) in enumerate(pieces, 1)
            if piece.label not in _SHELL
        ]
        self.rooms = [Thing(room.kind, room.box, frozenset([i])) for i, room in enumerate(self.plan.rooms)]
        self._paths = PolygonPaths(self.floor)
        self._walks_m: dict[Thing, float] = {}

    def _object(self, piece: Piece, room: int, seen: bool) -> Thing:
        (xmin, low, zmin), (xmax, high, zmax) = piece.shape.bounds.tolist()
        box, rooms = Box(xmin, xmax, zmin, zmax), frozenset([room])
        if piece.label == "door frame":
            rooms = frozenset(min(self.plan.doorways, key=lambda way: box.distance(way.centre)).rooms)
        return Thing(piece.label, box, rooms, seen, piece, low, high)

    @cached_property
    def start(self) -> Pose:
        """The middle of the entrance, with one's back to the front door."""
        door = next(thing for thing in self.objects if thing.label == "door")
        middle = shapely.Point(self.rooms[0].box.centre)
        x, z = shapely.shortest_line(self.floor.polygon.buffer(-0.2), middle).coords[0]
        return Pose(x=x, y=self._height, z=z, yaw=door.yaw_deg % 360)

    def around(self, thing: Thing, distance_m: float) -> shapely.Geometry:
        """All that is so near a thing and in its room. For a room, that room."""
        rooms = shapely.union_all([box_shape(self.rooms[number].box) for number in thing.rooms])
        return rooms & box_shape(thing.box).buffer(distance_m, quad_segs=4) if thing.piece else rooms

    def nearest_m(self, thing: Thing) -> float:
        """How near the floor of its room comes to a thing."""
        return (self.floor.polygon & self.around(thing, 10)).distance(box_shape(thing.box))

    def standing(self, thing: Thing) -> shapely.Geometry:
        return self.around(thing, max(STAND_M, self.nearest_m(thing) + 0.2))

    def way(self, start: Point, zones: Sequence[shapely.Geometry]) -> list[Point]:
        """The shortest walk into any of the zones."""
        zone = shapely.union_all(zones) & self.floor.polygon
        if shapely.intersects_xy(zone, *start):
            return [start]
        edge = shapely.get_coordinates(shapely.segmentize(zone, 0.3)).tolist()
        if (way := self._paths.shortest_path(start, list(map(tuple, edge)))) is None:
            raise Unclear
        return way

    def walk_m(self, thing: Thing) -> float:
        if thing not in self._walks_m:
            self._walks_m[thing] = path_length(self.way(self.start.point, [self.standing(thing)]))
        return self._walks_m[thing]

    def due(self, row: Row) -> Due:
        """Raises `Unclear` if the row does not apply here."""
        if unknown := set(row) - {"kind", "say", "goal", "via", "along", "avoid", "first"}:
            raise ValueError(f"{row} has unknown keys: {sorted(unknown)}")
        article, _ = _parsed(row["goal"])
        if article in ("none", "several"):
            return self._refusal(article, self._fitting(row["goal"]))
        goals = self._meant(row["goal"])
        passes = [self._meant(stop) for stop in row.get("via", row.get("along", []))]
        if "along" in row:
            self._check_the_way(goals, passes, row.get("first"))
        avoided = self._meant(row["avoid"]) if "avoid" in row else []
        return Due(goals, 0, passes, avoided, bool(avoided) and not self._can_avoid(goals, avoided))

    def _refusal(self, article: str, grades: dict[Thing, int]) -> Due:
        if article == "none" and not grades:
            return Due()
        # One in the entrance, where the request is made, could be taken for the one meant.
        alike = sum(grade == YES for grade in grades.values())
        if article == "several" and alike >= 2 and not any(0 in thing.rooms for thing in grades):
            return Due(candidates=2)
        raise Unclear

    def _fitting(self, description: Description) -> dict[Thing, int]:
        """All that fits or may fit. What the tour did not see, and what `or` adds, only may."""
        article, fields = _parsed(description)
        labels, others = _labels(fields[article]), _labels(fields.get("or", ""))
        grades = {
            thing: _grade(thing.seen and thing.label in labels, True)
            for thing in (*self.objects, *self.rooms)
            if thing.label in labels | others
        }
        for key, value in fields.items():
            if key == "colour" or key in RELATIONS or key in PAIRS:
                test = self._test(key, value)
                grades = {
                    thing: least for thing, grade in grades.items() if (least := min(grade, test(thing)))
                }
        for key in RANKS:
            if key in fields:
                grades = self._ranked(grades, key, fields[key])
        return grades

    def _test(self, key: str, value: Any) -> Callable[[Thing], int]:
        if key == "colour":
            return lambda thing: _coloured(thing, value)
        marks = [self._fitting(one) for one in (value if key in PAIRS else [value])]

        def test(thing: Thing) -> int:
            first, *rest = ([m for m in some if m is not thing and m.rooms & thing.rooms] for some in marks)
            if key in RELATIONS:
                return max((min(marks[0][a], RELATIONS[key](thing, a)) for a in first), default=NO)
            pairs = [(a, b) for a in first for b in rest[0] if a is not b]
            return max((min(marks[0][a], marks[1][b], PAIRS[key](thing, a, b)) for a, b in pairs), default=NO)

        return test

    def _ranked(self, grades: dict[Thing, int], key: str, value: Any) -> dict[Thing, int]:
        """The one that wins by every measure: by a fifth in size, or by 0.3 m in distance."""
        if key == "size":
            margin, scores = math.log(1.2), {thing: np.log([_SIZES[value](thing)]) for thing in grades}
        else:
            (mark, *more), sign = self._meant(value), -1 if key == "closest to" else 1
            if more:
                raise Unclear
            margin, scores = 0.3, {}
            for thing in grades:
                straight_m = [thing.box.gap(mark.box), math.dist(thing.box.centre, mark.box.centre)]
                # Through a wall, the nearest in a straight line need not be the nearest on foot.
                walls_m = 0 if thing.rooms & mark.rooms else 100
                scores[thing] = sign * np.array([*straight_m, straight_m[0] + walls_m])
        for thing, score in scores.items():
            if all((score - margin >= rival).all() for other, rival in scores.items() if other is not thing):
                return {thing: grades[thing]}
        raise Unclear

    def _meant(self, description: Description) -> list[Thing]:
        """All that would be right, the surest first."""
        article, fields = _parsed(description)
        grades = self._fitting(description)
        things = sorted(grades, key=lambda thing: -grades[thing])
        sure = [thing for thing in things if grades[thing] == YES]
        if not sure or (article == "the" and sum(t.label in _labels(fields["the"]) for t in things) > 1):
            raise Unclear
        if article != "nearest":
            return things
        longest_m = min(map(self.walk_m, sure)) + NEAREST_SLACK_M
        return [thing for thing in things if self.walk_m(thing) <= longest_m]

    def _check_the_way(self, goals: list[Thing], passes: list[list[Thing]], first: str | None) -> None:
        """Someone who tells the way tells one that leads there."""
        way, end = [self.start.point], [self.standing(goal) for goal in goals]
        for zones in (*([self.around(thing, PASS_M) for thing in stop] for stop in passes), end):
            way += self.way(way[-1], zones)[1:]
        if path_length(way) > path_length(self.way(way[0], end)) + DETOUR_M:
            raise Unclear
        if first:
            points = shapely.get_coordinates(shapely.segmentize(shapely.LineString(way), 0.1)).tolist()
            out = next((point for point in points if self.rooms[0].box.distance(point) > 0), way[-1])
            least, most = _FIRST_TURNS_DEG[first]
            if not least <= left_turn_deg(self.start.yaw, bearing_deg(way[0], out)) <= most:
                raise Unclear

    def _can_avoid(self, goals: list[Thing], avoided: list[Thing]) -> bool:
        """Whether a way plainly exists. Nobody asks to keep away from where they start or must stop."""
        banned = shapely.union_all([self.around(thing, AVOID_M + TIGHT_M) for thing in avoided])
        free = self.floor.polygon.buffer(-TIGHT_M) - banned
        end = shapely.union_all([self.standing(goal) for goal in goals]) & free
        start = shapely.Point(self.start.point)
        if banned.intersects(start) or end.is_empty:
            raise Unclear
        return any(part.intersects(start) and part.intersects(end) for part in shapely.get_parts(free))
