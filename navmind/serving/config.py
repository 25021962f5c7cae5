"""The settings of ``navmind serve``."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt

from navmind.core.config import Config
from navmind.planners.config import PlannerConfig


class ServeConfig(Config):
    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. For any but loopback, set a token in NAVMIND_TOKEN."""
    port: int = Field(default=8765, ge=0, le=65535)
    """0 takes a free one."""
    allowed_hosts: list[str] = []
    """Names by which clients reach this machine, beside localhost, --host and plain addresses."""
    store: Path | None = None
    """A folder that keeps the places across restarts. Without it they last until the server stops."""
    max_upload_mb: PositiveInt = 1000
    """The most that one upload may be, and that its archives may unpack to."""
    max_uploads: PositiveInt = 16
    """How many uploads may be arriving, waiting or being mapped. More are refused for the time being."""
    workers: PositiveInt = 2
    """How many tours are mapped at once."""
    max_mapping_s: PositiveFloat = 3600
    """How long one tour may take to map."""
    max_places: PositiveInt = 100
    """How many places are kept. More are refused until one is deleted."""
    max_storage_mb: PositiveInt = 2000
    """The same, for the size of their memories, decoded frames, path tables and preview videos."""
    planning: PlannerConfig = Field(default=PlannerConfig(), title="planner options")
