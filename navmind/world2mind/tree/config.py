"""The settings of ``navmind tree``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, model_validator

from navmind.core.config import Config, OutFolder, flag
from navmind.recordings.config import RecordingConfig
from navmind.world2mind.perception.config import PerceptionConfig

DEFAULT_GRID, MIN_GRID, MAX_GRID = 32, 4, 128


class SourceConfig(Config):
    """Where a scene comes from: a recording, or annotated boxes."""

    tour: RecordingConfig = Field(default=RecordingConfig(), title="recording options")
    perception: PerceptionConfig = PerceptionConfig()
    objects: Path | None = None
    """In place of perception, a CSV of boxes in metres, Y up: id,label,xmin,xmax,ymin,ymax,zmin,zmax and,
    optionally, room and yaw,length,width."""
    floor_height: float | None = None
    """With --objects, keep only the storey whose floor is at this y."""

    @model_validator(mode="after")
    def _has_one_source(self) -> SourceConfig:
        if not (self.tour.path or self.objects):
            raise ValueError("give --recording, --video or --objects")
        if not self.objects and self.floor_height is not None:
            raise ValueError("--floor-height is for --objects")
        perceiving = self.perception.model_fields_set | self.tour.model_fields_set
        if self.objects and (unused := perceiving - {"video", "source"}):
            raise ValueError(f"{flag(min(unused))} is for perception, which --objects replaces")
        return self


class TreeConfig(SourceConfig):
    out: OutFolder
    """A folder for tree.yaml, tree.png, route_map.txt and route_map.png."""
    grid: int = Field(default=DEFAULT_GRID, ge=MIN_GRID, le=MAX_GRID)
    """The route map has this many cells on each side."""

    @model_validator(mode="after")
    def _has_no_idle_video(self) -> TreeConfig:
        if self.tour.path and self.objects:
            raise ValueError(f"give --{'recording' if self.tour.source else 'video'} or --objects, not both")
        return self
