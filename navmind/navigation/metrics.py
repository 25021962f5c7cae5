"""The scores of one episode, and their means. See docs/evaluation.md."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Union, get_args

from navmind.core.geometry import Point, path_length
from navmind.core.records import STRATA, CognitiveMap, Difficulty, Distance, Episode, Rate, Record
from navmind.formats.parsing import UnusableAnswer, parse_map, parse_predicted_plan
from navmind.formats.predictions import NO_ROUTE
from navmind.navigation.causes import CAUSES, Cause, NamedBox, diagnose
from navmind.navigation.execution import Leg, execute
from navmind.navigation.map_metrics import landmark_f1, landmark_iou, landmark_precision
from navmind.navigation.navigator import Navigator
from navmind.navigation.target import finds_target, navigation_error

DISTANCES, RATES = get_args(Distance), get_args(Rate)

Summary = dict[str, Union[int, float, None]]
OUTCOMES = {
    "success": "Success",
    "lenient": "Passes the lenient rule only",
    "failure": "Fails both rules",
    "unasked": "Not asked",
}


class EpisodeResult(Record):
    """One episode's scores. Rates run from 0 to 100, so each overall score is its column's mean."""

    episode_id: str
    scene_id: str
    tour_id: str
    difficulty: Difficulty
    geodesic_distance: float
    ne: float | None = None
    ne_waypoint: float | None = None
    sr_t: float = 0
    sr_p: float = 0
    spl: float = 0
    sr_strict: float = 0
    spl_strict: float = 0
    landmark_iou: float | None = None
    landmark_precision: float | None = None
    landmark_f1: float | None = None
    parse_rate: float = 0
    failure: str | None = None
    """Why the strict rule is not met."""
    cause: Cause | None = None
    """The kind of that failure."""
    faulty_step: int | None = None
    """The index of the first step whose waypoint or leg breaks the strict rule."""
    map_failure: str | None = None
    """Why the map scores 0, where it is unusable."""
    waypoints: list[Point] = []
    walked_path: list[Point] = []
    legs: list[Leg] = []

    @property
    def outcome(self) -> str:
        """The verdict under both rules, as a key of `OUTCOMES`."""
        if self.cause == "network failure":
            return "unasked"
        return "success" if self.sr_strict else "lenient" if self.sr_p else "failure"

    @property
    def leg_paths(self) -> list[list[Point]]:
        """For each leg, where the agent stood before it and after each of its steps."""
        ends = [leg.end for leg in self.legs]
        return [self.walked_path[start : end + 1] for start, end in zip([0, *ends], ends)]


def spl(success: bool, shortest_m: float, walked_m: float) -> float:
    """Success weighted by path length, from 0 to 100."""
    efficiency = shortest_m / walked_m if walked_m > shortest_m else 1.0
    return 100 * success * efficiency


def score_map(text: str | None, truth: CognitiveMap, cut_off: bool | None = None) -> dict[str, float | str]:
    """The map's fields of an `EpisodeResult`."""
    nothing: dict[str, float | str] = {"landmark_iou": 0.0, "landmark_precision": 0.0, "landmark_f1": 0.0}
    if text is None:
        return nothing | {"map_failure": "no answer"}
    if cut_off:  # where the prompt opened the thinking, nothing else tells a draft from the answer
        return nothing | {"map_failure": "unusable map: cut off at the token limit"}
    try:
        predicted = parse_map(text)
    except UnusableAnswer as reason:
        return nothing | {"map_failure": f"unusable map: {reason}"}
    return {
        "landmark_iou": 100 * landmark_iou(predicted, truth),
        "landmark_precision": 100 * landmark_precision(predicted, truth),
        "landmark_f1": 100 * landmark_f1(predicted, truth),
    }


def unasked(episode: Episode, error: str) -> EpisodeResult:
    return EpisodeResult(**dict(episode), failure=f"not asked: {error}", cause="network failure")


def unusable(episode: Episode, reason: str) -> EpisodeResult:
    return EpisodeResult(**dict(episode), failure=f"unusable plan: {reason}", cause="unparsable")


def score_plan(
    text: str | None, episode: Episode, navigator: Navigator, objects: Sequence[NamedBox] = ()
) -> EpisodeResult:
    """Walk a plan and score it. The tour's true ``objects`` explain a failure, and decide no score."""
    if text is None:
        return EpisodeResult(**dict(episode), failure="no answer", cause="no answer")
    if text.startswith(NO_ROUTE):
        return EpisodeResult(**dict(episode), failure=text, cause="no route")
    try:
        plan = parse_predicted_plan(text)
    except UnusableAnswer as reason:
        return unusable(episode, str(reason))

    run = execute(plan, episode, navigator)
    cause, failure = diagnose(plan, episode, run, objects)
    shortest_m, walked_m = episode.geodesic_distance, path_length(run.walked)
    return EpisodeResult(
        **dict(episode),
        ne=navigation_error(plan, episode),
        ne_waypoint=episode.plan.goal.bbox.distance(run.waypoints[-1]),
        sr_t=100 * finds_target(plan, episode),
        sr_p=100 * run.success,
        spl=spl(run.success, shortest_m, walked_m),
        sr_strict=100 * run.strict_success,
        spl_strict=spl(run.strict_success, shortest_m, walked_m),
        parse_rate=100,
        failure=failure,
        cause=cause,
        faulty_step=run.strict_violation.step if run.strict_violation else None,
        waypoints=[(round(x, 3), round(z, 3)) for x, z in run.waypoints],
        walked_path=[(round(x, 3), round(z, 3)) for x, z in run.walked],
        legs=run.legs,
    )


def by_stratum(results: Sequence[EpisodeResult]) -> dict[str, Sequence[EpisodeResult]]:
    return {"overall": results} | {name: [r for r in results if r.difficulty == name] for name in STRATA}


def summarise(results: Sequence[EpisodeResult]) -> dict[str, Summary]:
    """Means overall and by stratum; ``None`` where nothing was measured."""
    return {
        name: {"n": len(group), **{key: mean(group, key) for key in DISTANCES + RATES}}
        for name, group in by_stratum(results).items()
    }


def count_causes(results: Sequence[EpisodeResult]) -> dict[str, dict[Cause, int]]:
    return {
        name: {cause: sum(result.cause == cause for result in group) for cause in CAUSES}
        for name, group in by_stratum(results).items()
    }


def mean(results: Sequence[EpisodeResult], key: str) -> float | None:
    values = [getattr(result, key) for result in results if getattr(result, key) is not None]
    return round(fmean(values), 4) if values else None
