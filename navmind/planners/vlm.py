"""A vision-language model as the planner: one map for each tour, then a plan for each question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from navmind.core.errors import InputError
from navmind.core.text_forms import map_text
from navmind.models.conversation import Conversation
from navmind.models.decoding import read_tour
from navmind.models.loading import context_tokens, load_config, load_for_inference
from navmind.models.prompts import zero_shot_prompt
from navmind.models.run import ZERO_SHOT_LIMITS, AnswerLimits, finished_run
from navmind.planners.base import Answer, Briefing, Question

QUESTIONS_AT_ONCE = 32


class VlmPlanner:
    """The weights are loaded at the first question."""

    def __init__(
        self, model: str, frames: int, max_landmarks: int = 30, limits: AnswerLimits | None = None
    ) -> None:
        """One of our runs is prompted as it was trained; any other zero-shot, with these numbers."""
        self._model = model
        self.run = run = finished_run(model)
        load_config(model, run)  # a wrong name is reported at once
        self.prompt = run.prompt if run else zero_shot_prompt(frames, max_landmarks)
        self.limits = limits or (run.limits if run and run.limits else ZERO_SHOT_LIMITS)

    @property
    def label(self) -> str:
        return self.run.label if self.run else f"{self._model}, zero-shot"

    @cached_property
    def _loaded(self) -> tuple[Any, Conversation]:
        network, processor = load_for_inference(self._model, self.run)
        return network, Conversation(processor, self.prompt)

    def answer(self, briefing: Briefing, questions: Sequence[Question]) -> Iterator[Answer]:
        if briefing.true_map is None and self.run and self.run.gt_map:
            raise InputError(
                f"{self._model} was trained on given maps, and never to write one. Pass --gt-map."
            )
        return answer_tour(*self._loaded, self.limits, briefing, questions)


def answer_tour(
    network: Any, talk: Conversation, limits: AnswerLimits, briefing: Briefing, questions: Sequence[Question]
) -> Iterator[Answer]:
    """Greedy answers. The frames and the map are read once, and counted with the first answer."""
    if not questions:
        return
    tour = talk.tour(briefing.video, briefing.poses)
    asked = [talk.question(question.query) for question in questions]
    # The map may take what the model's context has left, less room for a question and its plan.
    context = context_tokens(network.config)
    room = context - len(tour.ids) - max(map(len, asked)) - limits.plan_tokens
    if room < 1:
        raise InputError(
            f"{briefing.video}: its frames take {len(tour.ids):,} of the model's {context:,} tokens, "
            "which leaves no room for a map and a plan. Show fewer frames, or allow a shorter plan."
        )
    prefix = read_tour(network, tour)
    read, written, longest_map = len(tour.ids), 0, min(limits.map_tokens, room)
    if briefing.true_map is not None:
        own_map, text = None, map_text(briefing.true_map, talk.prompt.text_form)
    elif briefing.own_map is not None:
        own_map = text = briefing.own_map
    else:
        tokens = prefix.complete(talk.stop_tokens, longest_map)
        own_map = text = talk.decode(tokens)
        written = len(tokens)
    cognitive_map, map_cut_off = talk.answer(text), written == longest_map
    prefix.append(cognitive_map)
    read += len(cognitive_map)
    for first in range(0, len(asked), QUESTIONS_AT_ONCE):
        batch = asked[first : first + QUESTIONS_AT_ONCE]
        for question, plan in zip(batch, prefix.answer(batch, talk.stop_tokens, limits.plan_tokens)):
            yield Answer(
                plan_text=talk.decode(plan),
                map_text=own_map,
                prompt_tokens=read + len(question),
                completion_tokens=written + len(plan),
                cut_off=len(plan) == limits.plan_tokens,
                map_cut_off=map_cut_off,
            )
            read = written = 0
