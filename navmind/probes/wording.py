"""The parts of a model's reply: its thinking, its markup, and what it marks as its answer."""

from __future__ import annotations

import re
from collections.abc import Iterator

_TAIL_CHARS = 20_000  # an answer stands at the end, and a looping model can write megabytes before it
# As Qwen, Claude, Gemini, Magistral and Kimi-VL enclose it.
_THINKING_ENDS = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]|◁/think▷")
_THINKING_STARTS = re.compile(_THINKING_ENDS.pattern.replace("/", ""))
_TAGGED = re.compile(
    r"<answer>(.*?)(?:</answer>|$)|\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}|<\|begin_of_box\|>(.*?)(?:<\||$)",
    re.DOTALL | re.IGNORECASE,
)
_MARKUP = re.compile(r"\\(?:text|mathrm|textbf|mathbf)\b|\\[()\[\]]|[*_`$\"“”{}]")
_LEAD_IN = re.compile(
    r"\b(?:answer|(?:correct|right|best|final|my) (?:option|choice))\b(?: to (?:the|this|your) question)?"
    r"\s*(?:(?:is|would be|should be|must be)\b(?! not\b)\s*:?|[:=–—-](?!\d)|\n)"
    r"|\bI (?:choose|pick|select|go with)\b",
    re.IGNORECASE,
)
_ALONE = re.compile(r"[ \t(\[]*(?:option |circle )?([a-z]|none|[0-9]+(?:\.[0-9]+)?)[ \t.)\]]*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"\n|(?<=[a-z][.!?]) |(?<=\s\w[.!?]) |(?<=\d\d[.!?]) ")


def spoken(text: str) -> str:
    """What is left when the thinking is taken out. Thinking that never ends leaves nothing."""
    return _THINKING_STARTS.split(_THINKING_ENDS.split(text)[-1], maxsplit=1)[0].strip()


def opening(text: str) -> str:
    """The first sentence after the thinking."""
    return sentences(spoken(text))[0]


def sentences(text: str) -> list[str]:
    """A list's "A." or "1." is not a sentence of its own."""
    return _SENTENCE_END.split(text)


def readings(text: str) -> Iterator[tuple[bool, str]]:
    """The parts in which to look, likeliest first, and whether each is marked. The last is all of it."""
    text = spoken(text)[-_TAIL_CHARS:]
    if tagged := _TAGGED.findall(text):
        yield True, _plain("".join(tagged[-1]))
    whole = _plain(text)
    alone = [_ALONE.fullmatch(line) for line in whole.splitlines() if line.strip()] or [None]
    first, last = (alone[0], alone[-1]) if sum(map(bool, alone)) == 1 else (None, None)  # more are a list
    if last:
        yield True, last[1]
    for stated in reversed(_LEAD_IN.split(whole)[1:]):
        yield True, sentences(stated.strip())[0]
    if first:
        yield True, first[1]
    yield False, whole


def _plain(text: str) -> str:
    """Without Markdown's and LaTeX's emphasis."""
    return _MARKUP.sub("", text).strip()
