"""Which perception to use."""

from __future__ import annotations

from typing import Literal

from navmind.core.config import Config


class PerceptionConfig(Config):
    depth_from: Literal["recorded", "depth-anything-3"] = "recorded"
    """Where World2Mind gets depth."""
    masks_from: Literal["recorded", "sam3", "detr"] = "recorded"
    """Where World2Mind gets masks."""
    categories: list[str] = []
    """What to look for. By default all that are recorded, or a list of common furniture."""
