"""What the comparison's tables hold: scores in the paper's layout, intervals, and paired differences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from navmind.evaluation.comparison.runs import ScoredRun
from navmind.evaluation.results import figure, span
from navmind.evaluation.statistics import paired_difference
from navmind.navigation.metrics import DISTANCES, by_stratum
from navmind.reporting.intervals import Difference
from navmind.reporting.table import Figure, Heading, Table, Value

DEFAULT_KEYS = ("ne", "sr_t", "sr_p", "spl", "sr_strict", "spl_strict")
TERMINAL_KEYS = ("sr_t", "sr_p", "sr_strict")
_RANKED_BY = "sr_strict"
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
    "landmark_f1": ("Landmark F1", "Landmark F1"),
    "parse_rate": ("Parsed", "Parsed"),
}
_MODEL, _RANK, _STRATUM = (Heading(word, word) for word in ("Model", "Rank", "Stratum"))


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
    """As in the paper, runs that were given the true map have a table and a ranking of their own."""
    columns = [(stratum, key) for stratum in runs[0].metrics.strata for key in keys]
    headings = [_MODEL, _RANK, *(_heading(key, stratum.title()) for stratum, key in columns)]
    tables = []
    for gt_map, setting in _SETTINGS.items():
        if group := [run for run in runs if run.metrics.gt_map == gt_map]:
            cells = zip(*(_column(group, stratum, key) for stratum, key in columns))
            rows: list[list[str | Figure]] = [
                [run.name, Figure(str(_rank(run, runs))), *figures] for run, figures in zip(group, cells)
            ]
            tables.append(
                Table(_caption(f"{setting}, ranked by the strict success rate.", group), headings, rows)
            )
    return tables


def interval_table(runs: Sequence[ScoredRun], keys: Sequence[str]) -> Table:
    def cell(run: ScoredRun, key: str) -> Figure:
        interval = run.metrics.intervals["overall"][key]
        return Figure(f"{figure(run.metrics.overall[key], key)} {span(interval, key)}".strip())

    rows: list[list[str | Figure]] = [[_label(run), *(cell(run, key) for key in keys)] for run in runs]
    caption = _caption(f"Overall scores. {runs[0].metrics.interval_caption}", runs)
    return Table(caption, [_MODEL, *map(_heading, keys)], rows)


def difference_table(found: Sequence[Contrast], runs: Sequence[ScoredRun], baseline: ScoredRun) -> Table:
    def cell(difference: Difference, key: str) -> Figure:
        ends = difference.interval
        text = f"{figure(difference.mean, key, '+')} {span(ends, key, '+')}".strip()
        # Judged as printed, so that a bold interval never reads as if it held zero.
        shown = [float(figure(end, key)) for end in ends or ()]
        return Figure(text, bold=bool(shown) and (shown[0] > 0 or shown[1] < 0))

    rows: list[list[str | Figure]] = [
        [
            _label(one.run),
            one.stratum,
            *(cell(difference, key) for key, difference in one.differences.items()),
        ]
        for one in found
    ]
    lead = f"Paired differences from {_label(baseline)}. {baseline.metrics.interval_caption}"
    headings = [_MODEL, _STRATUM, *map(_heading, found[0].differences)]
    bold = " A bold interval excludes zero, with no correction for their number."
    return Table(_caption(lead, runs), headings, rows, bold)


def score_rows(runs: Sequence[ScoredRun], keys: Sequence[str]) -> list[dict[str, Value]]:
    """The paper's layout again, unrounded, with the intervals and the stamps as further columns."""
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
            row[f"{stratum}_{key}_low"], row[f"{stratum}_{key}_high"] = metrics.intervals[stratum][key] or (
                None,
                None,
            )
        row |= {f"{stratum}_n": summary["n"] for stratum, summary in metrics.strata.items()}
        stamps = (
            "scenes",
            "dataset_id",
            "split",
            "simulator",
            "partial",
            "incomplete",
            "network_failures",
            "missing",
        )
        rows.append(row | {stamp: getattr(metrics, stamp) for stamp in stamps})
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


def _column(runs: Sequence[ScoredRun], stratum: str, key: str) -> list[Figure]:
    """The best figure is bold, unless all are the same."""
    texts = [figure(run.metrics.strata[stratum][key], key) for run in runs]
    best = (min if key in DISTANCES else max)(
        (text for text in texts if text != "-"), key=float, default=None
    )
    return [Figure(text, bold=text == best and len(set(texts)) > 1) for text in texts]


def _rank(run: ScoredRun, runs: Sequence[ScoredRun]) -> int:
    rivals = (other for other in runs if other.metrics.gt_map == run.metrics.gt_map)
    ours = run.metrics.overall[_RANKED_BY] or 0
    return 1 + sum((other.metrics.overall[_RANKED_BY] or 0) > ours for other in rivals)


def _label(run: ScoredRun) -> str:
    return run.name + ", with GT-map" * run.metrics.gt_map


def _caption(lead: str, runs: Sequence[ScoredRun]) -> str:
    return f"{lead} {conditions(runs)}"


def conditions(runs: Sequence[ScoredRun]) -> str:
    """What the runs were measured on, and all that qualifies their figures."""
    simulators = sorted({f"{run.metrics.simulator} {run.metrics.simulator_version}" for run in runs})
    parts = [
        runs[0].metrics.setting,
        f"Simulator{'s differ' * (len(simulators) > 1)}: {', '.join(simulators)}.",
    ]
    shared = [note for note in runs[0].metrics.warnings if all(note in run.metrics.warnings for run in runs)]
    own = [f"{run.name}: {note}" for run in runs for note in run.metrics.warnings if note not in shared]
    return " ".join(parts + shared + own)
