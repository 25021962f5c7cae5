"""The planner interface: map a tour, then answer queries about it. See docs/developing.md."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.records import CognitiveMap, Episode, MapKind, Pose, Room
from navmind.formats.dataset import Dataset
from navmind.formats.predictions import NO_ROUTE
from navmind.mapping.descriptions import describe
from navmind.mapping.landmarks import things_on
from navmind.mapping.queries import split_query
from navmind.planners.given_frame import GivenFrame
from navmind.planners.memory import Memory
from navmind.planners.paths import PlannedPath
from navmind.recordings.recording import Recording
from navmind.world2mind.reconstruction.scene import Scene


@dataclass(frozen=True)
class Query:
    """A request for a route."""

    text: str
    """Such as "Go from the bed to the sofa."."""
    id: str = ""
    """The episode's, in a dataset."""
    ends: tuple[str | Pose, str] | None = None
    """The start and the goal, if a caller gave them apart. It then wants `Answer.path`, or `NoRoute`."""

    @classmethod
    def between(cls, start: str | Pose, goal: str) -> Query:
        return cls(f"Go from {start if isinstance(start, str) else 'here'} to {goal}.", ends=(start, goal))

    @property
    def start(self) -> str | Pose:
        """The start's description, or the agent's pose. Empty if the text does not tell it from the goal."""
        return (self.ends or split_query(self.text) or ("", ""))[0]

    @property
    def goal(self) -> str:
        return (self.ends or split_query(self.text) or ("", self.text))[1]


@dataclass(frozen=True)
class Answer:
    query: Query
    text: str = ""
    """The plan in either text form, as it is scored."""
    prompt_tokens: int | None = None
    """The tokens read for this answer. A tour's frames and map count with the first answer that used them."""
    completion_tokens: int | None = None
    cut_off: bool = False
    """The plan ran into the token limit."""
    error: str | None = None
    """Why the model could not be asked. A later answer to the same query replaces this one."""
    path: PlannedPath | None = None

    @classmethod
    def no_route(cls, query: Query, reason: object) -> Answer:
        """A planner's own failure, which scores 0."""
        return cls(query, f"{NO_ROUTE}{reason}")


class MappedTour:
    """A tour that a planner has mapped, in NavMind's world frame. Threads may share one."""

    label: str
    """The planner, with the perception that really mapped this tour."""
    map = CognitiveMap(landmarks=[])
    rooms: Sequence[Room] = ()
    map_text: str | None = None
    """The map as it is scored, if the planner wrote one."""
    map_cut_off = False
    working_bytes = 0
    """About how much memory planning holds on to, beside the state."""

    def plan(self, queries: Sequence[Query]) -> Iterator[Answer]:
        """Answer each query, in any order, as soon as it is ready."""
        raise NotImplementedError

    def suggestions(self) -> list[str]:
        """Descriptions of what a route can lead to."""
        things = [thing for thing, _ in things_on(self.map)]
        return sorted({words for some in describe(things, things).values() for words in some[:1]})

    def state(self) -> Memory:
        """All that `TourPlanner.restore` needs, without the recording."""
        raise NotImplementedError

    def saved(self) -> bytes:
        """The state as a file."""
        return self.state().model_dump_json(exclude={"state"}).encode()

    @cached_property
    def frame(self) -> GivenFrame:
        """Converts what the state's scene and an answer's path hold."""
        return GivenFrame(self.state().scene or Scene(instances=[]))

    @cached_property
    def floor(self) -> Floor | None:
        scene = self.state().scene
        return self.frame.floor(scene.floor) if scene and scene.floor else None

    def floor_heights(self, point: Point) -> list[float]:
        """The heights that the floor may have at a point, as far as they are known."""
        if self.floor:
            return [self.frame.floor_y(point)]
        state = self.state()
        return [view.pose.y for view in state.views] if state.floor_height is None else [state.floor_height]


@dataclass(frozen=True)
class PredictionJob:
    """The split that ``navmind predict`` scores a planner on. Only baselines read its ground truth."""

    dataset: Dataset
    episodes: Sequence[Episode]
    gt_map: bool = False
    seed: int = 0
    is_drawn: bool = False
    """Whether its tours will be drawn too."""
    maps_at_once: int = 1


class TourPlanner(Protocol):
    """A planner. Making one is quick, and loads nothing."""

    label: str
    """What it is and what ground truth it sees, in words fit for a results table."""
    identity: str = ""
    """The same for all planners that can restore one another's states."""
    tours_at_once: int = 1
    map_kind: MapKind = "paper"
    """The kind of map that it would rather be given."""
    always_maps: bool = True
    """Whether it owes a map of every tour, so that its maps are scored even if it failed on all."""

    def map_tour(
        self, recording: Recording, given_map: CognitiveMap | None = None, written_map: str | None = None
    ) -> MappedTour:
        """Map a tour. ``given_map`` is the GT-map setting's; ``written_map`` is its own, from a stopped run.

        Raises `NoRoute` if it can make nothing of the tour, and `Unavailable` if its model cannot be asked.
        """

    def restore(self, state: Memory) -> MappedTour: ...

    def provenance(self) -> dict[str, Any]:
        """The fields of a prediction's `Provenance` that decide its answers."""
        return {}

    def truth_seen(self, dataset: Dataset) -> str:
        """What it takes from the simulator when given this dataset's recordings, beyond video and poses."""
        return ""

    def expect(self, recordings: Sequence[Recording]) -> None:
        """Learn which tours it will be asked to map, so that it can work on several together."""
        return

    def start(self, proven: bool = False) -> None:
        """Load weights or connect. ``proven`` says that an endpoint has answered these settings before."""
        return

    def close(self) -> None:
        """Drop any request in flight."""
        return
