"""The settings of ``navmind export``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt, model_validator

from navmind.core.config import Config, OutFolder, flag
from navmind.core.records import Split
from navmind.formats.dataset import SimulatorName
from navmind.formats.text_forms import TextForm
from navmind.models.frames import FrameChoice

_FOR_CONVERSATIONS = ("frames", "frame_choice", "frame_width", "text_form")
_FOR_OBJECTNAV = ("categories", "simulator")
_UNUSED = {"pointnav": _FOR_CONVERSATIONS + _FOR_OBJECTNAV, "objectnav": _FOR_CONVERSATIONS}


class ExportConfig(Config):
    data: Path
    """The dataset's folder."""
    split: Split
    """The split to export."""
    format: Literal["ms-swift", "llama-factory", "pointnav", "objectnav"]
    """Conversations for one of the two trainers, or episodes for habitat-lab."""
    out: OutFolder
    """The folder to write into. Splits can share one."""
    scenes: list[Path] = []
    """For habitat-lab: the scans from which the dataset was made. Its own houses need no mention."""
    categories: list[str] = []
    """For objectnav: keep only the episodes whose goals are of these kinds. Default: every goal's label."""
    simulator: SimulatorName | None = None
    """For objectnav: who finds the view points. Default: Habitat where it is installed, or else embedded."""
    frames: PositiveInt | None = None
    """For conversations: frames shown of each tour. Default: the dataset's preset."""
    frame_choice: FrameChoice | None = None
    """For conversations: how frames are chosen from the poses. Default: coverage."""
    frame_width: int | None = Field(default=None, ge=32)
    """For conversations: wider frames are scaled down to this. Default: 640."""
    text_form: TextForm | None = None
    """For conversations: how maps and plans are written. Default: compact."""

    @model_validator(mode="after")
    def _settings_are_used(self) -> ExportConfig:
        for name in _UNUSED.get(self.format, ("scenes", *_FOR_OBJECTNAV)):
            if getattr(self, name):
                raise ValueError(f"the {self.format} format takes no {flag(name)}")
        return self
