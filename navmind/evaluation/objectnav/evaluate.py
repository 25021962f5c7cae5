"""``navmind objectnav evaluate``: walk each route, and write the scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from navmind.core.errors import InputError
from navmind.core.files import read_jsonl, write_json, write_jsonl, written_together
from navmind.core.storeys import is_level
from navmind.evaluation.objectnav.config import ObjectNavEvaluateConfig
from navmind.evaluation.objectnav.coverage import cover
from navmind.evaluation.objectnav.results import ObjectNavMetrics, Scores, WalkResult, score_route
from navmind.evaluation.objectnav.routes import RouteLine, check_line
from navmind.formats.dataset import Dataset
from navmind.formats.objectnav import ObjectNavEpisode
from navmind.navigation.navmesh import BODIES, NavMesh
from navmind.runtime.progress import progress
from navmind.runtime.result_log import is_answer, replaces
from navmind.sim.backends import default_simulator, simulator_version
from navmind.sim.lab_navmeshes import navmesh_opener

METRICS_FILE, WALKS_FILE = "objectnav.json", "objectnav.jsonl"
_SAMPLED, _ENOUGH = 20, 0.25  # of an episode's view points, and the share that should be within reach


def evaluate_routes(config: ObjectNavEvaluateConfig) -> ObjectNavMetrics:
    if config.predictions.resolve() == (config.out / WALKS_FILE).resolve():
        raise InputError(f"{config.predictions} would be overwritten by the scores. Choose another --out.")
    dataset, within_m = Dataset(config.data), config.success_distance
    coverage = cover(dataset, config.episodes)
    episodes = {episode.episode_id: episode for episode in coverage.episodes}
    lines = _read_routes(config.predictions, episodes)
    simulator = config.simulator or default_simulator()
    scene_ids = {tour.scene_id for tour in coverage.toured}
    navmesh_under = navmesh_opener(simulator, dataset, BODIES[config.agent], scene_ids, config.scenes)

    def walks() -> Iterator[tuple[WalkResult, bool]]:
        for tour, group in coverage.toured.items():
            navmesh = navmesh_under(tour)
            for episode in group:
                result = score_route(navmesh, episode, lines.get(episode.episode_id), tour.id, within_m)
                yield result, _is_off_navmesh(episode, navmesh, within_m)

    walked = list(progress(walks(), "Walking routes", "episode", len(episodes) - len(coverage.untoured)))
    toured = {result.episode_id: result for result, _ in walked}
    results = [
        toured.get(id) or WalkResult(episode_id=id, category=episode.category, failure=coverage.untoured[id])
        for id, episode in episodes.items()
    ]
    metrics = ObjectNavMetrics(
        source=next((line.source for line in lines.values()), None),
        dataset_id=dataset.manifest.dataset_id,
        simulator=simulator,
        simulator_version=simulator_version(simulator),
        agent=config.agent,
        success_distance=within_m,
        scenes=len(scene_ids),
        overall=Scores.of(results),
        toured=Scores.of(list(toured.values())),
        by_category={
            category: Scores.of([result for result in toured.values() if result.category == category])
            for category in sorted({result.category for result in toured.values()})
        },
        untoured=Counter(coverage.untoured.values()),
        unanswered=sum(not is_answer(lines.get(id)) for id in toured),
        off_navmesh=sum(is_off for _, is_off in walked),
    )
    with written_together(config.out / METRICS_FILE) as out:
        write_jsonl(out / WALKS_FILE, results)
        write_json(out / METRICS_FILE, metrics)
    return metrics


def _read_routes(path: Path, episodes: Mapping[str, ObjectNavEpisode]) -> dict[str, RouteLine]:
    lines: dict[str, RouteLine] = {}
    for line in read_jsonl(path, RouteLine):
        check_line(line, episodes, path)
        if replaces(line, lines.get(line.episode_id), f"{path}: {line.episode_id!r} is answered twice"):
            lines[line.episode_id] = line
    if not lines:
        raise InputError(f"{path} has no routes")
    if len({line.source for line in lines.values()}) > 1:
        raise InputError(f"{path} mixes the routes of several planners: its lines differ in their source")
    return lines


def _is_off_navmesh(episode: ObjectNavEpisode, navmesh: NavMesh, within_m: float) -> bool:
    """Whether a stop at most of the storey's view points would fail, as when they float above the mesh."""
    level = [point for point in episode.view_points if is_level(point[1], episode.start[1])]
    sampled = level[:: len(level) // _SAMPLED + 1]
    # A centimetre aside, since Habitat ignores the height of a point that is exactly underfoot.
    stops = [navmesh.snap((x + 0.01, y, z), episode.start) for x, y, z in sampled]
    good = [
        stop for stop, goal in zip(stops, sampled) if stop and navmesh.distance_m(stop, [goal]) < within_m
    ]
    return len(good) < _ENOUGH * len(stops)
