"""What is kept of each episode, and the scores of the arms with their intervals."""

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

Arm = Literal["exploring", "guided", "alone"]
_BOTH = "actions_where_both_succeed"
MEASURES = {
    "success": "Success (%)",
    "spl": "SPL",
    "actions": "Actions",
    _BOTH: "Actions, where both succeed",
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
    perception: str = ""
    """That of all the agents, if one explores."""
    given_pose: bool = True

    @property
    def arms(self) -> dict[Arm, str]:
        """Each agent's name. The guided one comes second, after the one that it is compared with."""
        if self.perception:
            return {"exploring": "exploring", "guided": "guided", "alone": "told the goal"}
        return {"alone": "alone", "guided": "guided"}


class Trial(Record):
    episode_id: str
    scene_id: str
    tour_id: str
    difficulty: Difficulty
    geodesic_distance: float
    alone: Attempt
    """It is told the goal's position."""
    guided: Attempt
    exploring: Attempt | None = None
    start_error_m: float | None = None
    """How far off the guided agent placed its start, in the end, if it had to find that."""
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


Scores = dict[Difficulty, dict[str, Measure]]


class Comparison(Record):
    format_version: int = FORMAT_VERSION
    setting: Setting
    scenes: int
    scene_summary: str
    partial: bool
    strata: Scores
    """Against the policy that is told the goal's position."""
    against_exploring: Scores = {}
    """The same with the explorer as ``alone``."""

    def estimates(self, difficulty: Difficulty, key: str) -> tuple[Measure, dict[Arm, Estimate]]:
        """The measure of the first two arms, and each arm's own estimate."""
        measure = (self.against_exploring or self.strata)[difficulty][key]
        estimates = dict(zip(self.setting.arms, (measure.alone, measure.guided)))
        if self.against_exploring and key != _BOTH:  # which would be of other episodes
            estimates["alone"] = self.strata[difficulty][key].alone
        return measure, estimates

    @property
    def caption(self) -> str:
        setting = self.setting
        pose = "is told its pose" if setting.given_pose else "finds its own pose"
        return (
            f"Policy: {setting.policy}. Planner: {setting.planner}. {setting.split} ({self.scene_summary}), "
            f"in the {setting.simulator} simulator, with {setting.max_actions} actions at most. "
            + (f"All agents have {setting.perception}; the guided one {pose}. " if setting.perception else "")
            + ("A sample of the episodes. " if self.partial else "")
            + (interval_note(self.scenes) or f"95% intervals over {self.scenes} scenes.")
        )


def summarise(trials: Sequence[Trial], rival: Arm = "alone") -> Scores:
    groups = {name: [trial for trial in trials if trial.difficulty == name] for name in STRATA}
    return {
        name: {key: _measure(group, key, rival) for key in MEASURES}
        for name, group in groups.items()
        if group
    }


def _measure(trials: Sequence[Trial], key: str, rival: Arm) -> Measure:
    field = key.partition("_")[0]
    # Actions are bootstrapped as a percentage of their limit, so that every measure runs from 0 to 100.
    unit = trials[0].setting.max_actions / 100 if field == "actions" else 1
    if key == _BOTH:  # giving up takes few actions too
        trials = [trial for trial in trials if getattr(trial, rival).success and trial.guided.success]
    alone, guided = (
        [getattr(getattr(trial, arm), field) / unit for trial in trials] for arm in (rival, "guided")
    )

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

    rival, guided, *bound = comparison.setting.arms.values()
    rows = []
    for name in comparison.strata:
        for key, title in MEASURES.items():
            one, estimates = comparison.estimates(name, key)
            row = [name, title, str(one.n), text(one.alone), text(one.guided), text(one.difference, "+")]
            rows.append(row + [text(estimates["alone"]) if "alone" in estimates else "" for _ in bound])
    headings = ["routes", "", "n", rival, guided, "difference", *bound]
    return f"{comparison.caption}\n\n{grid(Table(headings, rows))}"
