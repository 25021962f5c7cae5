"""Shared-prefix packs: one tour and its map, read once, then many questions with their plans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from navmind.core.dataset import Dataset
from navmind.core.records import Episode
from navmind.core.text_forms import map_text, plan_text
from navmind.models.conversation import Conversation, TourTokens

_CACHE_BYTES = 2**30
_BYTES_PER_PIXEL = 12  # three float32 channels


@dataclass(frozen=True)
class Pack:
    tour: TourTokens
    map: list[int]
    questions: list[list[int]]
    plans: list[list[int]]


class Packer:
    def __init__(self, dataset: Dataset, conversation: Conversation) -> None:
        self._dataset = dataset
        self._conversation = conversation
        prompt = conversation.prompt
        tour_bytes = prompt.frames * prompt.frame_width**2 * _BYTES_PER_PIXEL
        self._tour = lru_cache(maxsize=max(1, _CACHE_BYTES // tour_bytes))(self._read_tour)

    def pack(self, episodes: Sequence[Episode]) -> Pack:
        """The episodes are all of one tour."""
        tour, cognitive_map = self._tour(episodes[0].tour_id)
        return Pack(
            tour=tour,
            map=cognitive_map,
            questions=[self._conversation.question(episode.query) for episode in episodes],
            plans=[self.plan_tokens(episode) for episode in episodes],
        )

    def map_tokens(self, tour_id: str) -> list[int]:
        cognitive_map = self._dataset.tour(tour_id).map()
        return self._conversation.answer(map_text(cognitive_map, self._conversation.prompt.text_form))

    def plan_tokens(self, episode: Episode) -> list[int]:
        return self._conversation.answer(plan_text(episode.plan, self._conversation.prompt.text_form))

    def _read_tour(self, tour_id: str) -> tuple[TourTokens, list[int]]:
        tour = self._dataset.tour(tour_id)
        return self._conversation.tour(tour.video, tour.poses()), self.map_tokens(tour_id)
