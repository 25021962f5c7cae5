"""What the comparison's tables hold: scores in the paper's layout, intervals, and paired differences."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from navmind.evaluation.comparison.runs import ScoredRun
from navmind.evaluation.results import metric_cell
from navmind.evaluation.statistics import paired_difference
from navmind.navigation.metrics import DISTANCES, by_stratum
from navmind.reporting.intervals import Difference
from navmind.reporting.table import Cell, Heading, Row, Table, Value

DEFAULT_KEYS = ("ne", "sr_t", "sr_p", "spl", "sr_strict", "spl_strict")
_RANKED_BY = "sr_strict"
_SETUP = ("scenes", "dataset_id", "split", "simulator")
_CAVEATS = ("partial", "incomplete", "network_failures", "missing")
_SETTINGS = {False: "MN", True: "MN with GT-map"}
_NAMES = {
    "ne": ("NE", "NE"),
    "ne_waypoint": ("NE_waypoint", r"NE$_\mathrm{waypoint}$"),
    "sr_t": ("SR_t", r"SR$_t$"),
    "sr_p": ("SR_p", r"SR$_p$"),
    "spl": ("SPL", "SPL"),
    "sr_strict": ("SR_strict", r"SR$_\mathrm{strict}$"),
    "spl_strict": ("SPL_strict", r"SPL$_\mathrm{strict}$"),
    "landmark_iou": ("Landmark IoU", "Landmark IoU"),
    "landmark_precision": ("Landmark precision", "Landmark precision"),
    "landmark_f1": ("Landmark F1", "Landmark F1"),
    "parse_rate": ("Parsed", "Parsed"),
}


class Contrast(NamedTuple):
    run: ScoredRun
    stratum: str
    differences: dict[str, Difference]


def contrasts(runs: Sequence[ScoredRun], baseline: ScoredRun, keys: Sequence[str]) -> list[Contrast]:
    return [
        Contrast(run, stratum, {key: paired_difference(results, baseline.results, key) for key in keys})
        for run in runs
        if run is not baseline
        for stratum, results in by_stratum(run.results).items()
    ]


def paper_tables(runs: Sequence[ScoredRun], keys: Sequence[str]) -> list[Table]:
    """The scores in the paper's layout, where runs that were given the true map are ranked apart."""
    columns = [(stratum, key) for stratum in runs[0].metrics.strata for key in keys]
    headings: list[str | Heading] = [
        "Model",
        "Rank",
        *(_heading(key, stratum.title()) for stratum, key in columns),
    ]
    tables = []
    for gt_map, setting in _SETTINGS.items():
        if group := [run for run in runs if run.metrics.gt_map == gt_map]:
            cells = zip(*(_column(group, stratum, key) for stratum, key in columns))
            rows: list[Row] = [
                [run.name, Cell(str(_rank(run, runs))), *figures] for run, figures in zip(group, cells)
            ]
            caption = f"{setting}, ranked by the strict success rate. {conditions(group)}"
            tables.append(Table(headings, rows, caption))
    return tables


def interval_table(runs: Sequence[ScoredRun], keys: Sequence[str]) -> Table:
    def cell(run: ScoredRun, key: str) -> Cell:
        return metric_cell(key, run.metrics.overall[key], run.metrics.intervals["overall"][key])

    rows: list[Row] = [[_label(run), *(cell(run, key) for key in keys)] for run in runs]
    caption = f"Overall scores. {runs[0].metrics.interval_caption} {conditions(runs)}"
    return Table(["Model", *map(_heading, keys)], rows, caption)


def difference_table(found: Sequence[Contrast], runs: Sequence[ScoredRun], baseline: ScoredRun) -> Table:
    def cell(key: str, difference: Difference) -> Cell:
        # Judged as printed, so that a bold interval never reads as if it held zero.
        low, high = (float(metric_cell(key, end).text) for end in difference.interval or (0, 0))
        return metric_cell(key, difference.mean, difference.interval, "+")._replace(bold=low > 0 or high < 0)

    rows: list[Row] = [
        [_label(one.run), one.stratum, *starmap(cell, one.differences.items())] for one in found
    ]
    caption = (
        f"Paired differences from {_label(baseline)}. {baseline.metrics.interval_caption} {conditions(runs)}"
    )
    note = "A bold interval excludes zero, with no correction for their number."
    return Table(["Model", "Stratum", *map(_heading, found[0].differences)], rows, caption, note)


def score_rows(runs: Sequence[ScoredRun], keys: Sequence[str]) -> list[dict[str, Value]]:
    """The scores for CSV: unrounded, with the intervals and the conditions as further columns."""
    rows = []
    for run in runs:
        metrics = run.metrics
        row: dict[str, Value] = {
            "model": run.name,
            "setting": _SETTINGS[metrics.gt_map],
            "rank": _rank(run, runs),
        }
        columns = [(stratum, key) for stratum in metrics.strata for key in keys]
        row |= {f"{stratum}_{key}": metrics.strata[stratum][key] for stratum, key in columns}
        for stratum, key in columns:
            ends = metrics.intervals[stratum][key] or (None, None)
            row[f"{stratum}_{key}_low"], row[f"{stratum}_{key}_high"] = ends
        row |= {f"{stratum}_n": summary["n"] for stratum, summary in metrics.strata.items()}
        rows.append(row | {name: getattr(metrics, name) for name in _SETUP + _CAVEATS})
    return rows


def difference_rows(found: Sequence[Contrast], baseline: ScoredRun) -> list[dict[str, Value]]:
    return [
        {
            **{"model": one.run.name, "baseline": baseline.name, "stratum": one.stratum, "metric": key},
            **{"n": difference.n, "difference": difference.mean},
            **dict(zip(("low", "high"), difference.interval or (None, None))),
        }
        for one in found
        for key, difference in one.differences.items()
    ]


def _heading(key: str, group: str = "") -> Heading:
    text, latex = _NAMES[key]
    arrow, command = ("↓", r"$\downarrow$") if key in DISTANCES else ("↑", r"$\uparrow$")
    return Heading(text + arrow, latex + command, group)


def _column(runs: Sequence[ScoredRun], stratum: str, key: str) -> list[Cell]:
    """One metric's cells for all runs. The best is bold, unless all are the same."""
    texts = [metric_cell(key, run.metrics.strata[stratum][key]).text for run in runs]
    best = (min if key in DISTANCES else max)(
        (text for text in texts if text != "-"), key=float, default=None
    )
    return [Cell(text, bold=text == best and len(set(texts)) > 1) for text in texts]


def _rank(run: ScoredRun, runs: Sequence[ScoredRun]) -> int:
    rivals = (other for other in runs if other.metrics.gt_map == run.metrics.gt_map)
    ours = run.metrics.overall[_RANKED_BY] or 0
    return 1 + sum((other.metrics.overall[_RANKED_BY] or 0) > ours for other in rivals)


def _label(run: ScoredRun) -> str:
    return f"{run.name}, with GT-map" if run.metrics.gt_map else run.name


def conditions(runs: Sequence[ScoredRun]) -> str:
    """What the runs were measured on, and all that qualifies their figures."""
    simulators = sorted({f"{run.metrics.simulator} {run.metrics.simulator_version}" for run in runs})
    lead = "Simulators differ" if len(simulators) > 1 else "Simulator"
    parts = [runs[0].metrics.setting, f"{lead}: {', '.join(simulators)}."]
    shared = [note for note in runs[0].metrics.warnings if all(note in run.metrics.warnings for run in runs)]
    own = [f"{run.name}: {note}" for run in runs for note in run.metrics.warnings if note not in shared]
    return " ".join(parts + shared + own)
