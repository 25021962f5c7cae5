"""What every kind of planner does behind the API, in NavMind's own frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

from navmind.api.route import Route
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.objects import SceneObject
from navmind.core.records import CognitiveMap, Pose
from navmind.planners.given_frame import GivenFrame
from navmind.planners.memory import MAX_TRACK_POINTS, Memory
from navmind.recordings.recording import Recording
from navmind.world2mind.reconstruction.scene import Scene

T = TypeVar("T")


@dataclass(frozen=True)
class Editor:
    """What it takes to change the objects of a scene."""

    choices: Callable[[str], list[SceneObject]]
    """The objects that a description may mean."""
    recall: Callable[[Memory], Knowledge]


@dataclass(frozen=True)
class Knowledge:
    """A memory, ready to plan with, in the frame of the tour's poses. Threads may share it."""

    memory: Memory
    label: str
    """The planner, with the perception that really mapped this place."""
    map: CognitiveMap
    route: Callable[[str | Pose, str], Route]
    working_bytes: int
    """About how much ``route`` holds on to, beside the memory."""
    editor: Editor | None = None
    """A model's map has none."""

    @cached_property
    def frame(self) -> GivenFrame:
        """Converts what the memory's scene holds."""
        return GivenFrame(self.memory.scene or Scene(instances=[]))

    @cached_property
    def floor(self) -> Floor | None:
        scene = self.memory.scene
        return self.frame.floor(scene.floor) if scene and scene.floor else None

    def floor_heights(self, point: Point) -> list[float]:
        """Those that the floor may have at a point; at least one."""
        return [self.frame.floor_y(point)] if self.floor else [view.pose.y for view in self.memory.views]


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
