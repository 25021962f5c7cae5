"""Cognition-guided rejection sampling: keep the episodes whose decisions are neither mastered nor noise."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from navmind.core.dataset import Dataset
from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.core.progress import progress
from navmind.core.records import Episode
from navmind.core.text_forms import decision_spans, plan_text
from navmind.models.conversation import Conversation
from navmind.models.loading import load_for_inference
from navmind.models.run import RUN_FILE, finished_run
from navmind.training.config import DEFAULT_QUANTILES, CogrsConfig
from navmind.training.histogram import draw_histogram
from navmind.training.loss import token_nll
from navmind.training.packing import Packer
from navmind.training.schedule import group
from navmind.training.subset import Score, Subset, training_episodes

log = logging.getLogger(__name__)


def select(config: CogrsConfig) -> None:
    dataset = Dataset(config.data)
    episodes = training_episodes(dataset)
    run = finished_run(config.model)
    if run is None:
        raise InputError(f"{config.model} is not a run: it has no {RUN_FILE}. Give the --out of stage 1.")
    if config.out.is_dir():
        raise InputError(f"{config.out} is a folder. Give the subset a file name.")
    network, processor = load_for_inference(config.model, run)
    scoring = _decision_nll(
        network,
        Conversation(processor, run.prompt),
        dataset,
        group(episodes, run.settings["questions_per_pack"]),
    )
    nll = dict(progress(scoring, "cogrs", "episode", total=len(episodes)))
    perplexity = {episode.episode_id: float(np.exp(nll[episode.episode_id].mean())) for episode in episodes}

    low, high = config.bounds or np.quantile(list(perplexity.values()), config.quantiles or DEFAULT_QUANTILES)
    scores = [
        Score(episode_id=name, perplexity=value, decision_tokens=len(nll[name]), kept=low <= value <= high)
        for name, value in perplexity.items()
    ]
    subset = Subset(
        dataset_id=dataset.manifest.dataset_id, model=config.model, bounds=(low, high), episodes=scores
    )
    # Both are written even if the band is empty, since they show where a better one lies.
    write_json(config.out, subset)
    histogram = config.out.with_suffix(".png")
    draw_histogram(histogram, subset)
    kept = sum(score.kept for score in scores)
    if not kept:
        raise InputError(
            f"no episode has a perplexity from {low:.5g} to {high:.5g}; they run from "
            f"{min(perplexity.values()):.5g} to {max(perplexity.values()):.5g}. See {histogram}."
        )
    log.info("CogRS keeps %d of %d episodes, with perplexity %.5g to %.5g", kept, len(scores), low, high)


def decision_tokens(conversation: Conversation, episode: Episode) -> list[int]:
    """The indices of the plan's tokens that choose a landmark or a relation."""
    text = plan_text(episode.plan, conversation.prompt.text_form)
    return conversation.tokens_within(text, decision_spans(text, conversation.prompt.text_form))


@torch.inference_mode()
def _decision_nll(
    network: Any, conversation: Conversation, dataset: Dataset, groups: Sequence[Sequence[Episode]]
) -> Iterator[tuple[str, np.ndarray]]:
    """Each episode's id and the NLL of its decision tokens, given the true map and the true plan so far."""
    packer = Packer(dataset, conversation)
    for episodes in groups:
        decisions = [decision_tokens(conversation, episode) for episode in episodes]
        _, *of_plans = token_nll(network, packer.pack(episodes), [], decisions)
        for episode, nll in zip(episodes, of_plans):
            yield episode.episode_id, nll.double().cpu().numpy()
