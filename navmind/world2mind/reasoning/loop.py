"""The three stages: judge whether to call tools, gather cues from each modality apart, resolve conflicts."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from navmind.formats.thinking import strip_thinking
from navmind.models.chat import Chat
from navmind.models.messages import Part, encoded_image_part, text_part
from navmind.models.replies import Reply, ToolCall
from navmind.world2mind.reasoning import prompts
from navmind.world2mind.reasoning.calls import read_arguments, run_call, schemas
from navmind.world2mind.reasoning.lazy_scene import LazyScene, ToolError
from navmind.world2mind.reasoning.trace import Call, Stage, Trace, Turn

MAX_CALLS = 32
MAX_MAPS = 4


@dataclass
class Reasoning:
    """One question's turns so far."""

    question: str
    views: Sequence[Part]
    replies: list[Reply] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    maps: list[bytes] = field(default_factory=list)
    out_of_rounds: bool = False

    @property
    def trace(self) -> Trace:
        return Trace(
            question=self.question, views=len(self.views), turns=self.turns, out_of_rounds=self.out_of_rounds
        )

    def add(self, stage: Stage, reply: Reply, calls: Sequence[Call] = ()) -> None:
        self.replies.append(reply)
        self.turns.append(
            Turn(
                stage=stage,
                text=reply.text,
                calls=list(calls),
                cut_off=reply.cut_off,
                error=reply.error or reply.overflow,
                prompt_tokens=reply.prompt_tokens,
                completion_tokens=reply.completion_tokens,
            )
        )


def user_turn(parts: Sequence[Part], text: str) -> list[dict[str, Any]]:
    """Make a user's message. With no images it is plain text, which is all that some servers take."""
    if all(part["type"] == "text" for part in parts):
        return [{"role": "user", "content": "\n\n".join([*(part["text"] for part in parts), text])}]
    return [{"role": "user", "content": [*parts, text_part(text)]}]


def reason(
    chat: Chat, question: str, views: Sequence[Part], scene: LazyScene, max_rounds: int, max_tokens: int
) -> Reasoning:
    """Answer a question in at most ``max_rounds`` + 4 requests.

    With no ``views`` the model is blind, even to maps. If no tool call succeeds, it is asked the question
    plainly.
    """
    state = Reasoning(question, views)
    _consult(state, chat, scene, max_rounds, max_tokens)
    calls, last = state.trace.calls, state.replies[-1]
    if last.error or (not calls and strip_thinking(last.text).strip(" .\n") != prompts.READY):
        return state
    results = dict.fromkeys(f"{c.name} {c.arguments}\n{c.result}" for c in calls if not c.failed)
    if not results:
        state.add("direct", chat.submit(user_turn(views, question), max_tokens).result())
        return state

    geometry = [text_part("The tools' results:\n\n" + "\n".join(results))]
    maps = [encoded_image_part(png, "image/png") for png in state.maps]
    sources: dict[Stage, Sequence[Part]] = {"vision": views, "geometry": geometry, "maps": maps}
    # Each is a conversation of its own, so that no modality can colour what is read from another.
    pending = {
        source: chat.submit(user_turn(parts, prompts.cue(source, question)), max_tokens)
        for source, parts in sources.items()
        if parts
    }
    cues: dict[str, str] = {}
    for source, future in pending.items():
        state.add(source, reply := future.result())
        if reply.error:
            return state
        cues[source] = strip_thinking(reply.text)
    evidence = [*views, *geometry, *maps]
    state.add(
        "resolve", chat.submit(user_turn(evidence, prompts.resolve(question, cues)), max_tokens).result()
    )
    return state


def _consult(state: Reasoning, chat: Chat, scene: LazyScene, max_rounds: int, max_tokens: int) -> None:
    messages = user_turn(state.views, prompts.judge(state.question, len(state.views)))
    tools = schemas(pictures=bool(state.views))
    for _ in range(max_rounds):
        reply = chat.submit(messages, max_tokens, tools=tools).result()
        made = len(state.trace.calls)
        requests = reply.tool_calls[: MAX_CALLS - made]
        calls = [_answer(request, scene, state) for request in requests]
        state.add("judge", reply, calls)
        if not calls:
            return
        if made + len(calls) == MAX_CALLS:
            break
        messages = [*messages, *_exchange(strip_thinking(reply.text), requests, calls, made)]
    state.out_of_rounds = True


def _answer(request: ToolCall, scene: LazyScene, state: Reasoning) -> Call:
    try:
        text, png = run_call(request, scene, pictures=bool(state.views) and len(state.maps) < MAX_MAPS)
    except ToolError as error:
        return Call(name=request.name, arguments=request.arguments, result=f"Error: {error}", failed=True)
    if png and png not in state.maps:
        state.maps.append(png)
    picture = state.maps.index(png) + 1 if png else None
    return Call(name=request.name, arguments=request.arguments, result=text, picture=picture)


def _exchange(text: str, requests: Sequence[ToolCall], calls: Sequence[Call], made: int) -> list[Part]:
    """The messages that echo the model's turn, without its reasoning, and give the tools' results.

    Servers parse past arguments again, so broken ones go back empty.
    """
    echoes, results = [], []
    for number, (request, call) in enumerate(zip(requests, calls), made):
        id = request.id or f"call{number:05}"
        function = {"name": request.name, "arguments": json.dumps(read_arguments(request) or {})}
        extra = {"extra_content": request.extra_content} if request.extra_content else {}
        echoes.append({"id": id, "type": "function", "function": function, **extra})
        note = "The picture will be shown when you weigh the evidence." if call.picture else ""
        results.append({"role": "tool", "tool_call_id": id, "content": call.result + note})
    return [{"role": "assistant", "content": text or None, "tool_calls": echoes}, *results]
