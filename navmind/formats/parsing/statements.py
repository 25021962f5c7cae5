"""Finding the part of a reply that states a short answer, such as an option, a number or an action."""

from __future__ import annotations

import re
from collections.abc import Iterator

from navmind.formats.thinking import answer_passages, without_controls

_TAIL_CHARS = 20_000  # an answer comes at the end, and a looping model can write megabytes before it
_LAST_PASSAGES = 8
_TAGGED = re.compile(
    r"<answer>(.*?)(?:</answer>|$)|\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}|<\|begin_of_box\|>(.*?)(?:<\||$)",
    re.DOTALL | re.IGNORECASE,
)
_LEAD_IN = (
    r"\b(?:answer|(?:correct|right|best|final|my) (?:option|choice){nouns})\b"
    r"(?: to (?:the|this|your) question)?"
    r"\s*(?:(?:is|would be|should be|must be)\b(?! not\b)\s*:?|[:=–—-](?!\d)|\n)"
    r"|\bI (?:choose|pick|select|go with)\b"
    r"|(?:答案|正确选项|我认为)(?:应该?)?[是为為:]:?|[故应我以此]选(?!项)择?|答えは|정답은"
)
_ALONE = re.compile(r"[ \t(\[]*(?:option |circle )?([a-z]|none|[0-9]+(?:\.[0-9]+)?)[ \t.)\]]*", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"\n|(?<!\bi\.e\.)(?<!\be\.g\.)(?<!\bapprox\.)(?<!\bsq\.)"
    r"(?:(?<=[a-z²)][.!?])|(?<=\s\w[.!?])|(?<=\d\d[.!?])|(?<=\.\d[.!?])) "
)

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord("。"): ord("\n"),
    ord("、"): ord(","),
}
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts that put no space before or after a name
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w) ?\* ?(?=\d)|\\times\b|\\cdot\b", " × "),
        (r"\\approx\b", "≈"),
        (r"(?<=[A-Za-z])_(?=[A-Za-z])|\\[, ]", " "),
        (r"\\(?:text|mathrm|textbf|mathbf)\b|\\[()\[\]]|[*_`$\"“”{}]", ""),
        (rf"(?<=[{_UNSPACED}])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[{_UNSPACED}])", " "),
    )
]


def scored_words(reply: str, cut_off: bool | None) -> str:
    """The text to score: the whole reply, or only its answer's first sentence if it was cut off.

    Where the chat template opens the thinking, no tag shows that the rest is only part of a thought.
    """
    if not cut_off:
        return reply
    passages = answer_passages(reply)
    return sentences(passages[-1].text.strip().partition("。")[0])[0] if passages else ""


def sentences(text: str) -> list[str]:
    """Split text into sentences. A list's "A." or "1." is not one of its own."""
    return _SENTENCE_END.split(text)


def answer_candidates(reply: str, *nouns: str) -> Iterator[tuple[bool, str]]:
    """Yield (is marked as the answer, part of the reply), likeliest first, as plain text without thinking.

    ``nouns`` are further words for the answer, as in "Action: left".
    """
    lead_in = re.compile(_LEAD_IN.format(nouns="".join(f"|{noun}" for noun in nouns)), re.IGNORECASE)
    for passage in reversed((answer_passages(reply) or [])[-_LAST_PASSAGES:]):
        text = passage.raw.strip()[-_TAIL_CHARS:]
        if tagged := _TAGGED.findall(text):
            yield True, _plain("".join(tagged[-1]))
        whole = _plain(text)
        alone = [_ALONE.fullmatch(line) for line in whole.splitlines() if line.strip()] or [None]
        first, last = (alone[0], alone[-1]) if sum(map(bool, alone)) == 1 else (None, None)  # more are a list
        if last:
            yield True, last[1]
        for stated in reversed(lead_in.split(whole)[1:]):
            yield True, sentences(stated.strip())[0]
        if first:
            yield True, first[1]
        yield False, whole


def _plain(text: str) -> str:
    """Remove control tokens and Markdown's and LaTeX's emphasis, and set each word and number apart."""
    text = without_controls(text).translate(_FULL_WIDTH)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip()
