"""What every kind of planner does behind the API, in NavMind's own frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.recording import Recording
from navmind.core.records import CognitiveMap, Plan
from navmind.vln.ground import Ground
from navmind.vln.memory import MAX_TRACK_POINTS, Memory


@dataclass(frozen=True)
class Knowledge:
    """A memory, ready to plan with. Threads may share it."""

    memory: Memory
    map: CognitiveMap
    plan: Callable[[str | Point, str], Plan]
    ground: Ground

    @property
    def floor(self) -> Floor | None:
        return self.memory.scene.floor if self.memory.scene else None


class Mind(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def identity(self) -> str:
        """The same for all planners that can use one another's memories."""

    def learn(self, recording: Recording) -> Knowledge: ...

    def recall(self, memory: Memory) -> Knowledge: ...


def thinned(track: list[Point]) -> list[Point]:
    return track[:: len(track) // MAX_TRACK_POINTS + 1]
