"""A line of a routes file: a planner's answer to one ObjectNav episode."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from navmind.core.errors import InputError
from navmind.core.files import check_version
from navmind.core.labels import canonical
from navmind.core.records import MAX_COORDINATE_M, MAX_STEPS, Record
from navmind.core.seeds import digest
from navmind.formats.objectnav import ObjectNavEpisode
from navmind.formats.predictions import Provenance

FORMAT_VERSION = 1
_FARTHEST_M = MAX_COORDINATE_M + 1  # a waypoint lies beside its box
_Metres = Annotated[float, Field(ge=-_FARTHEST_M, le=_FARTHEST_M)]


class RouteLine(Record):
    format_version: Annotated[int, AfterValidator(partial(check_version, newest=FORMAT_VERSION))] = 1
    episode_id: str
    waypoints: list[tuple[_Metres, _Metres]] = Field(max_length=MAX_STEPS)
    """(x, z). Empty if the planner gave no route."""
    note: str | None = None
    """How the planner read the request, or why it gave no route."""
    error: str | None = None
    """Why the model could not be asked. A rerun asks again."""
    source: str | None = None
    """The planner's name."""
    task: str | None = None
    """`task_hash` of the episode, since other files of episodes use the same ids."""
    provenance: Provenance | None = None


def goal_words(category: str) -> str:
    """What a planner is asked for: "the nearest tv" for tv_monitor."""
    return f"the nearest {canonical(category)}"


def task_hash(episode: ObjectNavEpisode) -> str:
    return digest(episode.category, *(f"{metres:.2f}" for metres in episode.start))[:8]


def check_line(line: RouteLine, episodes: Mapping[str, ObjectNavEpisode], path: Path) -> None:
    episode = episodes.get(line.episode_id)
    if episode is None or line.task not in (None, task_hash(episode)):
        fault = "has another start or goal in" if episode else "is not in"
        raise InputError(
            f"{path}: episode {line.episode_id[:200]!r} {fault} --episodes, whose ids are such as "
            f"{next(iter(episodes))!r}. Were these routes made for another file?"
        )
