"""Generating many answers from one cached prefix, and from several prefixes at once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import GenerationConfig

from navmind.models.shared_prefix_attention import (
    PREFIX,
    KeyValues,
    Segment,
    attention_mask,
    is_branching,
    no_mask,
    positions_after,
)
from navmind.models.tour_tokens import TourTokens
from navmind.runtime.progress import report

# Threads take turns by the pass, so one tour's long map does not hold up another's plan. ``generate`` needs
# the network to itself throughout, since it keeps a sequence's positions there.
_NETWORK = threading.Lock()


def greedy(stop: Collection[int], limit: int, **others: Any) -> GenerationConfig:
    """The settings for greedy decoding. The penalty is stated, or a checkpoint's own would apply."""
    return GenerationConfig(
        do_sample=False, repetition_penalty=1.0, max_new_tokens=limit, eos_token_id=sorted(stop), **others
    )


def prefill(network: Any, tour: TourTokens) -> CachedDecoder | PlainDecoder:
    return CachedDecoder(network, tour) if is_branching(network) else PlainDecoder(network, tour)


class _Input(NamedTuple):
    """What one tour adds to a pass."""

    segment: Segment
    ids: list[int]
    positions: torch.Tensor
    ends: list[int]
    """The indices of the tokens whose logits are wanted."""


def read(network: Any, parts: Sequence[_Input], **vision: Any) -> torch.Tensor:
    """Add tokens to several tours' caches in one pass. Returns the logits of their ``ends``, in order."""
    device, starts = network.device, accumulate((len(part.ids) for part in parts), initial=0)
    ends = [start + end for start, part in zip(starts, parts) for end in part.ends]
    with _NETWORK:
        output = network(
            input_ids=torch.tensor([[token for part in parts for token in part.ids]], device=device),
            position_ids=torch.cat([part.positions for part in parts], dim=-1).to(device),
            attention_mask=no_mask(network.dtype, device),
            segments=[part.segment for part in parts],
            logits_to_keep=torch.tensor(ends, device=device),
            use_cache=False,
            **vision,
        )
    for part in parts:
        part.segment.cache.length += len(part.ids)
    return output.logits[0]


class CachedDecoder:
    """A tour that the network has read once, and whatever is appended to it.

    transformers' ``generate`` needs a copy of the cache for each row of a batch, which for a long tour on a
    large model is gigabytes a question. Here the answers grow side by side in one cache, kept apart by the
    same mask as in training.
    """

    @torch.inference_mode()
    def __init__(self, network: Any, tour: TourTokens) -> None:
        self.network, self.cache = network, KeyValues()
        self.positions = tour.positions(network)
        whole = _Input(
            Segment(self.cache, len(tour.ids), None), tour.ids, self.positions, [len(tour.ids) - 1]
        )
        self.next_token = int(read(network, [whole], **tour.vision_inputs(network.device)).argmax())

    @torch.inference_mode()
    def append(self, ids: Sequence[int]) -> None:
        self.next_token = int(read(self.network, [_Branches(self, [ids], (), 1).input()]).argmax())
        self.positions = torch.cat([self.positions, positions_after(self.positions, [len(ids)])], dim=-1)

    def complete(self, stop: Collection[int], limit: int) -> list[int]:
        """The greedy continuation of the prefix itself, without its stop token."""
        return complete_together([self], stop, [limit])[0]

    def answer(
        self, questions: Sequence[Sequence[int]], stop: Collection[int], limit: int
    ) -> list[list[int]]:
        """Each question's greedy answer, of at most ``limit`` tokens. The prefix is left as it was."""
        _grow([branches := _Branches(self, questions, stop, limit)])
        return [[token for token in answer if token not in stop] for answer in branches.answers]

    def sample(
        self,
        questions: Sequence[Sequence[int]],
        stop: Collection[int],
        limit: int,
        copies: int,
        temperature: float,
        rng: np.random.Generator,
    ) -> list[list[list[int]]]:
        """For each question, ``copies`` random answers, with their stop tokens. It is read once for all.

        No answer holds an image's placeholder, since the network could not read that back.
        """
        named = (getattr(self.network.config, f"{kind}_token_id", None) for kind in ("image", "video"))
        placeholders = [token for token in named if token is not None]

        def draw(logits: torch.Tensor) -> torch.Tensor:
            logits[:, placeholders] = -torch.inf
            totals = (logits.float() / temperature).softmax(dim=1).cumsum(dim=1)
            return (totals < totals[:, -1:] * totals.new_tensor(rng.random((len(logits), 1)))).sum(dim=1)

        _grow([branches := _Branches(self, questions, stop, limit, copies)], draw)
        return [branches.answers[row * copies : (row + 1) * copies] for row in range(len(questions))]


class _Branches:
    """The answers to one prefix. As owners, answer ``n`` is ``n`` and question ``n`` is ``-2 - n``."""

    def __init__(
        self,
        prefix: CachedDecoder,
        questions: Sequence[Sequence[int]],
        stop: Collection[int],
        limit: int,
        copies: int = 1,
    ) -> None:
        self.prefix, self._questions, self._stop, self._limit, self._copies = (
            prefix,
            questions,
            stop,
            limit,
            copies,
        )
        self.answers: list[list[int]] = [[] for _ in range(len(questions) * copies)]
        self.growing = list(range(len(self.answers))) if limit else []
        self._start, self._are_read = int(prefix.positions.max()) + 1, False
        self._owner = torch.full((prefix.cache.length,), PREFIX, device=prefix.network.device)

    def input(self) -> _Input:
        """First the questions, and from then on the newest token of each answer that is growing."""
        questions, rows = self._questions, [answer // self._copies for answer in self.growing]
        if self._are_read:
            ids, owners = [self.answers[answer][-1] for answer in self.growing], self.growing
            steps = [len(questions[row]) + len(self.answers[a]) - 1 for row, a in zip(rows, self.growing)]
            parents, ends = [-2 - row for row in rows], list(range(len(ids)))
        else:
            ids = [token for question in questions for token in question]
            steps = [step for question in questions for step in range(len(question))]
            owners = parents = [-2 - row for row, question in enumerate(questions) for _ in question]
            totals = list(accumulate(map(len, questions)))
            ends, self._are_read = [totals[row] - 1 for row in rows], True
        mask = None
        if len(self.answers) > 1 or len(ids) > 1:
            self._owner = owner = torch.cat([self._owner, self._owner.new_tensor(owners)])
            mask = attention_mask(owner, len(ids), self.prefix.network.dtype, owner.new_tensor(parents))
        positions = (self._start + torch.tensor(steps)).expand(*self.prefix.positions.shape[:-1], -1)
        return _Input(Segment(self.prefix.cache, len(ids), mask), ids, positions, ends)

    def take(self, tokens: Iterator[int]) -> None:
        for answer in self.growing:
            self.answers[answer].append(next(tokens))
        answers = ((number, self.answers[number]) for number in self.growing)
        self.growing = [n for n, one in answers if one[-1] not in self._stop and len(one) < self._limit]


def _likeliest(logits: torch.Tensor) -> torch.Tensor:
    return logits.argmax(dim=1)


@torch.inference_mode()
def _grow(tours: Sequence[_Branches], choose: Callable[[torch.Tensor], torch.Tensor] = _likeliest) -> None:
    while growing := [tour for tour in tours if tour.growing]:
        report("The model is writing")
        logits = read(growing[0].prefix.network, [tour.input() for tour in growing])
        tokens = iter(choose(logits).tolist())
        for tour in growing:
            tour.take(tokens)
    for tour in tours:
        tour.prefix.cache.length = tour.prefix.positions.shape[-1]


def complete_together(
    prefixes: Sequence[CachedDecoder | PlainDecoder], stop: Collection[int], limits: Sequence[int]
) -> list[list[int]]:
    """Continue each prefix greedily. Cached ones share each pass, which reads the weights once for all."""
    tours = [
        _Branches(prefix, [[prefix.next_token]], stop, 0 if prefix.next_token in stop else limit - 1)
        for prefix, limit in zip(prefixes, limits)
        if isinstance(prefix, CachedDecoder)
    ]
    if not tours:
        return [prefix.complete(stop, limit) for prefix, limit in zip(prefixes, limits)]
    _grow(tours)
    return [[token for token in (t.prefix.next_token, *t.answers[0]) if token not in stop] for t in tours]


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
