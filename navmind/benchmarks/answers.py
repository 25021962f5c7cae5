"""Reading the option, the number or the circle that a model's reply gives as its answer."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from navmind.benchmarks.quantities import result_in
from navmind.formats.parsing.statements import answer_candidates, sentences

NONE = "NONE"

# "A" before a word is the article, unless the word is one that follows a name.
_ARTICLE = re.compile(
    r" +(?!(?:is|was|has|and|or|because|since|as|shows|matches|fits|gives|seems|looks|appears)\b)[a-z\d]"
)
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\s*$")
_DENIED_BEFORE = re.compile(r"(?:\bnot|n['’]t(?: be)?|\bnor|不是|不选) (?:[Oo]ption )?\(?$")
_DENIED_AFTER = re.compile(
    r"\)? (?:is (?:wrong|incorrect)|(?:is not|isn['’]t) (?:correct|right|the answer)"
    r"|can(?:not|['’]t) be|不正确|不对|是?错)"
)
_UPHELD = re.compile(
    r"\)? (?:is (?:the )?(?:correct|answer|right(?= (?:answer|option|one)|[.,]|$))|是?正确)", re.MULTILINE
)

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


def parse_choice(text: str, letters: Iterable[str]) -> str | None:
    """The one of ``letters`` that the text chooses, or ``None`` if it chooses none or several."""
    known = "".join(letters)
    for stated, part in answer_candidates(text):
        bare = part.strip(" \t\r\n.:()[]'")
        if len(bare) == 1 and bare.upper() in known:
            return bare.upper()
        if (small := re.fullmatch(r"\(?([a-z])\) .*", part)) and small[1].upper() in known:
            return small[1].upper()
        named = _named(part, known)
        if not named:
            continue
        first, after = named[0], part[named[0].end() :]
        if re.match(rf"\)?\s*(?:,|/|or\b|and\b|或者?|和)\s*\(?[{known}]\b", after):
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


def parse_number(text: str, unit: str = "") -> float | None:
    """The number that the text gives as its answer. `result_in` explains ``unit``."""
    for stated, part in answer_candidates(text):
        if (number := result_in(part, stated, unit)) is not None:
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


def parse_label(text: str) -> str | None:
    """A circle's number or `NONE`; ``None`` if the text chooses neither, or several."""
    for stated, whole in answer_candidates(text):
        counted = _MEASURE.sub("", whole)
        # "None is larger than 4" names only the circle that it is compared with.
        for part in (_RIVALS.sub("", counted), counted):
            naming = [found for one in sentences(part) if (found := list(_LABEL.finditer(one)))]
            if not naming:
                continue
            labels = naming[0 if stated else -1]
            pair = labels[:2] if stated else labels[-2:]
            if len(pair) == 2 and _JOINED.fullmatch(pair[0].string, pair[0].end(), pair[1].start()):
                return None
            return pair[0 if stated else -1][0].upper()
    return None
