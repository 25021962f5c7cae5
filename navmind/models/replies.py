"""What a chat model answers, and how an endpoint spells it."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import BaseModel, Field, JsonValue, NonNegativeInt, model_validator


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, which should be a JSON object."""
    extra_content: JsonValue = None
    """What an endpoint wants back with the call, such as Gemini's signature of its thoughts."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    cut_off: bool = False
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    """All that the model wrote, with its reasoning counted once."""
    error: str | None = None
    """Why there is no answer, after every retry. Other requests may still succeed."""
    overflow: str | None = None
    """The server's words, where the messages alone outgrow the model's context."""
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning_tokens: int | None = None
    """The part of ``completion_tokens`` that went on reasoning, where the endpoint tells."""


def add_tokens(*counts: int | None) -> int | None:
    """The sum of the counts that are known; ``None`` if none is."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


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
    extra_content: JsonValue = None


class _Message(BaseModel):
    tool_calls: list[_Call] | None = None
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _may_end_in_thought(cls, choice: object) -> object:
        """A model that reaches the limit before its first word may be given no message at all."""
        if isinstance(choice, dict) and choice.get("finish_reason") == "length" and not choice.get("message"):
            return choice | {"message": {}}
        return choice


class _Details(BaseModel):
    reasoning_tokens: NonNegativeInt | None = None


class _PromptDetails(BaseModel):
    cached_tokens: NonNegativeInt | None = None


class _Usage(_Details):
    prompt_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _PromptDetails | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    completion_tokens_details: _Details | None = None

    def written(self) -> tuple[int | None, int | None]:
        """All the tokens that the model wrote, and those of them that were reasoning.

        Some endpoints count reasoning within ``completion_tokens``, some beside it, and some in the total
        alone. The total tells which.
        """
        details = self.completion_tokens_details or _Details()
        reasoning = self.reasoning_tokens if details.reasoning_tokens is None else details.reasoning_tokens
        shown = self.completion_tokens or 0  # it may be left out where the limit fell during the thinking
        if not (self.total_tokens and self.prompt_tokens):
            is_apart = reasoning and reasoning > shown  # too many to be within it
            return (shown + (reasoning or 0) if is_apart else self.completion_tokens), reasoning
        unseen = self.total_tokens - self.prompt_tokens - shown
        if reasoning and unseen < reasoning:  # within it, though a second count of them may come out higher
            return max(shown, reasoning), reasoning
        if unseen <= 0:
            return self.completion_tokens, reasoning
        if self.completion_tokens is None and not reasoning:  # nothing tells how much of it was thinking
            return unseen, reasoning
        return shown + (reasoning or unseen), reasoning or unseen


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @property
    def prompt_tokens_read(self) -> int | None:
        """With the cached ones, where they are too many to have been counted among the rest."""
        usage = self.usage or _Usage()
        counted, cached = usage.prompt_tokens, (usage.prompt_tokens_details or _PromptDetails()).cached_tokens
        return counted + cached if counted and cached and cached > counted else counted

    def reply(self) -> Reply:
        choice, usage = self.choices[0], self.usage or _Usage()
        text = choice.message.content or choice.message.refusal or ""
        if not isinstance(text, str):
            text = "".join(part.text for part in text if part.type == "text")
        calls = tuple(
            ToolCall(call.id, call.function.name, call.function.arguments, call.extra_content)
            for call in choice.message.tool_calls or ()
        )
        cut_off = choice.finish_reason == "length"
        written, reasoning = usage.written()
        return Reply(
            text, cut_off, usage.prompt_tokens, written, tool_calls=calls, reasoning_tokens=reasoning
        )
