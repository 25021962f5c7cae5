"""The Planner protocol, and all that a planner is told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from navmind.core.records import CognitiveMap, TourPose
from navmind.recordings.recording import Recording


@dataclass(frozen=True)
class Briefing:
    """One tour. ``true_map`` is given in the GT-map setting only."""

    tour_id: str
    video: Path
    poses: Sequence[TourPose]
    true_map: CognitiveMap | None = None
    own_map: str | None = None
    """The map that this planner wrote for the tour in an earlier run. It writes no other."""
    recording: Recording | None = None
    """The tour's files, for a planner that reads depth too."""


@dataclass(frozen=True)
class Question:
    episode_id: str
    query: str


@dataclass(frozen=True)
class Answer:
    plan_text: str
    map_text: str | None = None
    prompt_tokens: int | None = None
    """The tokens read for this answer. A tour's frames and map count with the first answer that used them."""
    completion_tokens: int | None = None
    cut_off: bool = False
    """The plan ran into the token limit."""
    error: str | None = None
    """Why the model could not be asked, in which case ``plan_text`` is empty."""
    map_cut_off: bool = False


class Planner(Protocol):
    @property
    def label(self) -> str:
        """What this planner is and what truth it sees, in words fit for a results table."""

    def answer(self, briefing: Briefing, questions: Sequence[Question]) -> Iterator[Answer]:
        """One answer for each question, in order, as each is ready."""


def add_tokens(*counts: int | None) -> int | None:
    """The sum of the counts that are known; ``None`` if none is."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
