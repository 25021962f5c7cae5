"""A tour and its map in a local model's cache, ready for questions."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from navmind.core.errors import InputError
from navmind.models.conversation import Conversation
from navmind.models.decoding import prefill
from navmind.models.loading import context_tokens
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer
from navmind.planners.views import Views

# Each call sets its options on the one tokenizer, so two threads would get each other's.
_TOKENIZER = threading.Lock()


def question_tokens(talk: Conversation, query: str) -> list[int]:
    with _TOKENIZER:
        return talk.question(query)


class Reading:
    def __init__(
        self,
        network: Any,
        talk: Conversation,
        limits: AnswerLimits,
        views: Views,
        given_map: str | None,
        longest_question: int,
    ) -> None:
        """Reads the frames, then the given map or else one that the model writes, greedily."""
        self._talk, self._limits = talk, limits
        with _TOKENIZER:
            tour = talk.show(views.frames, views.poses)
        # The map may take what the model's context has left, less room for a question and its plan.
        context = context_tokens(network.config)
        room = context - len(tour.ids) - longest_question - limits.plan_tokens
        if room < 1:
            raise InputError(
                f"the tour's frames take {len(tour.ids):,} of the model's {context:,} tokens, "
                "which leaves no room for a map and a plan. Show fewer frames, or allow a shorter plan."
            )
        self._prefix = prefill(network, tour)
        longest_map = min(limits.map_tokens, room)
        written = self._prefix.complete(talk.stop_tokens, longest_map) if given_map is None else []
        with _TOKENIZER:
            self.map_text = talk.decode(written) if given_map is None else given_map
            cognitive_map = talk.answer(self.map_text)
        self.map_cut_off = len(written) == longest_map
        self._prefix.append(cognitive_map)
        self._uncounted = len(tour.ids) + len(cognitive_map), len(written)

    def answers(self, questions: Sequence[Sequence[int]]) -> Iterator[Answer]:
        """Side by side. The frames and the map are counted with the first answer that this reading gives."""
        limit = self._limits.plan_tokens
        for question, plan in zip(questions, self._prefix.answer(questions, self._talk.stop_tokens, limit)):
            (read, written), self._uncounted = self._uncounted, (0, 0)
            with _TOKENIZER:
                text = self._talk.decode(plan)
            tokens = read + len(question), written + len(plan)
            yield Answer(text, self.map_text, *tokens, len(plan) == limit, map_cut_off=self.map_cut_off)
