"""Parsing the chosen option or the number from a model's reply."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from navmind.benchmarks.wording import answer_candidates, sentences

# "A" before a word is the article, unless the word is one that follows a name.
_ARTICLE = re.compile(
    r" +(?!(?:is|was|has|and|or|because|since|as|shows|matches|fits|gives|seems|looks|appears)\b)[a-z\d]"
)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\s*$")
_DENIED_BEFORE = re.compile(r"(?:\bnot|n['’]t(?: be)?|\bnor) (?:[Oo]ption )?\(?$")
_DENIED_AFTER = re.compile(
    r"\)? (?:is (?:wrong|incorrect)|(?:is not|isn['’]t) (?:correct|right|the answer)|can(?:not|['’]t) be)"
)
_UPHELD = re.compile(
    r"\)? is (?:the )?(?:correct|answer|right(?= (?:answer|option|one)|[.,]|$))", re.MULTILINE
)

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
    """The one of ``letters`` that the text chooses, or ``None`` if it chooses none or several."""
    known = "".join(letters)
    for stated, part in answer_candidates(text):
        bare = part.strip(" \t\r\n.:()[]'")
        if len(bare) == 1 and bare.upper() in known:
            return bare.upper()
        named = _named(part, known)
        if not named:
            continue
        first, after = named[0], part[named[0].end() :]
        if re.match(rf"\)?\s*(?:,|/|or\b|and\b)\s*\(?[{known}]\b", after):
            return None
        is_list = len(re.findall(rf"^[^\w\n]*[{known}][.):]", part, re.MULTILINE)) > 1
        leads = re.fullmatch(r"\W*(?:(?:option|choice)\W*)?", part[: first.start()], re.IGNORECASE)
        is_label = re.match(r"[.):\]]|[ \t\r]*\n", after) and not is_list
        if leads and (stated or is_label) and not _DENIED_AFTER.match(after):
            return first[0]
        upheld = [match for match in named if _UPHELD.match(part, match.end())]
        for some in (named, upheld, [] if stated else _named(_verdict(part), known)):
            is_denied = any(_DENIED_AFTER.match(match.string, match.end()) for match in some[-1:])
            if len({match[0] for match in some}) == 1 and not is_denied:
                return some[0][0]
    return None


def parse_number(text: str) -> float | None:
    """The number that the text gives as its answer, or else its last. Units are not converted."""
    for stated, part in answer_candidates(text):
        numbers = [float(found.replace(",", "").replace("−", "-")) for found in _DIGITS.findall(part)] or [
            float(sum(_WORDS[word.lower()] for word in words if word)) for words in _SPELT.findall(part)
        ]
        if numbers:
            number = numbers[0 if stated and "=" not in part else -1]
            return number if math.isfinite(number) else None
    return None


def _verdict(text: str) -> str:
    """The last sentence, unless it is a denial or the last entry of a list of the options."""
    last = sentences(text)[-1]
    return "" if re.search(r"^\W*(?:[Oo]ption )?[A-Z][.):]\s*\S|\bnot\b|n't|wrong|incorrect", last) else last


def _named(text: str, letters: str) -> list[re.Match[str]]:
    """Each letter that names an option, other than in a phrase such as "not A"."""
    return [
        match
        for match in re.finditer(rf"(?<![\w'’-])[{letters}](?![\w'’-])", text)
        if _is_name(match) and not _DENIED_BEFORE.search(text[max(0, match.start() - 20) : match.start()])
    ]


def _is_name(letter: re.Match[str]) -> bool:
    text = letter.string
    if letter[0] == "I":
        return not _ARTICLE.match(text, letter.end())
    opens = _SENTENCE_START.search(text[max(0, letter.start() - 20) : letter.start()])
    return not (letter[0] == "A" and opens and _ARTICLE.match(text, letter.end()))
