"""metrics.json, and its scores as a table."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic import Field, field_validator

from navmind.core.embodiment import Agent
from navmind.core.floor import MAX_SNAP_M
from navmind.core.records import MAX_STEPS, STRATA, Record, Split
from navmind.evaluation.statistics import HEADLINE, Intervals, LengthBin
from navmind.formats.dataset import FORMAT_VERSION, SimulatorName
from navmind.formats.predictions import Provenance
from navmind.navigation.causes import Cause
from navmind.navigation.execution import STRICT_LEG_M, STRICT_RATIO, STRICT_SLACK_M, SUCCESS_M
from navmind.navigation.metrics import DISTANCES, RATES, Summary
from navmind.reporting.intervals import RESAMPLES, Interval
from navmind.reporting.table import Cell, Row, Table, grid, number

COLUMNS = ("n", *DISTANCES, *RATES)


class Protocol(Record):
    """The rules by which plans were judged. Figures are comparable only under the same ones."""

    version: int = 2
    """Raised whenever the same predictions would score differently."""
    success_m: float = SUCCESS_M
    snap_m: float = MAX_SNAP_M
    strict_leg_m: float = STRICT_LEG_M
    strict_ratio: float = STRICT_RATIO
    strict_slack_m: float = STRICT_SLACK_M
    max_steps: int = MAX_STEPS
    resamples: int = RESAMPLES
    agent: Agent = Agent()
    other_agents: dict[str, Agent] = Field(default={}, exclude_if=lambda agents: not agents)
    """By id, the tours whose navmesh was baked for another agent than that."""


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
    scene_summary: str = ""
    """The kinds of scene in the dataset."""
    provenance: Provenance | None = None
    """The model, the prompt and the frames, if the predictions give them."""
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    protocol: Protocol = Protocol(version=1)
    navmind_version: str | None = None
    format_version: int = FORMAT_VERSION

    @field_validator("overall", *STRATA)
    @classmethod
    def _has_every_column(cls, summary: Summary) -> Summary:
        """A metric that is newer than the result was not measured."""
        return dict.fromkeys(COLUMNS) | summary

    @property
    def strata(self) -> dict[str, Summary]:
        return {name: getattr(self, name) for name in ("overall", *STRATA)}

    @property
    def setting(self) -> str:
        """What the figures were measured on, as a sentence for a caption."""
        scenes = f" ({self.scene_summary})" if self.scene_summary else ""
        return f"{self.overall['n']} episodes from {self.split} of dataset {self.dataset_id}{scenes}."

    @property
    def interval_caption(self) -> str:
        return self.interval_note or f"95% intervals, bootstrapped over {self.scenes} scenes."

    @property
    def warnings(self) -> list[str]:
        """The caveats that must be shown with these scores."""
        notes = ["Partial: these figures cover a sample of the split."] if self.partial else []
        of_all = f"of {self.overall['n']} episodes"
        if self.incomplete:
            notes.append(
                f"Incomplete: {self.network_failures} {of_all} could not be asked, and score 0 until "
                "'navmind predict' is run again."
            )
        if self.missing:
            notes.append(f"{self.missing} {of_all} have no prediction, and count as failures.")
        return notes


def metric_cell(key: str, value: float | None, interval: Interval | None = None, sign: str = "") -> Cell:
    """A metric's value with as many decimals as suit it."""
    return number(value, interval, 0 if key == "n" else 2 if key in DISTANCES else 1, sign)


def table(summaries: Mapping[str, Summary], columns: tuple[str, ...] = COLUMNS) -> str:
    rows: list[Row] = [
        [name, *(metric_cell(key, row[key]) for key in columns)] for name, row in summaries.items()
    ]
    return grid(Table(["", *columns], rows))


def overview(metrics: Metrics) -> str:
    """All that ``navmind evaluate`` prints."""
    spans = metrics.intervals.get("overall", {})
    headline = [
        f"{key} {metric_cell(key, metrics.overall[key], spans[key])}" for key in HEADLINE if spans.get(key)
    ]
    causes = [f"{cause} {count}" for cause, count in metrics.causes.get("overall", {}).items() if count]
    lines = [
        headline and f"95% intervals over {metrics.scenes} scenes: {', '.join(headline)}",
        metrics.interval_note,
        causes and f"Failures under the strict rule: {', '.join(causes)}",
        *metrics.warnings,
    ]
    return "\n".join([table(metrics.strata), "", *(line for line in lines if line)]).rstrip()
