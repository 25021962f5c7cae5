"""``navmind evaluate``: walk every predicted plan, and write the metrics and the report."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from navmind.core.dataset import Dataset, SimulatorName, by_tour
from navmind.core.files import read_jsonl, write_json, write_jsonl
from navmind.core.predictions import Prediction
from navmind.core.progress import progress
from navmind.core.records import Episode
from navmind.core.seeds import digest
from navmind.evaluation.causes import true_things
from navmind.evaluation.config import EvaluateConfig
from navmind.evaluation.metrics import EpisodeResult, count_causes, score_map, score_plan, summarise, unasked
from navmind.evaluation.report import write_report
from navmind.evaluation.results import Metrics
from navmind.evaluation.selection import index_predictions, sample, split_episodes
from navmind.evaluation.statistics import all_intervals, by_length, interval_note
from navmind.sim.backends import open_navigator, simulator_version

log = logging.getLogger(__name__)


def evaluate(config: EvaluateConfig) -> Metrics:
    dataset = Dataset(config.data)
    whole_split = split_episodes(dataset, config.split)
    predictions = index_predictions(
        read_jsonl(config.predictions, Prediction), whole_split, config.predictions
    )
    episodes = sample(whole_split, config.limit)
    simulator = config.simulator or dataset.manifest.simulator
    version = simulator_version(simulator)
    log.info("Simulator: %s %s", simulator, version)

    missing = sum(episode.episode_id not in predictions for episode in episodes)
    if missing:
        log.warning("%d of %d episodes have no prediction, and count as failures.", missing, len(episodes))
    scored = _score(dataset, episodes, predictions, simulator)
    results = list(progress(scored, "Walking plans", "episode", len(episodes)))
    network_failures = sum(result.cause == "network failure" for result in results)
    scenes = len({episode.scene_id for episode in episodes})
    metrics = Metrics(
        **summarise(results),
        dataset_id=dataset.manifest.dataset_id,
        split=config.split,
        source="; ".join(sorted({line.source for line in predictions.values() if line.source})) or None,
        gt_map=any(line.gt_map for line in predictions.values()),
        simulator=simulator,
        simulator_version=version,
        partial=len(episodes) < len(whole_split),
        missing=missing,
        network_failures=network_failures,
        incomplete=network_failures > 0,
        sample_id=digest(*sorted(episode.episode_id for episode in episodes))[:12],
        scenes=scenes,
        intervals=all_intervals(results),
        interval_note=interval_note(scenes),
        causes=count_causes(results),
        by_length=by_length(results),
    )
    write_jsonl(config.out / "episodes.jsonl", results)
    write_json(config.out / "metrics.json", metrics)
    write_report(config.out / "report.html", dataset, episodes, predictions, results, metrics)
    return metrics


def _score(
    dataset: Dataset,
    episodes: Sequence[Episode],
    predictions: Mapping[str, Prediction],
    simulator: SimulatorName,
) -> Iterator[EpisodeResult]:
    lines = predictions.values()
    scores_maps = any(line.map_text is not None for line in lines) and not any(line.gt_map for line in lines)
    for tour_id, group in by_tour(episodes).items():
        tour = dataset.tour(tour_id)
        navigator = open_navigator(simulator, dataset, tour, group[0].scene_id)
        map_scores = cache(partial(score_map, truth=tour.map()))  # a tour's answers mostly share one map
        things = true_things(tour.map(), tour.objects())
        for episode in group:
            answer = predictions.get(
                episode.episode_id, Prediction(episode_id=episode.episode_id, plan_text=None)
            )
            if answer.error is None:
                result = score_plan(answer.plan_text, episode, navigator, things)
            else:
                result = unasked(episode, answer.error)
            yield result.model_copy(update=map_scores(answer.map_text)) if scores_maps else result
