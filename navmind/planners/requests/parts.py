"""The part that a noun phrase plays in a request, from the small words around it."""

from __future__ import annotations

import re
from typing import Literal

from navmind.planners.requests import cues
from navmind.planners.requests.attachment import relation_in
from navmind.planners.requests.phrases import Chunk, has_content

Part = Literal["goal", "via", "avoid", "except", "start", "object", "subject"]
"""An "object" is that of some other verb, as in "water the plant". A "subject" is only talked about."""

_CUED: tuple[tuple[Part, re.Pattern[str]], ...] = (
    ("start", cues.LEAVING),
    ("via", cues.PASSING),
    ("goal", cues.ARRIVING),
)


def forbids(words: str) -> bool:
    """Whether the words tell one to keep away. "I do not know where" does not."""
    denial = cues.NEGATION.search(words)
    is_denied = denial and not (cues.UNKNOWING.search(words[denial.end() :]) or cues.LAST.search(words))
    return bool(is_denied or cues.AVOIDING.search(words))


def part_of(chunk: Chunk, previous: Part | None) -> Part:
    link, after, phrase = chunk.before, chunk.after, chunk.phrase
    is_listed = bool(cues.LISTING.fullmatch(link))
    if previous in ("avoid", "via") and chunk.is_first and not (link or after):  # a list with commas
        return previous
    if previous == "avoid" and (is_listed or link.startswith(("or ", "nor "))):
        return "avoid"
    if cues.EXCEPTING.search(link) or (link == "but" and previous in ("goal", None) and not after):
        return "except"
    if forbids(link) or link == "away from" or cues.BARRED.search(after):
        return "avoid"
    if cues.CARRYING.search(link) and after.startswith(("to", "into", "back", "over")) and not phrase.is_room:
        return "object"
    if cues.THERE_IS.search(link) and not (cues.MOVING.search(link) or link.endswith("to")):
        return "subject"
    part = _cued(link)
    if part == "start" and not chunk.is_first and previous == "object":  # "get the milk from the fridge"
        return "goal"
    part = part or _uncued(chunk, previous, is_listed)
    # Words that no map has are the goal only if they stand just where a goal would: not in "my back hurts".
    return part if phrase.is_known or part not in ("goal", "via") or cues.NAMING.search(link) else "object"


def _cued(link: str) -> Part | None:
    """The part for the last cue in the words, unless another verb follows it."""
    if cues.FETCHING.search(link):
        return "goal"
    found = [
        (match.end(), -order, part)
        for order, (part, cue) in enumerate(_CUED)
        for match in cue.finditer(link)
        if not _is_idle(match, link)
    ]
    return max(found)[2] if found and not has_content(link[max(found)[0] :]) else None


def _is_idle(cue: re.Match[str], link: str) -> bool:
    """Whether a small word is no cue here, as in "next to" and "allergic to"."""
    if cue[0] == "to" and cues.DESCRIBING_ONESELF.search(link[: cue.start()]):
        return True
    spans = (
        one.span() for name, words in cues.RELATIONS.items() if name != "of" for one in words.finditer(link)
    )
    is_small = cue[0] in ("to", "from", "across", "end")
    return is_small and any(start <= cue.start() and cue.end() <= end for start, end in spans)


def _uncued(chunk: Chunk, previous: Part | None, is_listed: bool) -> Part:
    link, after = chunk.before, chunk.after.split()
    if cues.IS.search(" ".join(after[:2])) and not {"where", "that", "which"} & {*after, *link.split()}:
        return "goal" if link.startswith(("when", "once", "until")) and previous else "subject"
    if is_listed and previous == "via" and not after:
        return "via"
    is_placed = relation_in(" ".join(link.split()[-3:])) is not None  # "relax on the sofa"
    if (has_content(link) or cues.PUTTING.search(link)) and not is_placed:
        return "object"
    is_an_aside = previous == "goal" and not chunk.is_first and not cues.MOVING.search(link)
    return "subject" if is_an_aside or cues.DESCRIBING_ONESELF.search(link.removesuffix("to")) else "goal"
