"""The settings of ``navmind objectnav``."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from navmind.core.config import Config, OutFolder
from navmind.formats.dataset import SimulatorName
from navmind.planners.config import PlannerConfig


class _EpisodesConfig(Config):
    data: Path
    """A dataset with tours of the episodes' scenes."""
    episodes: Path
    """habitat-lab's SPLIT.json.gz, with any content folder beside it; or one scene's file in that folder."""


class ObjectNavPredictConfig(_EpisodesConfig):
    out: Path
    """The routes file (JSON Lines). A rerun adds only what is missing."""
    planning: PlannerConfig = Field(default=PlannerConfig(), title="planner options")


class ObjectNavEvaluateConfig(_EpisodesConfig):
    predictions: Path
    """The routes file (JSON Lines)."""
    out: OutFolder
    """The folder for objectnav.json, with the scores, and objectnav.jsonl, with each walk."""
    simulator: SimulatorName | None = None
    """By default Habitat where it is installed, which gives habitat-lab's figures, and embedded elsewhere."""
    scenes: list[Path] = []
    """For Habitat: the scans from which the dataset was made, if any."""
    agent: Literal["locobot", "stretch"] = "locobot"
    """Whose navmesh: locobot, as in habitat-lab's objectnav_hm3d.yaml; or stretch, for HM3D's v2 episodes."""
    success_distance: float = Field(default=0.1, gt=0, le=10)
    """How near to a view point the agent must stop, in metres on foot."""
