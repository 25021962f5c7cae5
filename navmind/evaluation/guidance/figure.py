"""One episode's two walks on the floor plan, above the scores of all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from navmind.core.records import Difficulty, Episode
from navmind.evaluation.guidance.results import ARMS, MEASURES, Arm, Comparison, Measure, Trial
from navmind.formats.dataset import Dataset
from navmind.reporting.captions import INK
from navmind.reporting.plots import finish_figure, new_figure, styles
from navmind.reporting.top_down import draw_episode, draw_path, draw_stop

FIGURE_NAME = "guidance.png"

_COLOURS = {arm: colour for arm, (colour, _) in zip(ARMS, styles())}
_BAR_WIDTH = 0.38


def draw_comparison(
    comparison: Comparison, trials: Sequence[Trial], episodes: Sequence[Episode], dataset: Dataset, path: Path
) -> None:
    longest = list(comparison.strata)[-1]
    # The median gain, so that the example flatters neither arm.
    pairs = [(trial, episode) for trial, episode in zip(trials, episodes) if trial.difficulty == longest]
    pairs.sort(key=lambda pair: pair[0].alone.actions - pair[0].guided.actions)
    trial, episode = pairs[len(pairs) // 2]

    figure = new_figure(8, len(ARMS) + 1)
    panels = figure.subplot_mosaic(
        [[arm for arm in ARMS for _ in range(2)], list(MEASURES)], height_ratios=(5, 2.4)
    )
    for arm in ARMS:
        shortest = draw_episode(panels[arm], dataset.tour(trial.tour_id), episode, INK, 8)
        _walk(panels[arm], trial, arm)
    for key in MEASURES:
        _bars(panels[key], key, {name: measures[key] for name, measures in comparison.strata.items()})
    series: dict[str, Artist] = {arm: Patch(color=colour) for arm, colour in _COLOURS.items()}
    series["shortest path, from the start (S); numbers are waypoints"] = shortest
    example = f"The maps show the {longest} route with the median difference in actions: “{episode.query}”"
    finish_figure(figure, series, f"{comparison.caption} {example}", path)


def _walk(axes: Axes, trial: Trial, arm: Arm) -> None:
    attempt, colour = getattr(trial, arm), _COLOURS[arm]
    draw_path(axes, attempt.path, colour, 2)
    draw_stop(axes, attempt.path[0], "S", INK, 7)
    for number, point in enumerate(trial.waypoints if arm == "guided" else [], 1):
        draw_stop(axes, point, str(number), colour, 7, filled=False)
        axes.update_datalim([point])  # a waypoint may lie off the floor plan
    outcome = "fails" if attempt.failure else "arrives"
    axes.set_title(f"{arm.capitalize()}: {outcome} after {attempt.actions} actions", color=colour)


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
