"""Shared-prefix packs: one tour and its map, read once, then many questions with their plans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from navmind.core.dataset import Dataset
from navmind.core.records import Episode
from navmind.core.text_forms import map_text, plan_text
from navmind.models.conversation import Conversation, TourTokens

_CACHE_BYTES = 2**30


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
        self._tours: dict[str, tuple[TourTokens, list[int]]] = {}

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

    def _tour(self, tour_id: str) -> tuple[TourTokens, list[int]]:
        if tour_id in self._tours:
            return self._tours[tour_id]
        tour = self._dataset.tour(tour_id)
        tokens = self._conversation.tour(tour.video, tour.poses()), self.map_tokens(tour_id)
        # Tours come in random order, so keeping the first that fit does as well as any eviction.
        if (len(self._tours) + 1) * tokens[0].pixels.nbytes <= _CACHE_BYTES:
            self._tours[tour_id] = tokens
        return tokens
