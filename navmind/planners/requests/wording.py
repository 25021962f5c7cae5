"""Saying how a request was read, and which things it may have meant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

from navmind.core.errors import NoRoute
from navmind.core.records import Candidate, SceneObject
from navmind.mapping.descriptions import describe
from navmind.planners.requests.grammar import Request
from navmind.planners.requests.table import PlaceTable

_LISTED = 12


@dataclass(frozen=True)
class Reading:
    """What a request means. Of several things that would do, a route takes the nearest."""

    goals: list[SceneObject]
    via: list[list[SceneObject]] = field(default_factory=list)
    avoid: list[SceneObject] = field(default_factory=list)
    takes_farthest: bool = False
    remarks: list[str] = field(default_factory=list)


class Wording:
    """Puts a place's things into words. A description fits only one of ``seen``."""

    def __init__(
        self, table: PlaceTable, landmarks: Sequence[SceneObject], seen: Sequence[SceneObject]
    ) -> None:
        self._table, self._landmarks, self._seen = table, landmarks, seen

    def name(self, thing: SceneObject) -> str:
        """Such as "the sink (#12) in the kitchen"."""
        row = self._table.row_of[thing.id]
        return f"the {thing.label} ({self._table.numbers[row]}){self._where(thing)}"

    def told(self, reading: Reading, reached: Sequence[SceneObject], start: SceneObject | None) -> str:
        """A reading in words, with the things that a route chose: those that it goes by, and its goal."""
        *passed, goal = map(self.name, reached)
        words = f"From {self.name(start)} to {goal}" if start else f"To {goal}"
        if len(reading.goals) > 1:
            words += f", the {'farthest' if reading.takes_farthest else 'nearest'} of {len(reading.goals)}"
        if passed:
            words += f", by way of {', then '.join(passed)}"
        if reading.avoid:
            words += f", keeping away from {' and '.join(map(self.name, reading.avoid[:_LISTED]))}"
        return " ".join([f"{words}.", *reading.remarks])

    def ambiguous(self, words: str, request: Request, things: Sequence[SceneObject]) -> NoRoute:
        listed = "; ".join(self.lines(things[:_LISTED])) + ("; ..." if len(things) > _LISTED else "")
        message = f"{words!r} fits {len(things)} things. Say which, in words or by its #number: {listed}"
        return NoRoute(message, self.candidates(request, things))

    def candidates(self, request: Request, things: Sequence[SceneObject]) -> list[Candidate]:
        clauses = [*(f"via {one}" for one in request.via), *(f"avoiding {one}" for one in request.avoid)]
        return [
            Candidate(
                end="goal",
                words=", ".join([self._table.numbers[self._table.row_of[thing.id]], *clauses]),
                description=f"{description},{where}" if (where := self._where(thing)) else description,
                bbox=thing.box,
                object=thing.id if thing.id >= 0 else None,
            )
            for thing, description in zip(things, self._descriptions(things[: 4 * _LISTED]))
        ]

    def lines(self, things: Sequence[SceneObject]) -> list[str]:
        return [
            "{} {} ({}at x {:.1f}, z {:.1f})".format(
                self._table.numbers[self._table.row_of[thing.id]],
                description,
                f"{room}, " if (room := self._table.room_label(thing)) and thing.id >= 0 else "",
                *thing.box.centre,
            )
            for thing, description in zip(things, self._descriptions(things))
        ]

    def _where(self, thing: SceneObject) -> str:
        row = self._table.row_of[thing.id]
        rooms = [room.label for room in compress(self._table.rooms, self._table.inside[row])]
        if self._table.is_room[row] or not rooms:
            return ""
        return f" {'in' if len(rooms) == 1 else 'between'} the {' and the '.join(rooms)}"

    def _descriptions(self, things: Sequence[SceneObject]) -> list[str]:
        objects = [thing for thing in things if thing.id >= 0]
        found = describe(self._landmarks, self._seen, objects) if objects else {}
        return [next(iter(found.get(thing.id, ())), thing.label) for thing in things]
