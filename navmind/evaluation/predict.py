"""``navmind predict``: put a split's questions to a planner, and append its answers as they come."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from navmind.core.errors import NoRoute, Unavailable
from navmind.core.records import Episode
from navmind.evaluation.estimate import Estimate, estimate
from navmind.evaluation.predict_config import PredictConfig
from navmind.evaluation.selection import check_episode, sample, split_episodes
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.predictions import Prediction, Provenance
from navmind.models.replies import add_tokens
from navmind.planners.base import Answer, MappedTour, PredictionJob, Query
from navmind.planners.model_setup import choose_model
from navmind.planners.table import make_planner
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import Worker, run_missing
from navmind.runtime.shards import Shard

log = logging.getLogger(__name__)


def predict(
    config: PredictConfig, watch: Callable[[str, MappedTour], None] | None = None
) -> list[Prediction]:
    """Answer what the file lacks. Returns its line for each episode of this sample and shard.

    ``watch`` is shown each tour that is mapped, with its id.
    """
    return _PredictionRun(config, watch).finish()


def estimate_tokens(config: PredictConfig) -> Estimate:
    """Estimate the tokens for the answers that the file still lacks."""
    return _PredictionRun(config).estimate()


class _PredictionRun:
    def __init__(self, config: PredictConfig, watch: Callable[[str, MappedTour], None] | None = None) -> None:
        self._watch = watch
        self._config, dataset = config, Dataset(config.data)
        self._dataset, split = dataset, split_episodes(dataset, config.split)
        self._episodes = {episode.episode_id: episode for episode in split}
        tour_ids = [episode.tour_id for episode in split]
        self._planner = make_planner(
            config.planning(dataset.manifest.max_landmarks).settled(dataset, tour_ids),
            PredictionJob(dataset, split, config.gt_map, config.seed, watch is not None, config.maps_at_once),
        )
        task = {"dataset_id": dataset.manifest.dataset_id, "split": config.split, "planner": config.planner}
        self._provenance = Provenance.model_validate(task | self._planner.provenance())
        self._shard = Shard.parse(config.shard or "0/1").of_this_process()
        # Dealt from the whole split, so that a tour keeps its shard when --limit grows.
        tours = self._shard.take(tour_ids)
        chosen = sample(split, config.limit, config.limit_tours)
        self._wanted = [episode for episode in chosen if episode.tour_id in tours]
        self._results = ResultLog(config.out, Prediction, "episode_id", self._check_is_ours)

    def estimate(self) -> Estimate:
        config, manifest = self._config, self._dataset.manifest
        model = choose_model(config.vlm, manifest.model_frames, manifest.max_landmarks)
        is_given = config.gt_map or bool(config.map_from)
        return estimate(model, self._dataset, self._missing(), self._written_maps(), is_given)

    def _missing(self) -> list[Episode]:
        return [episode for episode in self._wanted if not self._results.is_done(episode.episode_id)]

    def finish(self) -> list[Prediction]:
        log.info("Planner: %s", self._planner.label)
        if self._shard.count > 1:
            log.info("Shard %s: %d episodes.", self._shard, len(self._wanted))
        groups = [[episode.episode_id for episode in group] for group in by_tour(self._wanted).values()]
        run_missing(self._results, groups, self._start, "episodes", self._episodes, self._shard)
        return self._results.get(episode.episode_id for episode in self._wanted)

    def _start(self) -> Worker[Prediction]:
        planner, maps = self._planner, self._written_maps()
        planner.start(proven=bool(maps) or self._results.has_answers)
        unmapped = [id for id in by_tour(self._missing()) if id not in maps and not self._config.gt_map]
        planner.expect([self._dataset.tour(id).recording for id in unmapped])
        return Worker(partial(self._ask, maps), planner.tours_at_once, planner.close)

    def _ask(self, written_maps: dict[str, str], episode_ids: Sequence[str]) -> Iterator[Prediction]:
        queries = [Query(self._episodes[id].query, id) for id in episode_ids]
        tour = self._dataset.tour(self._episodes[episode_ids[0]].tour_id)
        true_map, written = tour.map() if self._config.gt_map else None, written_maps.get(tour.id)
        try:
            mapped = self._planner.map_tour(tour.recording, true_map, written)
        except NoRoute as reason:
            no_map = "" if self._planner.always_maps else None
            yield from (self._line(Answer.no_route(query, reason), no_map) for query in queries)
            return
        except Unavailable as error:
            yield from (self._line(Answer(query, error=f"map: {error}"), None) for query in queries)
            return
        if self._watch:
            self._watch(tour.id, mapped)
        map_cut_off = mapped.map_cut_off or (
            written is not None
            and any(
                line.map_cut_off for line in self._results.get(self._episodes) if line.map_text == written
            )
        )
        for answer in mapped.plan(queries):
            yield self._line(answer, mapped.map_text, map_cut_off)

    def _line(self, answer: Answer, map_text: str | None, map_cut_off: bool = False) -> Prediction:
        # The failed line that this one replaces may be where the tour's map was counted.
        failed = next(iter(self._results.get([answer.query.id])), None) or Answer(answer.query)
        return Prediction(
            episode_id=answer.query.id,
            plan_text=None if answer.error else answer.text,
            map_text=None if self._config.gt_map else map_text,
            source=self._planner.label,
            gt_map=self._config.gt_map,
            error=answer.error,
            cut_off=answer.cut_off or None,
            map_cut_off=map_cut_off or None,
            prompt_tokens=add_tokens(answer.prompt_tokens, failed.prompt_tokens),
            completion_tokens=add_tokens(answer.completion_tokens, failed.completion_tokens),
            provenance=self._provenance,
        )

    def _written_maps(self) -> dict[str, str]:
        lines = self._results.records.values()
        return {
            self._episodes[line.episode_id].tour_id: line.map_text
            for line in lines
            if line.map_text is not None
        }

    def _check_is_ours(self, line: Prediction) -> None:
        check_episode(line, self._episodes, self._config.out)
        theirs: dict[str, object] = {"source": line.source, "gt_map": line.gt_map}
        ours: dict[str, object] = {"source": self._planner.label, "gt_map": self._config.gt_map}
        if line.provenance and line.provenance != self._provenance:  # older files have none
            theirs |= line.provenance.flat()
            ours |= self._provenance.flat()
        check_same_run(self._config.out, "planner", theirs, ours)
