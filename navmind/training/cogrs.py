"""Cognition-guided rejection sampling: keep the episodes whose decisions are neither mastered nor noise."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from navmind.core.errors import InputError
from navmind.core.files import read_jsonl, write_bytes, write_json, write_jsonl, written_together
from navmind.core.records import Episode, Landmark
from navmind.core.seeds import digest
from navmind.formats.dataset import Dataset, Tour, by_tour
from navmind.formats.text_forms import decision_spans, plan_text
from navmind.models.conversation import Conversation
from navmind.models.images import ShownFrames
from navmind.models.loading import load_for_inference
from navmind.models.run import RUN_FILE, Run, finished_run
from navmind.runtime.locks import lock_file
from navmind.runtime.shards import Shard
from navmind.training import processes
from navmind.training.config import DEFAULT_QUANTILES, CogrsConfig
from navmind.training.loss import token_nll
from navmind.training.packing import make_pack
from navmind.training.plots import draw_histogram
from navmind.training.schedule import group
from navmind.training.subset import Score, Subset, Unit, read_subset, training_episodes

log = logging.getLogger(__name__)


def select(config: CogrsConfig) -> None:
    dataset = Dataset(config.data)
    episodes = training_episodes(dataset)
    run = finished_run(config.model)
    if run is None:
        raise InputError(f"{config.model} is not a run: it has no {RUN_FILE}. Give the --out of stage 1.")
    run.check_reads(dataset)
    if config.out.is_dir():
        raise InputError(f"{config.out} is a folder. Give the subset a file name.")
    with lock_file(config.out, Shard().of_this_process()):
        _select(config, run, dataset, episodes)


def _select(config: CogrsConfig, run: Run, dataset: Dataset, episodes: Sequence[Episode]) -> None:
    key = digest(run.id, *(episode.model_dump_json() for episode in episodes))[:16]
    earlier = read_subset(config.out) if config.out.exists() else None
    folder = config.out.with_name(f"{config.out.name}.decisions-{key}")
    if earlier and earlier.scored_by == key:
        # A GPU might score a little differently again, and stage 2 could then not resume.
        scores, per = earlier.episodes, earlier.per
        if per == "token" and processes.is_main():
            log.warning("%s holds means over tokens, not decisions. Delete it to score afresh.", config.out)
    else:
        scores, per = _score(config.model, run, dataset, episodes, folder), "decision"
    processes.leave()
    if processes.is_main():
        _write_band(config, scores, dataset.manifest.dataset_id, key, per)
        shutil.rmtree(folder, ignore_errors=True)


def _write_band(config: CogrsConfig, scores: Sequence[Score], dataset_id: str, key: str, per: Unit) -> None:
    perplexities = [score.perplexity for score in scores]
    low, high = config.bounds or np.quantile(perplexities, config.quantiles or DEFAULT_QUANTILES).tolist()
    scores = [score.model_copy(update={"kept": low <= score.perplexity <= high}) for score in scores]
    subset = Subset(
        dataset_id=dataset_id, model=config.model, scored_by=key, per=per, bounds=(low, high), episodes=scores
    )
    # Both are written even if the band is empty, since they show where a better one lies.
    histogram = config.out.with_suffix(".png")
    with written_together(config.out) as drafts:
        write_json(drafts / config.out.name, subset)
        write_bytes(drafts / histogram.name, draw_histogram(subset))
    kept = sum(score.kept for score in scores)
    if not kept:
        raise InputError(
            f"no episode has a perplexity from {low:.5g} to {high:.5g}; they run from "
            f"{min(perplexities):.5g} to {max(perplexities):.5g}. See {histogram}."
        )
    log.info("CogRS keeps %d of %d episodes, with perplexity %.5g to %.5g", kept, len(scores), low, high)


def _score(model: str, run: Run, dataset: Dataset, episodes: Sequence[Episode], folder: Path) -> list[Score]:
    """Score every episode. Each tour is a file in ``folder``, so any number of processes can resume."""
    tours = by_tour(episodes)
    waiting = [tour_id for tour_id in tours if not (folder / f"{tour_id}.jsonl").exists()]
    processes.wait()  # all have the same list before one shortens it
    if processes.is_main() and len(waiting) < len(tours):
        log.info("Resuming: %d of %d tours are scored.", len(tours) - len(waiting), len(tours))
    network, processor = load_for_inference(model, run)
    talk = Conversation(processor, run.prompt)
    for tour_id in processes.share_tours(waiting, "cogrs"):
        groups = group(tours[tour_id], run.settings["questions_per_pack"])
        write_jsonl(folder / f"{tour_id}.jsonl", score_tour(network, talk, dataset.tour(tour_id), groups))
    processes.wait()
    found = {s.episode_id: s for tour_id in tours for s in read_jsonl(folder / f"{tour_id}.jsonl", Score)}
    return [found[episode.episode_id] for episode in episodes]


def decisions(talk: Conversation, episode: Episode, landmarks: Sequence[Landmark] = ()) -> list[list[int]]:
    """For each choice of a landmark or a relation, the indices of the plan's tokens that spell it."""
    text = plan_text(episode.plan, talk.prompt.text_form, landmarks)
    return talk.tokens_within(text, decision_spans(text, talk.prompt.text_form))


@torch.inference_mode()
def score_tour(
    network: Any, talk: Conversation, tour: Tour, groups: Sequence[Sequence[Episode]]
) -> Iterator[Score]:
    """Each episode's perplexity for one decision, given the true map and the true plan so far.

    A decision counts once, however many tokens spell it.
    """
    shown, true_map = ShownFrames.of_tour(tour, talk.prompt), tour.map()
    tokens = talk.show(shown.images, shown.poses).encoded(network)
    for episodes in groups:
        choices = [decisions(talk, episode, true_map.landmarks) for episode in episodes]
        scored = [sorted(set(chain(*one))) for one in choices]
        _, *of_plans = token_nll(network, make_pack(talk, tokens, true_map, episodes), [], scored)
        for episode, its_choices, nll in zip(episodes, choices, of_plans):
            perplexity = (nll.cpu().double().sum() / len(its_choices)).exp().item()
            yield Score(
                episode_id=episode.episode_id, perplexity=perplexity, decision_tokens=len(nll), kept=False
            )
