"""``navmind objectnav predict``: ask a planner for the way from each start to the nearest instance."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from functools import partial

from navmind.api.place import Place
from navmind.core.errors import NoRoute, Unavailable
from navmind.core.records import Pose
from navmind.evaluation.objectnav.config import ObjectNavPredictConfig
from navmind.evaluation.objectnav.coverage import counted, cover
from navmind.evaluation.objectnav.routes import RouteLine, check_line, goal_words, task_hash
from navmind.formats.dataset import Dataset
from navmind.formats.objectnav import ObjectNavEpisode
from navmind.formats.predictions import Provenance
from navmind.planners.table import make_planner
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import Worker, run_missing

log = logging.getLogger(__name__)


def predict_routes(config: ObjectNavPredictConfig) -> list[RouteLine]:
    """Answer what the file lacks. Returns its line for each episode that a tour covers."""
    dataset = Dataset(config.data)
    dataset.require_video("ObjectNav")
    coverage = cover(dataset, config.episodes)
    episodes = {episode.episode_id: episode for episode in coverage.episodes}
    tours = {episode.episode_id: tour for tour, group in coverage.toured.items() for episode in group}
    planner = make_planner(config.planning.settled(dataset, (tour.id for tour in coverage.toured)))
    source = ", ".join(filter(None, (planner.label, planner.truth_seen(dataset))))
    task = {"dataset_id": dataset.manifest.dataset_id, "planner": config.planning.planner}
    provenance = Provenance.model_validate(task | planner.provenance())

    def check_is_ours(line: RouteLine) -> None:
        check_line(line, episodes, config.out)
        theirs = {"source": line.source, **(line.provenance or Provenance()).flat()}
        check_same_run(config.out, "planner", theirs, {"source": source, **provenance.flat()})

    def ask(ids: Sequence[str]) -> Iterator[RouteLine]:
        place: Place | NoRoute | Unavailable
        try:
            place = Place(planner.map_tour(tours[ids[0]].recording))
        except (NoRoute, Unavailable) as reason:
            place = reason
        for id in ids:
            yield _answer(place, episodes[id]).model_copy(update={"source": source, "provenance": provenance})

    def start() -> Worker[RouteLine]:
        planner.start(proven=results.has_answers)
        return Worker(ask, planner.tours_at_once, planner.close)

    results = ResultLog(config.out, RouteLine, "episode_id", check_is_ours)
    log.info("Planner: %s", source)
    if untoured := coverage.untoured.values():
        log.warning("%d of %d episodes are not asked: %s.", len(untoured), len(episodes), counted(untoured))
    groups = [[episode.episode_id for episode in group] for group in coverage.toured.values()]
    run_missing(results, groups, start, "episodes", episodes)
    return results.get(tours)


def _answer(place: Place | NoRoute | Unavailable, episode: ObjectNavEpisode) -> RouteLine:
    """The planner is told the pose and the category, and never a view point."""
    line = partial(RouteLine, episode_id=episode.episode_id, task=task_hash(episode))
    x, y, z = episode.start
    try:
        if not isinstance(place, Place):
            raise place
        route = place.route(Pose(x=x, y=y, z=z, yaw=episode.yaw_deg), goal_words(episode.category))
    except NoRoute as reason:
        return line(waypoints=[], note=str(reason))
    except Unavailable as error:
        return line(waypoints=[], error=str(error))
    return line(waypoints=route.waypoints, note=route.reading or None)
