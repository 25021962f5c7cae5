"""Parsing a model's reply: the parts that may hold its answer, and the option, number or circle there."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from navmind.formats.thinking import strip_thinking

NONE = "NONE"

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

# A circle's label, and the other numbers in a reply about circles.
_LABEL = re.compile(r"(?<![\w.])[0-9]+(?!\.[0-9]|\w)|\bnone\b(?! +(?:of|is|are|has|have)\b)", re.IGNORECASE)
_MEASURE = re.compile(
    r"(?<![\d.])[\d.]+ ?(?:px|pixels?|units|%|(?:[a-z]+ )?(?:candidates|circles|tags))"
    r"|\b(?:radius|diameter|area)(?: of| is|:)?(?: about| around)?[ =≈~]*[\d.]+",
    re.IGNORECASE,
)
_RIVALS = re.compile(
    r"\b(?:than|among|of|by|not|over) (?:circles? )?#?\d+(?:(?:,? and|,) (?:circle )?#?\d+)*"
    r"|\b\d+ (?:is|looks|comes) (?:\w+ )?(?:smaller|second)",
    re.IGNORECASE,
)
_JOINED = re.compile(r"(?:,|,? or| and| ?/) ?(?:circle )?#?", re.IGNORECASE)


def scored_words(text: str, cut_off: bool | None) -> str:
    """The text to score: the whole reply, or only its first sentence if it was cut off.

    Where the chat template opens the thinking, no tag shows that the rest is only part of a thought.
    """
    return _sentences(strip_thinking(text))[0] if cut_off else text


def _sentences(text: str) -> list[str]:
    """Split text into sentences. A list's "A." or "1." is not one of its own."""
    return _SENTENCE_END.split(text)


def _answer_candidates(text: str) -> Iterator[tuple[bool, str]]:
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
        yield True, _sentences(stated.strip())[0]
    if first:
        yield True, first[1]
    yield False, whole


def _plain(text: str) -> str:
    """Remove Markdown's and LaTeX's emphasis."""
    return _MARKUP.sub("", text).strip()


def parse_choice(text: str, letters: Iterable[str]) -> str | None:
    """The one of ``letters`` that the text chooses, or ``None`` if it chooses none or several."""
    known = "".join(letters)
    for stated, part in _answer_candidates(text):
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
    for stated, part in _answer_candidates(text):
        numbers = [float(found.replace(",", "").replace("−", "-")) for found in _DIGITS.findall(part)] or [
            float(sum(_WORDS[word.lower()] for word in words if word)) for words in _SPELT.findall(part)
        ]
        if numbers:
            number = numbers[0 if stated and "=" not in part else -1]
            return number if math.isfinite(number) else None
    return None


def _verdict(text: str) -> str:
    """The last sentence, unless it is a denial or the last entry of a list of the options."""
    last = _sentences(text)[-1]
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


def parse_label(text: str) -> str | None:
    """A circle's number or `NONE`; ``None`` if the text chooses neither, or several."""
    for stated, whole in _answer_candidates(text):
        counted = _MEASURE.sub("", whole)
        # "None is larger than 4" names only the circle that it is compared with.
        for part in (_RIVALS.sub("", counted), counted):
            naming = [found for one in _sentences(part) if (found := list(_LABEL.finditer(one)))]
            if not naming:
                continue
            labels = naming[0 if stated else -1]
            pair = labels[:2] if stated else labels[-2:]
            if len(pair) == 2 and _JOINED.fullmatch(pair[0].string, pair[0].end(), pair[1].start()):
                return None
            return pair[0 if stated else -1][0].upper()
    return None
