"""What every kind of planner does behind the API, in NavMind's own frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from navmind.core.floor import Floor
from navmind.core.recording import Recording
from navmind.core.records import CognitiveMap, Pose
from navmind.vln.memory import MAX_TRACK_POINTS, Memory
from navmind.vln.route import Route

T = TypeVar("T")


@dataclass(frozen=True)
class Knowledge:
    """A memory, ready to plan with. Threads may share it."""

    memory: Memory
    map: CognitiveMap
    route: Callable[[str | Pose, str], Route]
    working_bytes: int
    """About how much ``route`` holds on to, beside the memory."""

    @property
    def floor(self) -> Floor | None:
        return self.memory.scene.floor if self.memory.scene else None

    @property
    def floor_heights(self) -> list[float]:
        """At least one."""
        return [self.floor.height] if self.floor else [view.pose.y for view in self.memory.views]


class Mind(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def identity(self) -> str:
        """The same for all planners that can use one another's memories."""

    def learn(self, recording: Recording) -> Knowledge: ...

    def recall(self, memory: Memory) -> Knowledge: ...


def thinned(track: list[T]) -> list[T]:
    return track[:: len(track) // MAX_TRACK_POINTS + 1]
