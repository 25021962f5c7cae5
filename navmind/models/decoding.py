"""Greedy generation of many answers from one cached prefix."""

from __future__ import annotations

import threading
from collections.abc import Collection, Sequence
from typing import Any

import torch
from transformers import DynamicCache, GenerationConfig

from navmind.models import shared_prefix_attention
from navmind.models.tour_tokens import TourTokens

# Threads take turns by the pass, so one tour's long map does not hold up another's plan. ``generate`` needs
# the network to itself throughout, since it keeps a sequence's positions there.
_NETWORK = threading.Lock()


def greedy(stop: Collection[int], limit: int, **others: Any) -> GenerationConfig:
    """The settings for greedy decoding. The penalty is stated, or a checkpoint's own would apply."""
    return GenerationConfig(
        do_sample=False, repetition_penalty=1.0, max_new_tokens=limit, eos_token_id=sorted(stop), **others
    )


def prefill(network: Any, tour: TourTokens) -> CachedDecoder | PlainDecoder:
    return (
        CachedDecoder(network, tour)
        if shared_prefix_attention.is_branching(network)
        else PlainDecoder(network, tour)
    )


class CachedDecoder:
    """A tour that the network has read once, and whatever is appended to it.

    transformers' ``generate`` needs a copy of the cache for each row of a batch, which for a long tour on a
    large model is gigabytes a question. Here the answers grow side by side in one cache, kept apart by the
    same mask as in training.
    """

    @torch.inference_mode()
    def __init__(self, network: Any, tour: TourTokens) -> None:
        self._network = network
        self._cache = DynamicCache(config=network.config)
        self._positions = tour.positions(network)
        self._first_token = self._read(tour.ids, self._positions, **tour.vision_inputs(network.device))[0]

    @torch.inference_mode()
    def append(self, ids: Sequence[int]) -> None:
        positions = shared_prefix_attention.positions_after(self._positions, [len(ids)])
        self._positions = torch.cat([self._positions, positions], dim=-1)
        self._first_token = self._read(ids, positions)[0]

    def complete(self, stop: Collection[int], limit: int) -> list[int]:
        """The greedy continuation of the prefix itself, without its stop token."""
        if self._first_token in stop:
            return []
        return [self._first_token, *self.answer([[self._first_token]], stop, limit - 1)[0]]

    @torch.inference_mode()
    def answer(
        self, questions: Sequence[Sequence[int]], stop: Collection[int], limit: int
    ) -> list[list[int]]:
        """Each question's greedy answer, of at most ``limit`` tokens. The prefix is left as it was."""
        prefix_length, device = self._positions.shape[-1], self._network.device
        answers: list[list[int]] = [[] for _ in questions]
        owner = torch.full((prefix_length,), shared_prefix_attention.PREFIX, device=device)
        next_position = [int(self._positions.max()) + 1] * len(questions)
        unread = dict(enumerate(questions))
        for _ in range(limit):
            ids: list[int] = []
            positions: list[int] = []
            new_owners, ends = [], []
            for branch, tokens in unread.items():
                ids += tokens
                positions += range(next_position[branch], next_position[branch] + len(tokens))
                next_position[branch] += len(tokens)
                new_owners += [branch] * len(tokens)
                ends.append(len(ids) - 1)
            owner = torch.cat([owner, torch.tensor(new_owners, device=device)])
            chosen = self._read(
                ids,
                torch.tensor(positions).expand(*self._positions.shape[:-1], -1),
                attention_mask=shared_prefix_attention.attention_mask(owner, len(ids), self._network.dtype),
                logits_to_keep=torch.tensor(ends, device=device),
            )
            unread = {branch: [token] for branch, token in zip(unread, chosen) if token not in stop}
            for branch, tokens in unread.items():
                answers[branch] += tokens
            if not unread:
                break
        self._cache.crop(prefix_length - len(owner))
        return answers

    def _read(self, ids: Sequence[int], positions: torch.Tensor, **inputs: Any) -> list[int]:
        """Add tokens to the cache. Gives the likeliest token after the last, or after `logits_to_keep`."""
        device = self._network.device
        with _NETWORK:
            output = self._network(
                input_ids=torch.tensor([ids], device=device),
                position_ids=positions.to(device),
                cache=self._cache,
                use_cache=True,
                **{"logits_to_keep": 1, **inputs},
            )
        return output.logits[0].argmax(-1).tolist()


class PlainDecoder:
    """`CachedDecoder` for a network that cannot branch: ``generate`` reads the text again for each answer."""

    def __init__(self, network: Any, tour: TourTokens) -> None:
        self._network = network
        self._tour = tour.encoded(network)
        self._appended: list[int] = []

    def append(self, ids: Sequence[int]) -> None:
        self._appended += ids

    def complete(self, stop: Collection[int], limit: int) -> list[int]:
        return self.answer([[]], stop, limit)[0]

    @torch.inference_mode()
    def answer(
        self, questions: Sequence[Sequence[int]], stop: Collection[int], limit: int
    ) -> list[list[int]]:
        answers = []
        for question in questions:
            inputs = self._tour.followed_by([*self._appended, *question], self._network.device)
            ids = inputs["input_ids"]
            with _NETWORK:
                whole = self._network.generate(
                    **inputs, attention_mask=torch.ones_like(ids), generation_config=greedy(stop, limit)
                )
            answers.append([token for token in whole[0, ids.shape[1] :].tolist() if token not in stop])
        return answers
