"""GRPO (Shao et al., 2024): sample several plans for each question, and favour those that beat the others.

Each sample serves one update, so nothing is clipped, and there is no reference model. The loss is a mean over
all the tokens that a step sampled, as in DAPO (Yu et al., 2025) and by default in TRL.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import gather_object

from navmind.core.seeds import stream
from navmind.formats.text_forms import filled_in
from navmind.models.conversation import Conversation
from navmind.models.decoding import CachedDecoder
from navmind.training.config import GrpoConfig
from navmind.training.loss import token_nll
from navmind.training.objective import Batch, Generating, Metrics
from navmind.training.packing import Pack
from navmind.training.recipe import Recipe
from navmind.training.reward import Outcome, Reward

_LEAST_SPREAD = 1e-4


class Rollouts(NamedTuple):
    plans: list[list[list[int]]]
    """For each question, the tokens of each sample, with its stop token."""
    rewards: np.ndarray
    """(questions, samples)."""
    successes: np.ndarray


@dataclass(frozen=True)
class Update:
    batch: Batch
    pack: Pack
    """The distinct plans that have an advantage."""
    weights: list[float]
    """Of each of their tokens."""
    metrics: Metrics


class Grpo:
    def __init__(
        self, config: GrpoConfig, recipe: Recipe, talk: Conversation, plan_tokens: int, reward: Reward
    ) -> None:
        self._config, self._recipe, self._talk = config, recipe, talk
        self._plan_tokens, self._reward = plan_tokens, reward

    def prepare(self, generating: Generating, batches: Sequence[Batch]) -> list[Update]:
        with generating() as network:
            sampled = [self.roll_out(network, batch) for batch in batches]
        tokens = sum(gather_object([len(plan) for one in sampled for group in one.plans for plan in group]))
        return [self._update(batch, rollouts, tokens) for batch, rollouts in zip(batches, sampled)]

    def roll_out(self, network: Any, batch: Batch) -> Rollouts:
        """Sample from one reading of the tour and its true map. The seed and the batch decide the draws."""
        config, pack, talk = self._config, batch.pack, self._talk
        decoder = CachedDecoder(network, pack.tour)
        decoder.append(pack.map)
        rng = stream("rollouts", self._recipe.seed, batch.index)
        plans = decoder.sample(
            pack.questions, talk.stop_tokens, self._plan_tokens, config.rollouts, config.temperature, rng
        )
        outcomes = []
        for episode, group in zip(batch.episodes, plans):
            distinct = {
                plan: self._reward.of(filled_in(talk.decode(plan), pack.landmarks), episode, batch.shift)
                if plan[-1] in talk.stop_tokens
                else Outcome(0.0, False)
                for plan in set(map(tuple, group))
            }
            outcomes.append([distinct[tuple(plan)] for plan in group])
        return Rollouts(plans, *np.array(outcomes, float).transpose(2, 0, 1))

    def _update(self, batch: Batch, rollouts: Rollouts, tokens_in_step: int) -> Update:
        rewards = rollouts.rewards
        advantages = rewards - rewards.mean(axis=1, keepdims=True)
        if self._config.scale_rewards:
            advantages /= rewards.std(axis=1, ddof=1, keepdims=True) + _LEAST_SPREAD
        (mixed,) = np.ptp(rewards, axis=1).nonzero()
        weights: defaultdict[tuple[int, tuple[int, ...]], float] = defaultdict(float)
        for row in mixed:
            for plan, advantage in zip(rollouts.plans[row], advantages[row]):
                weights[row, tuple(plan)] += advantage / tokens_in_step
        # With nothing to learn, a process must still take part in the step.
        kept = weights or {(0, tuple(rollouts.plans[0][0])): 0.0}
        questions, plans = [batch.pack.questions[row] for row, _ in kept], [list(plan) for _, plan in kept]
        sums = {
            "reward": rewards.mean(axis=1).sum(),
            "sr_strict": 100 * rollouts.successes.mean(axis=1).sum(),
            "mixed_groups": 100 * len(mixed),
        }
        metrics = {name: float(total) / batch.episodes_in_step for name, total in sums.items()}
        return Update(batch, replace(batch.pack, questions=questions, plans=plans), [*kept.values()], metrics)

    def loss(self, network: Any, prepared: Update) -> tuple[torch.Tensor, Metrics]:
        """A model that writes its own maps goes on learning the true ones, or it would forget how."""
        batch, pack, metrics = prepared.batch, prepared.pack, prepared.metrics
        lambda_map = self._recipe.lambda_map
        in_map, in_plans = range(len(pack.map) if lambda_map else 0), [range(len(p)) for p in pack.plans]
        of_map, *of_plans = token_nll(network, pack, in_map, in_plans, self._config.temperature)
        # Each ratio of new to old probability is 1, and has the gradient of the log probability.
        ratios = torch.stack([(nll.detach() - nll).exp().sum() for nll in of_plans])
        loss = -(ratios * ratios.new_tensor(prepared.weights)).sum()
        if lambda_map:
            share = of_map.mean() * len(batch.episodes) / batch.episodes_in_step
            loss, metrics = loss + lambda_map * share, metrics | {"loss_map": share.item()}
        return loss, metrics | {"tokens": pack.length}
