"""What a chat model answers, and how an endpoint spells it."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import BaseModel, Field, NonNegativeInt


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, which should be a JSON object."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    cut_off: bool = False
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    error: str | None = None
    """Why there is no answer, after every retry. Other requests may still succeed."""
    overflow: str | None = None
    """The server's words, where the messages alone outgrow the model's context."""
    tool_calls: tuple[ToolCall, ...] = ()


# The openai client does not validate a reply: it hands on a proxy's page, or an error sent with status 200.
class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Function(BaseModel):
    name: str
    arguments: str = "{}"


class _Call(BaseModel):
    id: str = ""
    function: _Function


class _Message(BaseModel):
    tool_calls: list[_Call] | None = None
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    def reply(self) -> Reply:
        choice, usage = self.choices[0], self.usage or _Usage()
        text = choice.message.content or choice.message.refusal or ""
        if not isinstance(text, str):
            text = "".join(part.text for part in text if part.type == "text")
        calls = tuple(
            ToolCall(call.id, call.function.name, call.function.arguments)
            for call in choice.message.tool_calls or ()
        )
        cut_off = choice.finish_reason == "length"
        return Reply(text, cut_off, usage.prompt_tokens, usage.completion_tokens, tool_calls=calls)
