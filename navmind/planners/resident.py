"""A local model that stays loaded, and keeps the tours last asked about in its cache."""

from __future__ import annotations

import threading
from weakref import WeakKeyDictionary

from navmind.models.conversation import Conversation
from navmind.models.loading import load_for_inference
from navmind.planners.base import Answer
from navmind.planners.model_setup import ModelSetup
from navmind.planners.reading import Reading, question_tokens
from navmind.planners.views import Views

_LONG_QUERY = " word" * 100  # stands for the queries to come, since a map is written before any is known


class ResidentModel:
    """A tour that has left the cache is read again with its map. The map is never written again."""

    def __init__(self, setup: ModelSetup, cached_tours: int) -> None:
        self._network, processor = load_for_inference(setup.name, setup.run)
        self._talk = Conversation(processor, setup.prompt)
        self._limits, self._cached_tours = setup.limits, cached_tours
        self._lock = threading.Lock()
        # Weak, so that a place that is dropped frees its share of the GPU.
        self._readings: WeakKeyDictionary[Views, Reading] = WeakKeyDictionary()
        self._turns: WeakKeyDictionary[Views, threading.Lock] = WeakKeyDictionary()

    def write_map(self, views: Views) -> Answer:
        reading = self._read(views, None, question_tokens(self._talk, _LONG_QUERY))
        self._keep(views, reading)
        return Answer("", reading.map_text, map_cut_off=reading.map_cut_off)

    def write_plan(self, views: Views, own_map: str, query: str) -> Answer:
        question = question_tokens(self._talk, query)
        with self._lock:
            turn = self._turns.setdefault(views, threading.Lock())
        with turn:
            # Taken out while in use: an answer that is interrupted leaves its tokens in the cache.
            with self._lock:
                reading = self._readings.pop(views, None)
            reading = reading or self._read(views, own_map, question)
            [answer] = reading.answers([question])
            self._keep(views, reading)
        return answer

    def _read(self, views: Views, own_map: str | None, question: list[int]) -> Reading:
        return Reading(self._network, self._talk, self._limits, views, own_map, len(question))

    def _keep(self, views: Views, reading: Reading) -> None:
        with self._lock:
            self._readings[views] = reading
            for oldest in list(self._readings)[: -self._cached_tours]:
                del self._readings[oldest]
