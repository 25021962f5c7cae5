"""metrics.json, and its figures as a table."""

from __future__ import annotations

from collections.abc import Mapping

from tabulate import tabulate

from navmind.core.dataset import FORMAT_VERSION, SimulatorName
from navmind.core.records import STRATA, Record, Split
from navmind.evaluation.causes import Cause
from navmind.evaluation.metrics import DISTANCES, RATES, Summary
from navmind.evaluation.statistics import Intervals, LengthBin

COLUMNS = ("n", *DISTANCES, *RATES)


class Metrics(Record):
    overall: Summary
    short: Summary
    medium: Summary
    long: Summary
    dataset_id: str
    split: Split
    source: str | None
    gt_map: bool
    simulator: SimulatorName
    simulator_version: str
    partial: bool
    """Whether the figures cover a sample of the split only."""
    missing: int
    """Episodes with no line in the predictions."""
    network_failures: int = 0
    """Episodes about which the model could not be asked. They score 0 until a rerun answers them."""
    incomplete: bool = False
    """Whether there are network failures, which make every rate a lower bound."""
    sample_id: str | None = None
    """A hash of the episode ids that were scored."""
    scenes: int = 0
    intervals: dict[str, Intervals] = {}
    """By stratum and then by key, 95% intervals bootstrapped over scenes."""
    interval_note: str | None = None
    """What a reader must know about those intervals, if the scenes are few."""
    causes: dict[str, dict[Cause, int]] = {}
    """By stratum, how many episodes fail the strict rule for each cause."""
    by_length: list[LengthBin] = []
    format_version: int = FORMAT_VERSION

    @property
    def strata(self) -> dict[str, Summary]:
        return {name: getattr(self, name) for name in ("overall", *STRATA)}


def cell(summary: Summary, key: str) -> str:
    value = summary[key]
    return "-" if value is None else f"{value:.{0 if key == 'n' else 2 if key in DISTANCES else 1}f}"


def table(rows: Mapping[str, Summary], columns: tuple[str, ...] = COLUMNS) -> str:
    cells = [[name, *(cell(summary, key) for key in columns)] for name, summary in rows.items()]
    return tabulate(
        cells, ["", *columns], disable_numparse=True, colalign=["left"] + ["right"] * len(columns)
    )
