"""Asking a model behind an endpoint about a tour: its map first, then the queries side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, as_completed

from navmind.core.errors import InputError, Unavailable
from navmind.core.records import CognitiveMap, Plan, Record
from navmind.formats.thinking import strip_thinking
from navmind.models.chat import Chat
from navmind.models.endpoint_schemas import response_format
from navmind.models.images import ShownFrames
from navmind.models.messages import Message, image_part, text_part
from navmind.models.prompts import Prompt
from navmind.models.replies import Reply
from navmind.planners.base import Answer, Query
from navmind.planners.model_setup import ModelSetup

_NO_MAP = "(no map)"  # some endpoints refuse an empty turn


class EndpointTourChat:
    def __init__(
        self,
        endpoint: Chat,
        setup: ModelSetup,
        schemas: bool,
        frames: ShownFrames,
        map_text: str | None,
        must_fit: bool,
    ) -> None:
        """Without ``must_fit``, a map that fills the model's context is the model's own failure."""
        self._endpoint, self._setup, self._schemas, self._must_fit = endpoint, setup, schemas, must_fit
        self.frames, self._tour = frames, _first_turn(frames, setup.prompt)
        self.map_cut_off, self._uncounted = False, None
        if map_text is None:
            reply = _fitting(self._submit([], setup.limits.map_tokens, CognitiveMap).result(), "the tour")
            if reply.error:
                raise Unavailable(reply.error)
            map_text, self.map_cut_off, self._uncounted = reply.text, reply.cut_off, reply
        self.map_text = map_text

    def answers(self, queries: Sequence[Query]) -> Iterator[Answer]:
        if not queries:
            return
        mapping, self._uncounted = self._uncounted, None
        if mapping:  # the map is paid for, and the first plan may be long in coming
            yield Answer(
                queries[0], "", mapping.prompt_tokens, mapping.completion_tokens, error="not asked yet"
            )
        # The first goes alone, so that the rest find the tour and its map in the server's prefix cache.
        for batch in queries[:1], queries[1:]:
            asked = {self._plan(query.text): query for query in batch}
            for future in as_completed(asked):
                plan = (
                    _fitting(future.result(), "the tour with its map") if self._must_fit else future.result()
                )
                tokens = plan.prompt_tokens, plan.completion_tokens
                yield Answer(asked[future], plan.text, *tokens, plan.cut_off, plan.error)

    def _plan(self, query: str) -> Future[Reply]:
        turns = [
            # Chat templates drop the thinking of earlier turns, and it would be paid for with each question.
            {"role": "assistant", "content": strip_thinking(self.map_text) or _NO_MAP},
            {"role": "user", "content": self._setup.prompt.question(query)},
        ]
        return self._submit(turns, self._setup.limits.plan_tokens, Plan)

    def _submit(self, turns: Sequence[Message], limit: int, record: type[Record]) -> Future[Reply]:
        fields = {"response_format": response_format(record)} if self._schemas else {}
        return self._endpoint.submit([self._tour, *turns], limit, **fields)


def _first_turn(frames: ShownFrames, prompt: Prompt) -> Message:
    content, words = [], prompt.before_frames
    # Text between two images is one part, since some servers put line breaks between parts.
    for pose, image in zip(frames.poses, frames.images):
        content += [text_part(f"{words}{prompt.pose_line(pose)}\n"), image_part(image)]
        words = ""
    return {"role": "user", "content": [*content, text_part(words + prompt.after_frames)]}


def _fitting(reply: Reply, what: str) -> Reply:
    if reply.overflow:
        raise InputError(
            f"{what} does not fit the model's context: {reply.overflow} "
            "Lower --frames, or serve the model with a longer context."
        )
    return reply
