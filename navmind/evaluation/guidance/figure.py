"""One episode's walks on the floor plan, above the scores of all."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from navmind.core.records import Episode
from navmind.evaluation.guidance.results import MEASURES, Arm, Comparison, Trial
from navmind.formats.dataset import Dataset
from navmind.reporting.captions import INK
from navmind.reporting.plots import finish_figure, new_figure, styles
from navmind.reporting.top_down import draw_episode, draw_path, draw_stop

FIGURE_NAME = "guidance.png"

_COLOURS = {arm: colour for arm, (colour, _) in zip(("alone", "guided", "exploring"), styles())}
_BARS_WIDTH = 0.76


def draw_comparison(
    comparison: Comparison, trials: Sequence[Trial], episodes: Sequence[Episode], dataset: Dataset, path: Path
) -> None:
    longest, arms = list(comparison.strata)[-1], comparison.setting.arms
    mapped = list(arms)[:2]
    # The median gain, so that the example flatters neither arm.
    pairs = [(trial, episode) for trial, episode in zip(trials, episodes) if trial.difficulty == longest]
    pairs.sort(key=lambda pair: getattr(pair[0], mapped[0]).actions - pair[0].guided.actions)
    trial, episode = pairs[len(pairs) // 2]

    figure = new_figure(8, len(arms) + 1)
    panels = figure.subplot_mosaic(
        [[arm for arm in mapped for _ in range(2)], list(MEASURES)], height_ratios=(5, 2.4)
    )
    for arm in mapped:
        shortest = draw_episode(panels[arm], dataset.tour(trial.tour_id), episode, INK, 8)
        _walk(panels[arm], trial, arm)
    for key in MEASURES:
        _bars(panels[key], key, comparison)
    series: dict[str, Artist] = {name: Patch(color=_COLOURS[arm]) for arm, name in arms.items()}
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


def _bars(axes: Axes, key: str, comparison: Comparison) -> None:
    strata = {name: comparison.estimates(name, key) for name in comparison.strata}
    for stratum, (_, estimates) in enumerate(strata.values()):
        width = _BARS_WIDTH / len(estimates)
        places = stratum + width * (np.arange(len(estimates)) - (len(estimates) - 1) / 2)
        for place, (arm, estimate) in zip(places, estimates.items()):
            if estimate.mean is not None:
                low, high = estimate.interval or (estimate.mean, estimate.mean)
                axes.bar(place, estimate.mean, width, color=_COLOURS[arm])
                axes.vlines(place, low, high, color="black", linewidth=1.2)
                axes.text(place, high, f"{estimate.mean:.1f}", ha="center", va="bottom", fontsize=9)
    axes.set_xticks(range(len(strata)), [f"{name}\nn = {measure.n}" for name, (measure, _) in strata.items()])
    axes.set_title(MEASURES[key], fontsize=10)
    axes.margins(y=0.1)
    axes.set(xlim=(-0.6, len(strata) - 0.4), ylim=(0, None if key.startswith("actions") else 110))
    axes.set_axisbelow(True)
