"""Reading the choice or the number in a model's words."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

_TAIL_CHARS = 20_000  # an answer stands at the end, and a looping model can write megabytes before it
_TAGGED = re.compile(
    r"<answer>(.*?)(?:</answer>|$)|\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}", re.DOTALL | re.IGNORECASE
)
_MARKUP = re.compile(r"\\(?:text|mathrm|textbf|mathbf)\b|\\[()\[\]]|[*_`$\"“”{}]")
_LEAD_IN = re.compile(
    r"\b(?:answer|(?:correct|right|best|final|my) (?:option|choice))\b(?: to (?:the|this|your) question)?"
    r"\s*(?:(?:is|would be|should be|must be)\b(?! not\b)\s*:?|[:=–—-](?!\d)|\n)"
    r"|\bI (?:choose|pick|select|go with)\b",
    re.IGNORECASE,
)
# "A" before a word is the article, unless the word is one that follows a name.
_ARTICLE = re.compile(
    r" +(?!(?:is|was|has|and|or|because|since|as|shows|matches|fits|gives|seems|looks|appears)\b)[a-z\d]"
)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\s*$")

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
# A digit that follows a letter or a caret belongs to a name or a unit, as in m2 and m^2.
_DIGITS = re.compile(r"(?<![\w^.])[-−]?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+|(?=\.[0-9]))(?:\.[0-9]+)?")
_COMPOUND = rf"({'|'.join(_TENS.split())})[- ]({'|'.join(_SMALL.split()[1:10])})"
_SPELT = re.compile(rf"\b(?:{_COMPOUND}|({'|'.join(_WORDS)}))\b", re.IGNORECASE)


def parse_choice(text: str, letters: Iterable[str]) -> str | None:
    """The one of ``letters`` that the text settles on, or ``None`` if it settles on none or on several."""
    known = "".join(letters)
    for stated, part in _readings(text):
        bare = part.strip(" \t\r\n.:()[]'")
        if len(bare) == 1 and bare.upper() in known:
            return bare.upper()
        named = [
            match for match in re.finditer(rf"(?<![\w'’-])[{known}](?![\w'’-])", part) if _is_name(match)
        ]
        if not named:
            continue
        first, after = named[0], part[named[0].end() :]
        if re.match(rf"\)?\s*(?:,|/|or\b|and\b)\s*\(?[{known}]\b", after):
            return None
        is_list = len(re.findall(rf"^\W*[{known}][.):]", part, re.MULTILINE)) > 1
        leads = re.fullmatch(r"\W*(?:(?:option|choice)\W*)?", part[: first.start()], re.IGNORECASE)
        is_label = re.match(r"[.):\]]|[ \t\r]*\n", after) and not is_list
        if len({match[0] for match in named}) == 1 or (leads and (stated or is_label)):
            return first[0]
    return None


def parse_number(text: str) -> float | None:
    """The number that the text gives as its answer, or else its last. Units are not converted."""
    for stated, part in _readings(text, by_sentence=False):
        numbers = [float(found.replace(",", "").replace("−", "-")) for found in _DIGITS.findall(part)] or [
            float(sum(_WORDS[word.lower()] for word in words if word)) for words in _SPELT.findall(part)
        ]
        if numbers:
            number = numbers[0 if stated and "=" not in part else -1]
            return number if math.isfinite(number) else None
    return None


def spoken(text: str) -> str:
    """What is left when the thinking is taken out. Thinking that never ends leaves nothing."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def stated_answer(text: str) -> str | None:
    """The last thing that the text marks as its answer: by tags, a box, or words such as "the answer is"."""
    text = spoken(text)[-_TAIL_CHARS:]
    if tagged := _TAGGED.findall(text):
        return plain("".join(tagged[-1]))
    _, *stated = _LEAD_IN.split(plain(text))
    return stated[-1].strip().partition("\n")[0] if stated else None


def plain(text: str) -> str:
    """Without Markdown's and LaTeX's emphasis."""
    return _MARKUP.sub("", text).strip()


def _readings(text: str, by_sentence: bool = True) -> Iterator[tuple[bool, str]]:
    """The parts in which to look, likeliest first, and whether each is marked as the answer."""
    if stated := stated_answer(text):
        yield True, stated
    whole = plain(spoken(text)[-_TAIL_CHARS:])
    yield False, whole
    last = re.split(r"\n|(?<=[a-z][.!?]) ", whole)[-1]
    # The last entry of a list of the options is no verdict, and nor is a denial.
    if by_sentence and not re.search(r"^\W*(?:[Oo]ption )?[A-Z][.):]\s*\S|\bnot\b|n't|wrong|incorrect", last):
        yield False, last


def _is_name(letter: re.Match[str]) -> bool:
    text = letter.string
    if letter[0] == "I":
        return not _ARTICLE.match(text, letter.end())
    opens = _SENTENCE_START.search(text[max(0, letter.start() - 20) : letter.start()])
    return not (letter[0] == "A" and opens and _ARTICLE.match(text, letter.end()))
