"""Asking a local transformers model about tours, each of which it reads once."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import torch

from navmind.core.errors import InputError
from navmind.models.conversation import Conversation
from navmind.models.decoding import CachedDecoder, complete_together, prefill
from navmind.models.device import gpu_of_rank
from navmind.models.images import ShownFrames
from navmind.models.loading import context_tokens, load_for_inference
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer, Query
from navmind.planners.model_setup import ModelSetup

QUESTIONS_AT_ONCE = 32
_CPU_CACHE_BYTES = 2**30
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
        if (gpu := gpu_of_rank()) is not None:
            torch.cuda.set_device(gpu)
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

    def __init__(
        self, model: LocalModel, frames: ShownFrames, map_text: str | None, written: PrefixCache | None = None
    ) -> None:
        """``written`` is what `write_maps` gave for these frames, if it has been called."""
        self._model, self.frames, self._turn = model, frames, threading.Lock()
        self.map_cut_off = False
        if map_text is None:
            cache = written or write_maps(model, [frames])[0]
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
                cache = model.take(frames) or PrefixCache(model, frames, longest).with_map(self.map_text)
                answers = list(cache.answers(asked[first : first + QUESTIONS_AT_ONCE]))
                model.keep(frames, cache)
            yield from answers


def write_maps(model: LocalModel, tours: Iterable[ShownFrames]) -> list[PrefixCache]:
    """Have the model write maps side by side, for the first tour and as many more as memory allows."""
    caches = []
    for frames in tours:
        caches.append(PrefixCache(model, frames, len(model.question(_LONG_QUERY))))
        if not _has_room_for_another(caches, model.network.device):
            break
    decoders, limits = [cache.decoder for cache in caches], [cache.longest_map for cache in caches]
    for cache, written in zip(caches, complete_together(decoders, model.talk.stop_tokens, limits)):
        with _TOKENIZER:
            text = model.talk.decode(written)
        cache.with_map(text, len(written))
    return caches


def _has_room_for_another(caches: Sequence[PrefixCache], device: torch.device) -> bool:
    """Each cache may double with its map, and as much again is kept free for the next tour's first pass."""
    sizes = [one.decoder.cache.nbytes for one in caches if isinstance(one.decoder, CachedDecoder)]
    if device.type != "cuda":
        return bool(sizes) and sum(sizes) < _CPU_CACHE_BYTES
    free = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    return bool(sizes) and free - torch.cuda.memory_allocated(device) > sum(sizes) + 4 * max(sizes)


class PrefixCache:
    """The model's keys and values for a tour's frames and then, `with_map`, for its map."""

    def __init__(self, model: LocalModel, frames: ShownFrames, longest_question: int) -> None:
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
        self.frames, self.decoder = frames, prefill(model.network, tour)
        self.longest_map, self._uncounted = min(limits.map_tokens, room), (len(tour.ids), 0)

    def with_map(self, text: str, tokens_written: int = 0) -> PrefixCache:
        with _TOKENIZER:
            tokens = self._talk.answer(text)
        self.map_text, self.map_cut_off = text, tokens_written == self.longest_map
        self.decoder.append(tokens)
        self._uncounted = self._uncounted[0] + len(tokens), tokens_written
        return self

    def answers(self, asked: Sequence[tuple[Query, Sequence[int]]]) -> Iterator[Answer]:
        """Decode the plans side by side. The frames and the map are counted with the first."""
        limit = self._limits.plan_tokens
        plans = self.decoder.answer([tokens for _, tokens in asked], self._talk.stop_tokens, limit)
        for (query, question), plan in zip(asked, plans):
            (read, written), self._uncounted = self._uncounted, (0, 0)
            with _TOKENIZER:
                text = self._talk.decode(plan)
            yield Answer(query, text, read + len(question), written + len(plan), len(plan) == limit)
