"""The scores of one episode, and their means. See docs/scoring.md."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, Union

from navmind.core.geometry import Point, path_length
from navmind.core.parsing import UnusableAnswer, parse_map, parse_plan
from navmind.core.records import STRATA, CognitiveMap, Difficulty, Episode, Record
from navmind.evaluation.execution import SUCCESS_M, execute
from navmind.evaluation.map_metrics import landmark_f1, landmark_iou
from navmind.sim.base import Navigator

DISTANCES = ("ne", "ne_waypoint")
RATES = ("sr_t", "sr_p", "spl", "sr_strict", "spl_strict", "landmark_iou", "landmark_f1", "parse_rate")

Cause = Literal["no answer", "unparsable", "wrong goal", "landmark not there", "leg blocked", "stopped short"]
Summary = dict[str, Union[int, float, None]]


class EpisodeResult(Record):
    """Rates run from 0 to 100 here too, so that each overall figure is the plain mean of its column."""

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
    landmark_f1: float | None = None
    parse_rate: float = 0
    failure: str | None = None
    """Why the strict rule is not met."""
    cause: Cause | None = None
    waypoints: list[Point] = []
    walked_path: list[Point] = []


def score_map(text: str | None, truth: CognitiveMap) -> dict[str, float]:
    try:
        predicted = parse_map(text or "")
    except UnusableAnswer:
        predicted = CognitiveMap(landmarks=[])
    return {
        "landmark_iou": 100 * landmark_iou(predicted, truth),
        "landmark_f1": 100 * landmark_f1(predicted, truth),
    }


def score_plan(text: str | None, episode: Episode, navigator: Navigator) -> EpisodeResult:
    identity = episode.model_dump(
        include={"episode_id", "scene_id", "tour_id", "difficulty", "geodesic_distance"}
    )
    if text is None:
        return EpisodeResult(**identity, failure="no answer")
    try:
        plan = parse_plan(text)
    except UnusableAnswer as reason:
        return EpisodeResult(**identity, failure=f"unusable plan: {reason}")

    goal = episode.plan.goal.bbox
    run = execute(plan, episode, navigator)
    ne = math.dist(plan.goal.bbox.centre, goal.centre)
    shortest_m, walked_m = episode.geodesic_distance, path_length(run.walked)
    efficiency = shortest_m / walked_m if walked_m > shortest_m else 1.0
    return EpisodeResult(
        **identity,
        ne=ne,
        ne_waypoint=goal.distance(run.waypoints[-1]),
        sr_t=100 * (ne < SUCCESS_M),
        sr_p=100 * run.success,
        spl=100 * run.success * efficiency,
        sr_strict=100 * run.strict_success,
        spl_strict=100 * run.strict_success * efficiency,
        parse_rate=100,
        failure=run.strict_failure,
        waypoints=[(round(x, 3), round(z, 3)) for x, z in run.waypoints],
        walked_path=[(round(x, 3), round(z, 3)) for x, z in run.walked],
    )


def summarise(results: Sequence[EpisodeResult]) -> dict[str, Summary]:
    """Means overall and by stratum; ``None`` where nothing was measured."""
    groups = {"overall": results}
    groups.update((name, [r for r in results if r.difficulty == name]) for name in STRATA)
    return {
        name: {"n": len(group), **{key: _mean(group, key) for key in DISTANCES + RATES}}
        for name, group in groups.items()
    }


def _mean(results: Sequence[EpisodeResult], key: str) -> float | None:
    values = [getattr(result, key) for result in results if getattr(result, key) is not None]
    return round(fmean(values), 4) if values else None
