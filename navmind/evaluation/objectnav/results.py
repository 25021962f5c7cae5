"""habitat-lab's measures of one walk, and their means."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from navmind.core.records import Record
from navmind.evaluation.objectnav.coverage import counted
from navmind.evaluation.objectnav.routes import RouteLine
from navmind.evaluation.objectnav.walking import MAX_ACTIONS, follow
from navmind.formats.dataset import SimulatorName
from navmind.formats.objectnav import ObjectNavEpisode, Position
from navmind.navigation.metrics import spl
from navmind.navigation.navmesh import NavMesh
from navmind.reporting.intervals import Interval, bootstrap, interval_note
from navmind.reporting.table import Row, Table, grid, number
from navmind.vln.observations import STOP

FORMAT_VERSION = 1
MEASURES = ("success", "spl", "soft_spl")


class WalkResult(Record):
    """One episode. Rates run from 0 to 100, where habitat-lab's run to 1."""

    episode_id: str
    category: str
    tour_id: str | None = None
    success: float = 0
    spl: float = 0
    soft_spl: float = 0
    geodesic_distance: float | None = None
    """From the start to the nearest view point."""
    distance_to_goal: float | None = None
    """From the walk's end to the nearest view point."""
    failure: str | None = None
    actions: list[int] = []
    """habitat-lab's: 0 stop, 1 forward, 2 left, 3 right."""
    path: list[Position] = []
    """The start, and each position that the agent moved to."""

    @property
    def scene(self) -> str:
        return self.episode_id.rpartition(":")[0]


def score_route(
    navmesh: NavMesh, episode: ObjectNavEpisode, line: RouteLine | None, tour_id: str, within_m: float
) -> WalkResult:
    """Walk a route and judge it. With no route, the agent stops where it starts."""
    result = WalkResult(episode_id=episode.episode_id, category=episode.category, tour_id=tour_id)
    if line is None or line.error is not None:
        return result.model_copy(update={"failure": f"not asked: {line.error}" if line else "no answer"})
    shortest_m = navmesh.distance_m(episode.start, episode.view_points)
    if shortest_m == math.inf:  # habitat-lab's SPL is NaN
        return result.model_copy(update={"failure": "no view point can be reached"})
    path, _, actions = follow(navmesh, episode.start, episode.yaw_deg, line.waypoints)
    walked_m = sum(map(math.dist, path, path[1:]), 0.0)
    left_m = navmesh.distance_m(path[-1], episode.view_points)
    success = actions[-1] == STOP and left_m < within_m
    if actions[-1] != STOP:
        failure = f"did not stop within {MAX_ACTIONS} actions"
    elif line.waypoints:
        failure = f"stopped {left_m:.2f} m on foot from a view point"
    else:
        failure = f"no route: {line.note}" if line.note else "no route"
    progress = max(1 - left_m / shortest_m, 0) if shortest_m else success
    scores = {
        "success": 100.0 * success,
        "spl": spl(success, shortest_m, walked_m),
        "soft_spl": progress * spl(True, shortest_m, walked_m),
        "geodesic_distance": shortest_m,
        "distance_to_goal": left_m,
    }
    return result.model_copy(
        update={name: round(value, 4) for name, value in scores.items() if math.isfinite(value)}
        | {"failure": None if success else failure, "actions": list(actions)}
        | {"path": [tuple(round(metres, 3) for metres in point) for point, _ in groupby(path)]}
    )


class Scores(Record):
    n: int
    success: float
    spl: float
    soft_spl: float
    intervals: dict[str, Interval | None]

    @classmethod
    def of(cls, results: Sequence[WalkResult]) -> Scores:
        columns = {key: [(result.scene, getattr(result, key)) for result in results] for key in MEASURES}
        return cls(
            n=len(results),
            **{key: round(fmean(value for _, value in column), 4) for key, column in columns.items()},
            intervals={key: bootstrap(column, Interval(0, 100)) for key, column in columns.items()},
        )


class ObjectNavMetrics(Record):
    format_version: int = FORMAT_VERSION
    source: str | None
    dataset_id: str
    simulator: SimulatorName
    simulator_version: str
    agent: str
    success_distance: float
    scenes: int
    overall: Scores
    """Every episode of the file. One that no tour covers scores 0."""
    toured: Scores
    by_category: dict[str, Scores]
    """Of the toured episodes."""
    untoured: dict[str, int]
    """How many episodes no tour covers, by the reason."""
    unanswered: int
    """Toured episodes that the routes file lacks, or about which the model could not be asked."""
    off_navmesh: int
    """Toured episodes whose view points mostly lie off this agent's navmesh, or cannot be reached."""


def overview(metrics: ObjectNavMetrics) -> str:
    """All that ``navmind objectnav evaluate`` prints."""
    groups = [("all", metrics.overall)] + ([("toured", metrics.toured)] if metrics.untoured else [])
    rows: list[Row] = [
        [name, str(one.n), *(number(getattr(one, key), one.intervals[key]) for key in MEASURES)]
        for name, one in [*groups, *metrics.by_category.items()]
    ]
    lines = [
        f"ObjectNav after a tour of the scene. Planner: {metrics.source or 'not named'}.",
        f"Walked by {metrics.agent} in the {metrics.simulator} simulator, "
        f"with a success distance of {metrics.success_distance:g} m.",
        interval_note(metrics.scenes) or f"95% intervals over {metrics.scenes} scenes.",
    ]
    if metrics.simulator == "embedded":
        lines.append("Its floor only approximates habitat-lab's navmesh. For lab's figures, use Habitat.")
    if untoured := metrics.overall.n - metrics.toured.n:
        lines.append(
            f"{untoured} of {metrics.overall.n} episodes score 0 in 'all': {counted(metrics.untoured)}."
        )
    if metrics.unanswered:
        lines.append(f"{metrics.unanswered} toured episode(s) have no answer, and score 0.")
    if metrics.off_navmesh:
        lines.append(
            f"In {metrics.off_navmesh} episode(s), most view points are out of this agent's reach. "
            "Were they made for another --agent?"
        )
    return "\n".join([*lines, "", grid(Table(["episodes", "n", *MEASURES], rows))])
