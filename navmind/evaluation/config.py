"""The settings of ``navmind evaluate``."""

from __future__ import annotations

from pathlib import Path

from pydantic import PositiveInt

from navmind.core.config import Config
from navmind.core.dataset import SimulatorName
from navmind.core.records import Split


class SplitConfig(Config):
    data: Path
    """The dataset's folder."""
    split: Split
    """The split to use."""
    limit: PositiveInt | None = None
    """Use a seeded, stratified sample of this many episodes; the same one in predict and evaluate."""


class EvaluateConfig(SplitConfig):
    predictions: Path
    """The predictions file (JSON Lines)."""
    out: Path
    """The folder for metrics.json, episodes.jsonl and report.html."""
    simulator: SimulatorName | None = None
    """Whose navigator walks the plans. By default the one that made the dataset."""
