"""The settings of ``navmind doctor``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from navmind.core.config import Config


class DoctorConfig(Config):
    scenes: list[Path] = []
    """HM3D or MP3D folders whose annotations to check."""
    gpu: int | None = Field(default=None, ge=-1)
    """The CUDA device on which to try Habitat's renderer, or -1 for the CPU. By default as generate would."""
    timeout_s: float = Field(default=300, gt=0, le=1e6)
    """A trial that takes longer counts as hung."""
