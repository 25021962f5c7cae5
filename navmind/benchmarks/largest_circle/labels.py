"""Parsing the circle that a model names, among the other numbers in its reply."""

from __future__ import annotations

import re

from navmind.benchmarks.wording import answer_candidates, sentences

NONE = "NONE"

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
