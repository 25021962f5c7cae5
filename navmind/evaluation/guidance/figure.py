"""One episode's two walks on the floor plan, above the scores of all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from navmind.core.records import Difficulty, Episode
from navmind.evaluation.guidance.results import ARMS, MEASURES, Arm, Comparison, Measure, Trial
from navmind.evaluation.plots import finish_figure, new_figure, styles
from navmind.formats.dataset import Dataset, Tour
from navmind.reporting.backdrop import read_backdrop

FIGURE_NAME = "guidance.png"

_COLOURS = {arm: colour for arm, (colour, _) in zip(ARMS, styles())}
_MARKS: dict[str, dict[str, Any]] = {
    "waypoints": {"linestyle": "", "marker": "D", "color": _COLOURS["guided"], "markerfacecolor": "white"},
    "start": {"linestyle": "", "marker": "o", "color": "black"},
    "goal": {"linestyle": "", "marker": "*", "markersize": 15, "color": "black", "markerfacecolor": "gold"},
    "shortest path": {"linestyle": ":", "linewidth": 1.2, "color": "black"},
}
_BAR_WIDTH = 0.38


def draw_comparison(
    comparison: Comparison, trials: Sequence[Trial], episodes: Sequence[Episode], dataset: Dataset, path: Path
) -> None:
    longest = list(comparison.strata)[-1]
    # The median gain, so that the example flatters neither arm.
    pairs = [(trial, episode) for trial, episode in zip(trials, episodes) if trial.difficulty == longest]
    pairs.sort(key=lambda pair: pair[0].alone.actions - pair[0].guided.actions)
    trial, episode = pairs[len(pairs) // 2]

    figure = new_figure(8, len(ARMS) + len(_MARKS))
    panels = figure.subplot_mosaic(
        [[arm for arm in ARMS for _ in range(2)], list(MEASURES)], height_ratios=(5, 2.4)
    )
    for arm in ARMS:
        _walk(panels[arm], trial, arm, episode, dataset.tour(trial.tour_id))
    for key in MEASURES:
        _bars(panels[key], key, {name: measures[key] for name, measures in comparison.strata.items()})
    series: dict[str, Artist] = {arm: Patch(color=colour) for arm, colour in _COLOURS.items()}
    series |= {name: Line2D([], [], **style) for name, style in _MARKS.items()}
    example = f"The maps show the {longest} route with the median difference in actions: “{episode.query}”"
    finish_figure(figure, series, f"{comparison.caption} {example}", path)


def _walk(axes: Axes, trial: Trial, arm: Arm, episode: Episode, tour: Tour) -> None:
    attempt, view = getattr(trial, arm), tour.floor().view
    (left, top), (right, bottom) = view.to_world([(0, 0), (view.width, view.height)])
    axes.imshow(read_backdrop(tour.floorplan, 1000), extent=(left, right, bottom, top), alpha=0.55)
    axes.plot(*np.transpose(episode.shortest_path)[::2], **_MARKS["shortest path"])
    axes.plot(*np.transpose(attempt.path), color=_COLOURS[arm], linewidth=2)
    axes.plot(*attempt.path[0], **_MARKS["start"])
    axes.plot(*episode.plan.goal.bbox.centre, **_MARKS["goal"])
    if arm == "guided" and trial.waypoints:
        axes.plot(*np.transpose(trial.waypoints), **_MARKS["waypoints"])
    outcome = "fails" if attempt.failure else "arrives"
    axes.set_title(f"{arm.capitalize()}: {outcome} after {attempt.actions} actions", color=_COLOURS[arm])
    axes.set_axis_off()


def _bars(axes: Axes, key: str, strata: Mapping[Difficulty, Measure]) -> None:
    for side, arm in zip((-0.5, 0.5), ARMS):
        places = np.arange(len(strata)) + side * _BAR_WIDTH
        estimates = [getattr(measure, arm) for measure in strata.values()]
        axes.bar(places, [estimate.mean or 0 for estimate in estimates], _BAR_WIDTH, color=_COLOURS[arm])
        for place, estimate in zip(places, estimates):
            if estimate.mean is not None:
                low, high = estimate.interval or (estimate.mean, estimate.mean)
                axes.vlines(place, low, high, color="black", linewidth=1.2)
                axes.text(place, high, f"{estimate.mean:.1f}", ha="center", va="bottom", fontsize=9)
    axes.set_xticks(range(len(strata)), [f"{name}\nn = {measure.n}" for name, measure in strata.items()])
    axes.set_title(MEASURES[key], fontsize=10)
    axes.margins(y=0.1)
    axes.set(xlim=(-0.6, len(strata) - 0.4), ylim=(0, None if key.startswith("actions") else 110))
    axes.set_axisbelow(True)
