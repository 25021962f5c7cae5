"""The entry to the Python API: a planner that is shown tours."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from navmind.api.mind import Knowledge, Mind
from navmind.api.place import Place
from navmind.core.axes import Up
from navmind.core.errors import InputError
from navmind.core.keywords import FilePath, from_keywords
from navmind.planners.config import PlannerConfig, PlannerName
from navmind.planners.memory import Memory, read_memory
from navmind.recordings.config import RecordingConfig, path_keyword


class Planner:
    """Made by `load_planner`. Threads may share one."""

    def __init__(self, mind: Mind) -> None:
        self._mind = mind

    @property
    def label(self) -> str:
        """What it is, in words fit for a results table."""
        return self._mind.label

    def watch(
        self, video: FilePath, poses: FilePath | None = None, *, up: Up | None = None, **settings: Any
    ) -> Place:
        """Map a tour: a recording as it came, a video or a folder of frames. See docs/recordings.md."""
        path = {path_keyword(Path(video), poses, settings.get("depth")): video}
        config = from_keywords(RecordingConfig, "watch", **path, poses=poses, up=up, **settings)
        return Place(self._mind.learn(config.recording()))

    def load(self, path: FilePath) -> Place:
        """A place that `Place.save` wrote with the same planner."""
        return Place(recall(self._mind, read_memory(Path(path)), Path(path)))


def load_planner(
    planner: PlannerName = "vlm",
    *,
    model: FilePath | None = None,
    base_url: str | None = None,
    **settings: Any,
) -> Planner:
    """``model`` is a NavMind run, a transformers model or, with ``base_url``, an endpoint's name for one."""
    config = from_keywords(
        PlannerConfig, "load_planner", planner=planner, model=model, base_url=base_url, **settings
    )
    return Planner(open_mind(config))


def open_mind(config: PlannerConfig) -> Mind:
    if config.planner == "world2mind":
        from navmind.api.survey_mind import SurveyMind

        return SurveyMind(config)
    from navmind.api.model_mind import ModelMind

    return ModelMind(config)


def recall(mind: Mind, memory: Memory, path: Path) -> Knowledge:
    """``path`` names the memory in messages."""
    if memory.planner != mind.identity:
        raise InputError(
            f"{path}: this is the memory of another planner, {memory.planner[:200]!r}, and this one is "
            f"{mind.identity!r}. Load that planner, or show this one the tour."
        )
    try:
        return mind.recall(memory)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
