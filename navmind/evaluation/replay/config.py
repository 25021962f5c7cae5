"""The settings of ``navmind replay``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, field_validator, model_validator

from navmind.core.config import Config
from navmind.formats.dataset import SimulatorName


class ReplayConfig(Config):
    data: Path
    """The dataset's folder."""
    episode: str
    """The episode's id, as in the report."""
    out: Path
    """The video to write (.mp4)."""
    results: Path | None = None
    """A folder that 'navmind evaluate' wrote. The walk is then the one that was scored."""
    predictions: Path | None = None
    """A predictions file. It names the steps, and its plan is walked afresh if there is no --results."""
    scenes: list[Path] = []
    """Where the scene's files are, for a scan. Procedural and ProcTHOR houses are in the dataset."""
    simulator: SimulatorName | None = None
    """Which one renders, and walks a plan afresh. By default the one that made the dataset."""
    fps: int = Field(default=20, ge=1, le=60)
    """Frames a second. The walk's pace does not depend on it."""

    @field_validator("out")
    @classmethod
    def _is_mp4(cls, out: Path) -> Path:
        if out.suffix.lower() != ".mp4":
            raise ValueError(f"the video's name ends in .mp4, unlike {out}")
        return out

    @model_validator(mode="after")
    def _has_an_answer(self) -> ReplayConfig:
        if self.results is None and self.predictions is None:
            raise ValueError("missing --results or --predictions. See 'navmind replay --help'.")
        return self
