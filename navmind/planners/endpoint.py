"""A model behind an endpoint as the planner: one map for each tour, then its questions side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed

from navmind.core.errors import InputError
from navmind.core.records import CognitiveMap, Plan, Record
from navmind.formats.text_forms import map_text
from navmind.formats.thinking import strip_thinking
from navmind.models.chat import Chat
from navmind.models.endpoint import Message, image_part, text_part
from navmind.models.endpoint_schemas import response_format
from navmind.models.prompts import Prompt
from navmind.models.replies import Reply
from navmind.models.run import AnswerLimits
from navmind.planners.base import Answer, Briefing, Question
from navmind.planners.views import Views, choose_views

_NO_MAP = "(no map)"  # some endpoints refuse an empty turn


class EndpointPlanner:
    def __init__(self, endpoint: Chat, prompt: Prompt, limits: AnswerLimits, schemas: bool = False) -> None:
        self._endpoint, self._prompt, self._limits, self._schemas = endpoint, prompt, limits, schemas

    def as_answered(
        self, briefing: Briefing, questions: Sequence[Question]
    ) -> Iterator[tuple[Question, Answer]]:
        """Each answer as soon as it comes, whatever the order. A later one replaces one with an error."""
        if not questions:
            return
        tour, name = self._tour(choose_views(briefing.video, briefing.poses, self._prompt)), briefing.tour_id
        own_map, cut_off = briefing.own_map, False
        if briefing.true_map is None and own_map is None:
            mapping = _fitting(self._map(tour), f"tour {name}")
            if mapping.error:
                yield from ((question, Answer("", error=f"map: {mapping.error}")) for question in questions)
                return
            own_map, cut_off = mapping.text, mapping.cut_off
            # The map is paid for, and the first plan may be long in coming.
            tokens = mapping.prompt_tokens, mapping.completion_tokens
            yield questions[0], Answer("", own_map, *tokens, error="not asked yet", map_cut_off=cut_off)

        if briefing.true_map is not None:
            own_map, shown_map = None, map_text(briefing.true_map, self._prompt.text_form)
        else:
            shown_map = own_map or ""
        for question, plan in self._plans(tour, shown_map, questions):
            if own_map is None:  # a model whose own map fills its context has itself to blame
                _fitting(plan, f"tour {name}")
            tokens = plan.prompt_tokens, plan.completion_tokens
            yield question, Answer(plan.text, own_map, *tokens, plan.cut_off, plan.error, map_cut_off=cut_off)

    def write_map(self, views: Views) -> Answer:
        reply = _fitting(self._map(self._tour(views)), "the tour")
        return Answer("", reply.text, error=reply.error, map_cut_off=reply.cut_off)

    def write_plan(self, views: Views, own_map: str, query: str) -> Answer:
        reply = _fitting(self._plan(self._tour(views), own_map, query).result(), "the tour with its map")
        return Answer(reply.text, own_map, cut_off=reply.cut_off, error=reply.error)

    def _plans(
        self, tour: Message, shown_map: str, questions: Sequence[Question]
    ) -> Iterator[tuple[Question, Reply]]:
        # The first goes alone, so that the rest find the tour and its map in the server's prefix cache.
        yield questions[0], self._plan(tour, shown_map, questions[0].query).result()
        asked = {self._plan(tour, shown_map, question.query): question for question in questions[1:]}
        for future in as_completed(asked):
            yield asked[future], future.result()

    def _map(self, tour: Message) -> Reply:
        return self._submit([tour], self._limits.map_tokens, CognitiveMap).result()

    def _plan(self, tour: Message, shown_map: str, query: str) -> Future[Reply]:
        # Chat templates drop the thinking of earlier turns, and it would be paid for with each question.
        shown_map = strip_thinking(shown_map) or _NO_MAP
        turns = [
            {"role": "assistant", "content": shown_map},
            {"role": "user", "content": self._prompt.question(query)},
        ]
        return self._submit([tour, *turns], self._limits.plan_tokens, Plan)

    def _submit(self, messages: list[Message], limit: int, record: type[Record]) -> Future[Reply]:
        fields = {"response_format": response_format(record)} if self._schemas else {}
        return self._endpoint.submit(messages, limit, **fields)

    def _tour(self, views: Views) -> Message:
        prompt = self._prompt
        content, words = [], prompt.before_frames
        # Text between two images is one part, since some servers put line breaks between parts.
        for pose, frame in zip(views.poses, views.frames):
            content += [text_part(f"{words}{prompt.pose_line(pose)}\n"), image_part(frame)]
            words = ""
        return {"role": "user", "content": [*content, text_part(prompt.after_frames)]}


def _fitting(reply: Reply, what: str) -> Reply:
    if reply.overflow:
        raise InputError(
            f"{what} does not fit the model's context: {reply.overflow} "
            "Lower --frames, or serve the model with a longer context."
        )
    return reply
