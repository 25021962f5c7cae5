"""Finding the parts of a model's reply that may hold its answer."""

from __future__ import annotations

import re
from collections.abc import Iterator

from navmind.formats.thinking import strip_thinking

_TAIL_CHARS = 20_000  # an answer comes at the end, and a looping model can write megabytes before it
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


def scored_words(text: str, cut_off: bool | None) -> str:
    """The text to score: the whole reply, or only its first sentence if it was cut off.

    Where the chat template opens the thinking, no tag shows that the rest is only part of a thought.
    """
    return sentences(strip_thinking(text))[0] if cut_off else text


def sentences(text: str) -> list[str]:
    """Split text into sentences. A list's "A." or "1." is not one of its own."""
    return _SENTENCE_END.split(text)


def answer_candidates(text: str) -> Iterator[tuple[bool, str]]:
    """Yield (is marked as the answer, part of the text), likeliest first. The last is the whole text."""
    text = strip_thinking(text)[-_TAIL_CHARS:]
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
    """Remove Markdown's and LaTeX's emphasis."""
    return _MARKUP.sub("", text).strip()
