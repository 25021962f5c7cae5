"""What is kept of each episode, and the scores of the two arms with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from navmind.core.geometry import Point
from navmind.core.records import STRATA, Difficulty, Record, Split
from navmind.evaluation.guidance.walker import Attempt
from navmind.formats.dataset import SimulatorName
from navmind.reporting.intervals import Interval, bootstrap, interval_note
from navmind.reporting.table import Table, grid, number

FORMAT_VERSION = 1

Arm = Literal["alone", "guided"]
ARMS: tuple[Arm, Arm] = ("alone", "guided")
MEASURES = {
    "success": "Success (%)",
    "spl": "SPL",
    "actions": "Actions",
    "actions_where_both_succeed": "Actions, where both succeed",
}


class Setting(Record):
    """What walks must share to be scored together."""

    format_version: int = FORMAT_VERSION
    dataset_id: str
    split: Split
    policy: str
    planner: str
    planner_settings: str
    """A short hash."""
    simulator: SimulatorName
    image_size: tuple[int, int]
    max_actions: int


class Trial(Record):
    episode_id: str
    scene_id: str
    tour_id: str
    difficulty: Difficulty
    geodesic_distance: float
    alone: Attempt
    guided: Attempt
    waypoints: list[Point]
    """Of the last route that the planner gave."""
    replans: int
    setting: Setting


class Estimate(Record):
    mean: float | None
    interval: Interval | None


class Measure(Record):
    n: int
    alone: Estimate
    guided: Estimate
    difference: Estimate
    """Guided less alone, episode by episode."""


class Comparison(Record):
    format_version: int = FORMAT_VERSION
    setting: Setting
    scenes: int
    scene_summary: str
    partial: bool
    strata: dict[Difficulty, dict[str, Measure]]

    @property
    def caption(self) -> str:
        setting = self.setting
        return (
            f"Policy: {setting.policy}. Planner: {setting.planner}. {setting.split} ({self.scene_summary}), "
            f"in the {setting.simulator} simulator, with {setting.max_actions} actions at most. "
            + ("A sample of the episodes. " if self.partial else "")
            + (interval_note(self.scenes) or f"95% intervals over {self.scenes} scenes.")
        )


def summarise(trials: Sequence[Trial]) -> dict[Difficulty, dict[str, Measure]]:
    groups = {name: [trial for trial in trials if trial.difficulty == name] for name in STRATA}
    return {name: {key: _measure(group, key) for key in MEASURES} for name, group in groups.items() if group}


def _measure(trials: Sequence[Trial], key: str) -> Measure:
    field = key.partition("_")[0]
    # Actions are bootstrapped as a percentage of their limit, so that every measure runs from 0 to 100.
    unit = trials[0].setting.max_actions / 100 if field == "actions" else 1
    if key == "actions_where_both_succeed":  # giving up takes few actions too
        trials = [trial for trial in trials if trial.alone.success and trial.guided.success]
    alone, guided = ([getattr(getattr(trial, arm), field) / unit for trial in trials] for arm in ARMS)

    def estimate(values: list[float], least: float = 0) -> Estimate:
        ends = bootstrap([(t.scene_id, value) for t, value in zip(trials, values)], Interval(least, 100))
        return Estimate(
            mean=round(round(fmean(values), 4) * unit, 4) if values else None,
            interval=Interval(*(round(end * unit, 4) for end in ends)) if ends else None,
        )

    difference = estimate([ours - theirs for ours, theirs in zip(guided, alone)], least=-100)
    return Measure(n=len(trials), alone=estimate(alone), guided=estimate(guided), difference=difference)


def overview(comparison: Comparison) -> str:
    """All that ``navmind guidance`` prints."""

    def text(estimate: Estimate, sign: str = "") -> str:
        return str(number(estimate.mean, estimate.interval, sign=sign))

    rows = [
        [name, MEASURES[key], str(one.n), text(one.alone), text(one.guided), text(one.difference, "+")]
        for name, measures in comparison.strata.items()
        for key, one in measures.items()
    ]
    return f"{comparison.caption}\n\n{grid(Table(['routes', '', 'n', *ARMS, 'difference'], rows))}"
