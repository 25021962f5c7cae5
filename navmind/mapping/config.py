"""The settings of ``navmind map``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, model_validator

from navmind.core.config import Config


class MapConfig(Config):
    objects: Path
    """A CSV of boxes in metres, Y up: id,label,xmin,xmax,ymin,ymax,zmin,zmax and, optionally, room."""
    out: Path
    """The fullest storey's map, as JSON, with its image beside it as PNG. If there are several storeys,
    each is also written as NAME-f0.json, NAME-f1.json and so on, from the lowest up."""
    max_landmarks: int = Field(default=30, ge=1, le=500)
    """The most landmarks, not counting doorways."""
    floor_height: float | None = None
    """Map only the storey whose floor is at this y."""

    @model_validator(mode="after")
    def _out_is_json(self) -> MapConfig:
        if self.out.suffix.lower() != ".json":
            raise ValueError("out is the map's file: end it in .json")
        return self
