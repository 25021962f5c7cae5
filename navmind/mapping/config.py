"""The settings of ``navmind map``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, model_validator

from navmind.core.config import Config


class MapConfig(Config):
    objects: Path
    """A CSV of boxes in metres, Y up: id,label,xmin,xmax,ymin,ymax,zmin,zmax and, optionally, room."""
    out: Path
    """The map, as JSON. Its image goes beside it, as PNG."""
    max_landmarks: int = Field(default=30, ge=1, le=500)
    """The most landmarks, not counting doorways."""
    floor_height: float | None = None
    """The y of the storey to map. By default that of the lowest furniture."""

    @model_validator(mode="after")
    def _out_is_json(self) -> MapConfig:
        if self.out.suffix.lower() != ".json":
            raise ValueError("out is the map's file: end it in .json")
        return self
