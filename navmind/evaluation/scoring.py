"""Scoring a split tour by tour, in this process or in several. The results are the same either way."""

from __future__ import annotations

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache, partial
from itertools import chain

from navmind.core.errors import InputError
from navmind.core.records import Episode
from navmind.evaluation.submission import Submission
from navmind.formats.dataset import Dataset, SimulatorName, by_tour
from navmind.formats.predictions import Prediction
from navmind.navigation.causes import true_objects
from navmind.navigation.metrics import EpisodeResult, score_map, score_plan, unasked, unusable
from navmind.runtime.workers import default_workers, follow_parent
from navmind.sim.backends import open_navigator

_EPISODES_PER_WORKER = 200  # fewer are walked in less time than a process takes to start


def score_episodes(
    dataset: Dataset,
    episodes: Sequence[Episode],
    submission: Submission,
    simulator: SimulatorName,
    workers: int | None,
) -> Iterator[EpisodeResult]:
    def answer(episode_id: str) -> Prediction:
        return submission.answers.get(episode_id) or Prediction(episode_id=episode_id, plan_text=None)

    score_tour = partial(_score_tour, dataset, simulator, submission.has_maps)
    tours = [[(one, answer(one.episode_id)) for one in group] for group in by_tour(episodes).values()]
    workers = min(workers or min(default_workers(), len(episodes) // _EPISODES_PER_WORKER), len(tours))
    if workers <= 1:
        yield from chain.from_iterable(map(score_tour, tours))
        return
    # Spawned, since a fork of a process that has used Habitat or PyTorch can hang.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=follow_parent)
    try:
        yield from chain.from_iterable(pool.map(score_tour, tours))
    except BrokenProcessPool:
        raise InputError("a scoring process was killed, perhaps for memory. Try fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _score_tour(
    dataset: Dataset,
    simulator: SimulatorName,
    scores_maps: bool,
    answered: Sequence[tuple[Episode, Prediction]],
) -> list[EpisodeResult]:
    first, _ = answered[0]
    tour = dataset.tour(first.tour_id)
    navigator = open_navigator(simulator, dataset, tour, first.scene_id)
    true_map = tour.map()
    objects = true_objects(true_map, tour.objects())
    map_scores = cache(partial(score_map, truth=true_map))  # a tour's answers mostly share one map
    results = []
    for episode, answer in answered:
        if answer.error is not None:
            result = unasked(episode, answer.error)
        elif answer.cut_off:
            result = unusable(episode, "cut off at the token limit")
        else:
            result = score_plan(answer.plan_text, episode, navigator, objects)
        if scores_maps:
            result = result.model_copy(update=map_scores(answer.map_text, cut_off=answer.map_cut_off))
        results.append(result)
    return results
