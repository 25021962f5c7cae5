"""The entry to the Python API: a planner that is shown tours."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from navmind.api.place import Place
from navmind.core.axes import Up
from navmind.core.config import FilePath, from_keywords
from navmind.core.errors import InputError
from navmind.planners.base import MappedTour, TourPlanner
from navmind.planners.config import PlannerConfig
from navmind.planners.memory import Memory, read_memory
from navmind.planners.table import open_planner
from navmind.recordings.config import RecordingConfig, path_keyword


class Planner:
    """Maps tours into places. Made by `load_planner`; threads may share one."""

    def __init__(self, planner: TourPlanner) -> None:
        self._planner = planner

    @property
    def label(self) -> str:
        """What it is, in words fit for a results table."""
        return self._planner.label

    def watch(
        self, video: FilePath, poses: FilePath | None = None, *, up: Up | None = None, **settings: Any
    ) -> Place:
        """Map a tour: a recording as it came, a video or a folder of frames. See docs/recordings.md."""
        keyword = path_keyword(Path(video), poses, settings.get("depth"), sends_archives=False)
        config = from_keywords(RecordingConfig, "watch", **{keyword: video}, poses=poses, up=up, **settings)
        return Place(self._planner.map_tour(config.recording()))

    def load(self, path: FilePath) -> Place:
        """A place that `Place.save` wrote with the same planner."""
        return Place(restore(self._planner, read_memory(Path(path)), Path(path)))


def load_planner(
    planner: str = "vlm",
    *,
    model: FilePath | None = None,
    base_url: str | None = None,
    **settings: Any,
) -> Planner:
    """Load a planner: "vlm", "world2mind", or "MODULE:FUNCTION" that makes your own.

    ``model`` is a NavMind run, a transformers model or, with ``base_url``, an endpoint's name for one.
    """
    config = from_keywords(
        PlannerConfig, "load_planner", planner=planner, model=model, base_url=base_url, **settings
    )
    return Planner(open_planner(config))


def check_owner(planner: TourPlanner, memory: Memory, path: Path) -> None:
    """Refuse a memory that another planner saved. ``path`` names it in messages."""
    if memory.planner != planner.identity:
        raise InputError(
            f"{path}: this is the memory of another planner, {memory.planner[:200]!r}, and this one is "
            f"{planner.identity!r}. Load that planner, with --planner or --model, or show this one the tour."
        )


def restore(planner: TourPlanner, memory: Memory, path: Path) -> MappedTour:
    check_owner(planner, memory, path)
    try:
        return planner.restore(memory)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
