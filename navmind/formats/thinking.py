"""Telling a model's answer from its thinking and its control tokens, as open models' templates mark them."""

from __future__ import annotations

import re
from typing import NamedTuple

_NAME = r"(?:\w{1,12}[:_])?(?:think|thinking|thought|reasoning)"
# What opens the thinking, and what closes it or opens the answer.
_PAIRS = (
    (f"<{_NAME}>", f"</{_NAME}>"),  # Qwen, DeepSeek, GLM, Kimi K2, Nemotron, EXAONE, Seed, MiniMax
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi-VL
    (r"<\|open\|> ?think ?<\|sep\|>", r"<\|(?:close\|> ?think|open\|> ?response) ?<\|sep\|>"),  # Kimi K3
    (r"<\|channel>", r"<channel\|>"),  # Gemma
    (r"<\|channel\|> ?analysis", r"<\|channel\|> ?(?:final|commentary)"),  # gpt-oss
    (r"(?-i:\Aanalysis(?=[A-Z]))", "(?-i:assistantfinal)"),  # the same, without its special tokens
    (r"to=self<\|message\|>", r"(?:to=user|assistant)<\|message\|>"),  # Glimmer
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|content_thinking\|>", r"<\|content_text\|>"),  # Inkling
    (r"<\|think\|>", r"<\|content\|>"),  # Solar
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # Sky-T1, OpenThinker
    ("<unused94>", "<unused95>"),  # MedGemma
    (r"\[unused16\]", r"\[unused17\]"),  # Pangu
)
# Apriel and Granite open it with words that any model might write, so only the close counts.
_CLOSES_ALONE = (
    r"\[BEGIN FINAL RESPONSE\]",
    r"\A\s*Here(?: is|'s) my thought process:.*?Here(?: is|'s) my response:",
)
_MARK = re.compile(
    "(?P<opens>{})|{}".format(
        "|".join(opens for opens, _ in _PAIRS), "|".join([*(closes for _, closes in _PAIRS), *_CLOSES_ALONE])
    ),
    re.IGNORECASE | re.DOTALL,
)
_CONTROL = re.compile(
    r"""<\|(?:open|close|constrain|begin|im_start|start|start_header_id)\|>[ ]?[a-z]+  # with its word
    |<[|｜][\w▁]{1,40}[|｜]>|\[\|\w{1,20}\|\]
    |</?(?:answer|response|s)>|<(?:end_of_\w{1,20}|(?:seed:)?eos|turn\|)>
    |\[e~\[|\[unused10\]|\[END[ ]FINAL[ ]RESPONSE\]""",
    re.VERBOSE | re.IGNORECASE,
)
_LONGEST_MARK_CHARS = 80


class Passage(NamedTuple):
    """A stretch of a reply that is not thinking."""

    start: int
    raw: str
    text: str
    """With spaces in place of its control tokens, so that each character keeps its position."""


def answer_passages(reply: str) -> list[Passage] | None:
    """The passages of a reply outside its thinking, or ``None`` if the thinking never ends.

    Many templates open the thinking in the prompt, so a closing mark alone voids all before it.
    """
    spans: list[tuple[int, int]] = []
    start: int | None = 0  # of the present passage; there is none during the thinking
    for mark in _MARK.finditer(reply):
        if start is not None and mark["opens"]:
            spans.append((start, mark.start()))
        elif start is not None:
            spans.clear()
        start = None if mark["opens"] else mark.end()
    if start is None:
        return None
    raws = ((first, reply[first:end]) for first, end in [*spans, (start, len(reply))])
    passages = (Passage(first, raw, without_controls(raw)) for first, raw in raws)
    return [passage for passage in passages if passage.text.strip()]


def strip_thinking(reply: str) -> str:
    """The reply without its thinking and control tokens. Thinking that never ends leaves nothing."""
    return "\n".join(passage.text.strip() for passage in answer_passages(reply) or ())


def without_controls(text: str) -> str:
    return _CONTROL.sub(lambda token: " " * len(token[0]), text)


def marks_thinking(text: str) -> bool:
    return bool(_MARK.search(text))


def opened_thinking(prompt: str) -> str:
    """The mark with which a prompt's last words open the model's thinking, if they do."""
    tail = prompt.rstrip()[-_LONGEST_MARK_CHARS:]
    return next((mark[0] for mark in _MARK.finditer(tail) if mark["opens"] and mark.end() == len(tail)), "")
