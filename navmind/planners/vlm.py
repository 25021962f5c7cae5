"""A vision-language model as the planner: one map for each tour, then a plan for each question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from navmind.core.errors import InputError
from navmind.formats.text_forms import map_text
from navmind.models.conversation import Conversation
from navmind.models.loading import load_config, load_for_inference
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer, Briefing, Question
from navmind.planners.model_setup import model_setup
from navmind.planners.reading import Reading, question_tokens
from navmind.planners.views import choose_views

QUESTIONS_AT_ONCE = 32


class VlmPlanner:
    """The weights are loaded at the first question."""

    def __init__(
        self, model: str, frames: int, max_landmarks: int = 30, limits: AnswerLimits | None = None
    ) -> None:
        self.setup = setup = model_setup(model, frames, max_landmarks, limits)
        self.run, self.prompt, self.limits = setup.run, setup.prompt, setup.limits
        load_config(model, setup.run)  # a wrong name is reported at once

    @property
    def label(self) -> str:
        return self.setup.label

    @cached_property
    def _loaded(self) -> tuple[Any, Conversation]:
        network, processor = load_for_inference(self.setup.name, self.run)
        return network, Conversation(processor, self.prompt)

    def answer(self, briefing: Briefing, questions: Sequence[Question]) -> Iterator[Answer]:
        if briefing.true_map is None and self.run and self.run.gt_map:
            raise InputError(
                f"{self.setup.name} was trained on given maps, and never to write one. Pass --gt-map."
            )
        return answer_tour(*self._loaded, self.limits, briefing, questions)


def answer_tour(
    network: Any, talk: Conversation, limits: AnswerLimits, briefing: Briefing, questions: Sequence[Question]
) -> Iterator[Answer]:
    """Greedy answers. The frames and the map are read once, and counted with the first answer."""
    if not questions:
        return
    views, true_map = choose_views(briefing.video, briefing.poses, talk.prompt), briefing.true_map
    asked = [question_tokens(talk, question.query) for question in questions]
    given = briefing.own_map if true_map is None else map_text(true_map, talk.prompt.text_form)
    reading = Reading(network, talk, limits, views, given, max(map(len, asked)))
    for first in range(0, len(asked), QUESTIONS_AT_ONCE):
        for answer in reading.answers(asked[first : first + QUESTIONS_AT_ONCE]):
            yield answer if true_map is None else replace(answer, map_text=None)
