"""A vision-language model as the planner: one map for each tour, then a plan for each question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from navmind.core.errors import InputError
from navmind.core.text_forms import map_text
from navmind.models.conversation import Conversation
from navmind.models.decoding import CachedPrefix
from navmind.models.loading import load_for_inference
from navmind.models.prompts import zero_shot_prompt
from navmind.models.run import TINY, AnswerLimits, finished_run
from navmind.planners.base import Answer, Briefing, Question

ZERO_SHOT_LIMITS = AnswerLimits(map_tokens=16_384, plan_tokens=2048)
QUESTIONS_AT_ONCE = 16


class VlmPlanner:
    def __init__(self, model: str, frames: int, max_landmarks: int = 30) -> None:
        """One of our runs is prompted as it was trained; any other zero-shot, with these numbers."""
        self._model = model
        self._run = run = finished_run(model)
        self._network, processor = load_for_inference(model, run)
        self._conversation = Conversation(
            processor, run.prompt if run else zero_shot_prompt(frames, max_landmarks)
        )
        self._limits = run.limits if run and run.limits else ZERO_SHOT_LIMITS

    @property
    def label(self) -> str:
        if self._run is None:
            return f"{self._model}, zero-shot"
        if self._run.origin == TINY:
            millions = sum(weight.numel() for weight in self._network.parameters()) / 1e6
            model = f"tiny Qwen3-VL ({millions:.1f}M parameters) trained from random weights"
        else:
            model = f"{self._run.origin}, fine-tuned"
        adapter = " with LoRA" if self._run.lora_rank else ""
        maps = " on given maps" if self._run.gt_map else ""
        # The id keeps one run from resuming another's predictions file.
        return f"{model}{adapter}{maps}, stage {self._run.stage}, run {self._run.id}"

    def answer(self, briefing: Briefing, questions: Sequence[Question]) -> Iterator[Answer]:
        if not questions:
            return
        if briefing.true_map is None and self._run and self._run.gt_map:
            raise InputError(
                f"{self._model} was trained on given maps, and never to write one. Pass --gt-map."
            )
        talk = self._conversation
        prefix = CachedPrefix(self._network, talk.tour(briefing.video, briefing.poses))
        if briefing.true_map is None:
            own_map = talk.decode(prefix.complete(talk.stop_tokens, self._limits.map_tokens))
            prefix.append(talk.answer(own_map))
        else:
            own_map = None
            prefix.append(talk.answer(map_text(briefing.true_map, talk.prompt.text_form)))
        for first in range(0, len(questions), QUESTIONS_AT_ONCE):
            batch = [
                talk.question(question.query) for question in questions[first : first + QUESTIONS_AT_ONCE]
            ]
            for plan in prefix.answer(batch, talk.stop_tokens, self._limits.plan_tokens):
                yield Answer(plan_text=talk.decode(plan), map_text=own_map)
