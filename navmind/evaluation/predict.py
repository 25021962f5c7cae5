"""``navmind predict``: put a split's questions to a planner, and append its answers as they come."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.records import Episode
from navmind.evaluation.contestant import Contestant, choose_contestant
from navmind.evaluation.estimate import Estimate, estimate
from navmind.evaluation.predict_config import PredictConfig
from navmind.evaluation.selection import check_episode, sample, split_episodes
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.predictions import Prediction, Provenance
from navmind.planners.base import Answer, Briefing, Planner, Question, add_tokens
from navmind.planners.baselines import Baseline
from navmind.planners.model_setup import ModelSetup
from navmind.runtime.result_log import ResultLog, check_same_run
from navmind.runtime.runner import run_jobs
from navmind.runtime.shards import Shard, local_rank

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Asker:
    """A planner, as the runner drives it."""

    ask: Callable[[Briefing, Sequence[Question]], Iterable[tuple[Question, Answer]]]
    tours_at_once: int = 1
    cancel: Callable[[], None] = lambda: None


def predict(config: PredictConfig) -> list[Prediction]:
    """The file's line for each episode of this sample and shard."""
    run = _Run(config)
    log.info("Planner: %s", run.contestant.label)
    return run.finish()


def estimate_tokens(config: PredictConfig) -> Estimate:
    """For the answers that the file still lacks."""
    return _Run(config).estimate()


class _Run:
    def __init__(self, config: PredictConfig) -> None:
        self._dataset = Dataset(config.data)
        self._split = split_episodes(self._dataset, config.split)
        self._tour_of = {episode.episode_id: episode.tour_id for episode in self._split}
        if config.planner == "world2mind":
            config = config.settled(self._dataset.has_labels(self._tour_of.values()))
        self._config = config
        self.contestant = choose_contestant(config, self._dataset.manifest)
        self._shard = Shard.parse(config.shard or "0/1").of_this_process()
        # Dealt from the whole split, so that a tour keeps its shard when --limit grows.
        tours = self._shard.take(self._tour_of.values())
        self._wanted = [episode for episode in sample(self._split, config.limit) if episode.tour_id in tours]
        self._journal = ResultLog(config.out, Prediction, "episode_id", self._check_is_ours)

    def estimate(self) -> Estimate:
        config, model = self._config, self.contestant.model
        if model is None:
            raise InputError(f"the {config.planner} planner uses no tokens")
        maps, endpoint = self._known_maps(), bool(config.base_url)
        return estimate(model, self._dataset, self._missing(), maps, config.gt_map, endpoint)

    def finish(self) -> list[Prediction]:
        result_log = self._journal
        if self._shard.count > 1:
            log.info("Shard %s: %d episodes.", self._shard, len(self._wanted))
        if self._missing() or not result_log.path.exists():
            with result_log.claim(self._shard):
                self._ask_for(self._missing())
        else:
            log.info("Nothing to ask: %s is complete.", result_log.path)
        result_log.tidy(self._tour_of)
        return [result_log.records[episode.episode_id] for episode in self._wanted]

    def _ask_for(self, missing: Sequence[Episode]) -> None:
        if not missing:
            self._journal.path.touch()  # a shard with no tours still has a file to be scored with the others
            return
        if done := len(self._wanted) - len(missing):
            log.info("Resuming: %s already answers %d episodes.", self._journal.path, done)
        earlier, maps = dict(self._journal.records), self._known_maps()
        # Tours that failed before go last, so that one which always fails cannot hold up the others.
        groups = sorted(by_tour(missing).values(), key=lambda g: any(e.episode_id in earlier for e in g))
        proven = bool(maps) or any(line.error is None for line in earlier.values())
        with _asker(self._config, self.contestant, self._dataset, self._split, proven) as asker:
            jobs = [self._ask(asker, group, maps.get(group[0].tour_id)) for group in groups]
            run_jobs(jobs, self._journal, len(missing), asker.tours_at_once, asker.cancel)

    def _ask(self, asker: _Asker, group: Sequence[Episode], own_map: str | None) -> Iterator[Prediction]:
        tour, gt_map = self._dataset.tour(group[0].tour_id), self._config.gt_map
        briefing = Briefing(
            tour.id, tour.video, tour.poses(), tour.map() if gt_map else None, own_map, tour.recording
        )
        was_cut_off = own_map is not None and any(
            line.map_cut_off for line in self._journal.get(self._tour_of) if line.map_text == own_map
        )
        for question, answer in asker.ask(briefing, [Question(e.episode_id, e.query) for e in group]):
            # The failed line that this one replaces may be where the tour's map was counted.
            failed = next(iter(self._journal.get([question.episode_id])), None) or Answer("")
            yield Prediction(
                episode_id=question.episode_id,
                plan_text=None if answer.error else answer.plan_text,
                map_text=answer.map_text,
                source=self.contestant.label,
                gt_map=gt_map,
                error=answer.error,
                cut_off=answer.cut_off or None,
                map_cut_off=answer.map_cut_off or was_cut_off or None,
                prompt_tokens=add_tokens(answer.prompt_tokens, failed.prompt_tokens),
                completion_tokens=add_tokens(answer.completion_tokens, failed.completion_tokens),
                provenance=self.contestant.provenance,
            )

    def _missing(self) -> list[Episode]:
        return [episode for episode in self._wanted if not self._journal.is_done(episode.episode_id)]

    def _known_maps(self) -> dict[str, str]:
        lines = self._journal.records.values()
        return {self._tour_of[line.episode_id]: line.map_text for line in lines if line.map_text is not None}

    def _check_is_ours(self, line: Prediction) -> None:
        out, ours = self._config.out, self.contestant
        check_episode(line, self._tour_of, out)
        theirs: dict[str, object] = {"source": line.source, "gt_map": line.gt_map}
        mine: dict[str, object] = {"source": ours.label, "gt_map": self._config.gt_map}
        if line.provenance and line.provenance != ours.provenance:  # older files have none
            theirs |= _flat(line.provenance)
            mine |= _flat(ours.provenance)
        check_same_run(out, "planner", theirs, mine)


def _flat(provenance: Provenance) -> dict[str, object]:
    """With the prompt's hash last, since a difference in any other field is easier to act on."""
    named = provenance.model_dump(exclude={"settings", "prompt"})
    return {**named, **provenance.settings, "prompt": provenance.prompt}


@contextmanager
def _asker(
    config: PredictConfig, contestant: Contestant, dataset: Dataset, episodes: Sequence[Episode], proven: bool
) -> Iterator[_Asker]:
    model = contestant.model
    if config.planner == "world2mind":
        with _world2mind(config, dataset.manifest.max_landmarks) as world2mind:
            yield _in_order(world2mind)
    elif model is None:
        yield _in_order(Baseline(config.planner, dataset, episodes, config.seed))
    elif config.base_url:
        from navmind.models.endpoint import ChatClient
        from navmind.planners.endpoint import EndpointPlanner

        if contestant.provenance.run_id:
            log.warning("An endpoint gets single images, and a Qwen3-VL run was trained on two-frame clips.")
        with closing(ChatClient(config, config.served_name or model.name, proven)) as endpoint:
            planner = EndpointPlanner(endpoint, model.prompt, model.limits, config.response_format)
            yield _Asker(planner.as_answered, config.concurrency, endpoint.close)
    else:
        yield _in_order(_local_planner(model, dataset))


@contextmanager
def _world2mind(config: PredictConfig, max_landmarks: int) -> Iterator[Planner]:
    from navmind.models.chat import open_chat
    from navmind.planners.world2mind import World2MindPlanner
    from navmind.world2mind.perception.sources import Perception

    with closing(open_chat(config)) if config.model else nullcontext() as chat:
        yield World2MindPlanner(Perception(config), max_landmarks, chat)


def _in_order(planner: Planner) -> _Asker:
    return _Asker(lambda briefing, questions: zip(questions, planner.answer(briefing, questions)))


def _local_planner(model: ModelSetup, dataset: Dataset) -> Planner:
    require_extra("train", "A local model")
    import torch

    from navmind.planners.vlm import VlmPlanner

    rank = local_rank()
    if rank is not None and torch.cuda.is_available():
        torch.cuda.set_device(rank % torch.cuda.device_count())
    return VlmPlanner(model.name, model.prompt.frames, dataset.manifest.max_landmarks, model.limits)
