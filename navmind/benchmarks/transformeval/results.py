"""The paper's Tables 1 and 2, and a plot of the first."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from navmind.benchmarks.metrics import PAIRED, ProbeMetrics, RunMetrics, gap, outcome_table, rate
from navmind.benchmarks.scoring import Score
from navmind.benchmarks.transformeval.records import ERRORS, LETTERS, TWO_ERRORS
from navmind.reporting.plots import finish_figure, new_figure, styles
from navmind.reporting.table import Row, Table, number

_ON_TABLE_1 = (
    "The paper's Table 1: predicting the state and inferring the transformation, with 95% Wilson intervals. "
    "Chance is 25."
)
_ON_DISTRACTORS = {
    "paper": "The paper's distractors are each one slip from the right option, so most-alike can find it "
    "without the question. A score on this set may rest on that shortcut: try --distractors crossed.",
    "crossed": "The distractors are crossed, so the options alone do not tell the answer.",
}
_SHORT = {"transformation": "trans."}
_ABSENT = {"paper": (TWO_ERRORS,), "crossed": ("missing shift", "wrong order")}


def tables(metrics: ProbeMetrics) -> list[Table]:
    kind, (first, *later) = str(metrics.settings.get("distractors")), metrics.runs
    headings = ["", *_scores(metrics.runs[first])]
    rows: list[Row] = [
        [name, *map(rate, _scores(run).values()), number(run.accuracy)]
        for name, run in metrics.everyone.items()
    ]
    note = f"{_ON_TABLE_1} {_ON_DISTRACTORS.get(kind, '')}"
    found = [Table([*headings, "all"], rows, "Accuracy (%)", note)]
    if later:
        rows = [
            [name, *(gap(score.change) for score in _scores(metrics.runs[name]).values())] for name in later
        ]
        found.append(Table(headings, rows, f"Change from {first}", f"In points, {PAIRED}."))
    shares = [
        (name, task, score.outcomes)
        for name, run in metrics.runs.items()
        for task, score in _scores(run).items()
    ]
    errors = [error for error in ERRORS if error not in _ABSENT.get(kind, ())]
    note = "This is the paper's Table 2, which gives wrong order and wrong axis as one sum."
    return [*found, outcome_table("task", shares, errors, note)]


def plots(metrics: ProbeMetrics, out: Path) -> dict[str, Path]:
    everyone, path = metrics.everyone, out / "accuracy.png"
    figure = new_figure(3.6, len(everyone))
    axes, width, bars = figure.subplots(), 0.8 / len(everyone), {}
    for order, ((name, run), (colour, _)) in enumerate(zip(everyone.items(), styles())):
        scores = _scores(run)
        places = np.arange(len(scores)) - 0.4 + (order + 0.5) * width
        heights = [score.accuracy for score in scores.values()]
        alpha = 1 if name in metrics.runs else 0.3
        bars[name] = axes.bar(places, heights, width, color=colour, alpha=alpha)[0]
        lows, highs = zip(*(score.interval for score in scores.values()))
        axes.vlines(places, lows, highs, color="black", linewidth=0.8)
    axes.axhline(100 / len(LETTERS), color="grey", linestyle=":")
    axes.set_xticks(range(len(scores)), scores)
    axes.set(ylabel="Accuracy (%)", ylim=(0, 102))
    finish_figure(figure, bars, "With 95% Wilson intervals. The dotted line is chance.", path)
    return {"Accuracy by family and direction": path}


def _scores(run: RunMetrics) -> dict[str, Score]:
    return {
        f"{family}: {_SHORT.get(direction, direction)}": score
        for family, directions in run.scores.items()
        for direction, score in directions.items()
    }
