"""Asking a local transformers model about tours, each of which it reads once."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import torch

from navmind.core.errors import InputError
from navmind.models.conversation import Conversation
from navmind.models.decoding import prefill
from navmind.models.images import ShownFrames
from navmind.models.loading import context_tokens, load_for_inference
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer, Query
from navmind.planners.model_setup import ModelSetup
from navmind.runtime.shards import local_rank

QUESTIONS_AT_ONCE = 32
_LONG_QUERY = " word" * 100  # stands for the queries to come, since a map is written before any is known

# Each call sets its options on the one tokenizer, so two threads would get each other's.
_TOKENIZER = threading.Lock()


@dataclass
class LocalModel:
    """A loaded model, and the prefix caches of the tours last asked about."""

    network: Any
    talk: Conversation
    limits: AnswerLimits
    cached_tours: int = 1
    _lock: threading.Lock = field(default_factory=threading.Lock)
    # Weak, so that a tour that is dropped frees its share of the GPU.
    _caches: WeakKeyDictionary[ShownFrames, PrefixCache] = field(default_factory=WeakKeyDictionary)

    @classmethod
    def load(cls, setup: ModelSetup, cached_tours: int = 1) -> LocalModel:
        if (rank := local_rank()) is not None and torch.cuda.is_available():
            torch.cuda.set_device(rank % torch.cuda.device_count())
        network, processor = load_for_inference(setup.name, setup.run)
        return cls(network, Conversation(processor, setup.prompt), setup.limits, cached_tours)

    def question(self, query: str) -> list[int]:
        with _TOKENIZER:
            return self.talk.question(query)

    def take(self, frames: ShownFrames) -> PrefixCache | None:
        with self._lock:
            return self._caches.pop(frames, None)

    def keep(self, frames: ShownFrames, cache: PrefixCache) -> None:
        with self._lock:
            self._caches[frames] = cache
            for oldest in list(self._caches)[: -self.cached_tours]:
                del self._caches[oldest]


class LocalTourChat:
    """A tour that has left the cache is read again with its map. The map is never written again."""

    def __init__(self, model: LocalModel, frames: ShownFrames, map_text: str | None) -> None:
        self._model, self.frames, self._turn = model, frames, threading.Lock()
        self.map_cut_off = False
        if map_text is None:
            cache = PrefixCache(model, frames, None, len(model.question(_LONG_QUERY)))
            map_text, self.map_cut_off = cache.map_text, cache.map_cut_off
            model.keep(frames, cache)
        self.map_text = map_text

    def answers(self, queries: Sequence[Query]) -> Iterator[Answer]:
        model, frames = self._model, self.frames
        asked = [(query, model.question(query.text)) for query in queries]
        longest = max((len(tokens) for _, tokens in asked), default=0)
        for first in range(0, len(asked), QUESTIONS_AT_ONCE):
            with self._turn:
                # Taken out while in use: an answer that is interrupted leaves its tokens in the cache.
                cache = model.take(frames) or PrefixCache(model, frames, self.map_text, longest)
                answers = list(cache.answers(asked[first : first + QUESTIONS_AT_ONCE]))
                model.keep(frames, cache)
            yield from answers


class PrefixCache:
    """The model's keys and values for a tour's frames and its map."""

    def __init__(
        self, model: LocalModel, frames: ShownFrames, map_text: str | None, longest_question: int
    ) -> None:
        """Read the frames, then the given map or else one that the model writes, greedily."""
        self._talk, self._limits = talk, limits = model.talk, model.limits
        with _TOKENIZER:
            tour = talk.show(frames.images, frames.poses)
        # The map may take what the model's context has left, less room for a question and its plan.
        context = context_tokens(model.network.config)
        room = context - len(tour.ids) - longest_question - limits.plan_tokens
        if room < 1:
            raise InputError(
                f"the tour's frames take {len(tour.ids):,} of the model's {context:,} tokens, "
                "which leaves no room for a map and a plan. Show fewer frames, or allow a shorter plan."
            )
        self._decoder = prefill(model.network, tour)
        longest_map = min(limits.map_tokens, room)
        written = self._decoder.complete(talk.stop_tokens, longest_map) if map_text is None else []
        with _TOKENIZER:
            self.map_text = talk.decode(written) if map_text is None else map_text
            cognitive_map = talk.answer(self.map_text)
        self.map_cut_off = len(written) == longest_map
        self._decoder.append(cognitive_map)
        self._uncounted = len(tour.ids) + len(cognitive_map), len(written)

    def answers(self, asked: Sequence[tuple[Query, Sequence[int]]]) -> Iterator[Answer]:
        """Decode the plans side by side. The frames and the map are counted with the first."""
        limit = self._limits.plan_tokens
        plans = self._decoder.answer([tokens for _, tokens in asked], self._talk.stop_tokens, limit)
        for (query, question), plan in zip(asked, plans):
            (read, written), self._uncounted = self._uncounted, (0, 0)
            with _TOKENIZER:
                text = self._talk.decode(plan)
            yield Answer(query, text, read + len(question), written + len(plan), len(plan) == limit)
