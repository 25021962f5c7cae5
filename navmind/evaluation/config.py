"""The settings of ``navmind evaluate`` and ``navmind compare``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt

from navmind.core.config import Config, OutFolder
from navmind.core.records import Metric, Split
from navmind.formats.dataset import SimulatorName

_Paths = Annotated[
    list[Path],
    BeforeValidator(lambda value: [value] if isinstance(value, (str, Path)) else value),
    Field(min_length=1),
]


class SplitConfig(Config):
    data: Path
    """The dataset's folder."""
    split: Split
    """The split to use."""
    limit: PositiveInt | None = None
    """Use a seeded, stratified sample of this many episodes; the same one in predict and evaluate."""
    limit_tours: PositiveInt | None = None
    """Use a seeded sample of this many tours. Mapping is most of the cost, so this makes a quick trial."""


class EvaluateConfig(SplitConfig):
    predictions: _Paths
    """The predictions file (JSON Lines), or all the files of a sharded run."""
    out: OutFolder
    """The folder for metrics.json, episodes.jsonl, the plot and report.html."""
    simulator: SimulatorName | None = None
    """Whose navigator walks the plans. By default the one that made the dataset."""
    workers: PositiveInt | None = None
    """Processes that walk plans. By default one for each core, as far as there is work for them."""


class CompareConfig(Config):
    results: _Paths
    """Folders that 'navmind evaluate' wrote for the same episodes. They may come first, with no flag."""
    out: OutFolder | None = None
    """The folder for the tables and the plot. Without it, only a summary is printed."""
    names: list[str] = []
    """A name for each result, in order. By default the source that its predictions give."""
    baseline: str | None = None
    """The name or folder of the result from which differences are taken. By default the first."""
    columns: list[Metric] = []
    """The metrics to show. By default ne sr_t sr_p spl, as in the paper, and sr_strict spl_strict."""
