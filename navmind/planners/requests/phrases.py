"""Noun phrases, and cutting a clause into them and the words between."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from navmind.planners.requests import cues
from navmind.planners.requests.looks import is_look
from navmind.planners.requests.words import ROOMS, Noun, Token

ONE, NON = "one", "non"
SIZE_OF = {word: size for size, words in cues.SIZES.items() for word in words}
_BEFORE_A_NOUN = {*SIZE_OF, *cues.FILLERS, "nearest", "closest", "nearby"}
_KEPT_AFTER_THE = {"front", "back", "side", "left", "right", "first", "second", "third", "corner", "wall"}
_IDLE_ENDINGS, _IDLE_HEADS = ("ing", "ed", "ly"), ("area", "space", "unit")
_CHILDREN = ("child", "children", "kid", "kids")


@dataclass
class Relation:
    name: str
    """One of `cues.RELATIONS`."""
    anchors: list[Phrase]
    is_denied: bool = False


@dataclass
class Phrase:
    """Words for a thing or a room, with all that narrows it down."""

    noun: str
    """A known name, or else the words as they were said."""
    is_known: bool = True
    is_purpose: bool = False
    """The noun is a clause that says what the thing is wanted for."""
    is_any: bool = False
    is_owned: bool = False
    modifiers: list[str] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    usual_room: str = ""
    """The room in a name such as "kitchen table", which chooses among several."""
    is_exact: bool = False
    """No kindred thing will do: a dining chair is a chair, and no armchair."""
    compound: str = ""
    """All its nouns as they were said, if it has several: "toy bin"."""
    alternatives: list[Phrase] = field(default_factory=list)

    @property
    def is_room(self) -> bool:
        return self.noun in ROOMS or self.noun.startswith("room #")

    def __str__(self) -> str:
        """Words that read as this phrase again."""
        article = [] if "#" in self.noun or self.is_purpose else ["any" if self.is_any else "the"]
        words = [*article, *self.modifiers, self.noun]
        for one in self.relations:
            words += ["not"] * one.is_denied + [one.name, " and ".join(map(str, one.anchors))]
        return " or ".join([" ".join(words), *map(str, self.alternatives)])


class Chunk(NamedTuple):
    """A noun phrase, and the other words of its clause up to the phrases on either side."""

    before: str
    phrase: Phrase
    after: str
    is_first: bool


def chunks(clause: Sequence[Token]) -> list[Chunk]:
    links: list[list[str]] = [[]]
    phrases, start = [], 0
    while start < len(clause):
        follows_one = len(links) > 1 and not links[-1]
        end = _phrase_end(clause, start, " ".join(links[-1]), follows_one)
        if end == start:
            links[-1].append(str(clause[start]))
        else:
            phrases.append(_phrase(clause[start:end]))
            links.append([])
        start = max(end, start + 1)
    texts = [" ".join(link) for link in links]
    return [Chunk(texts[at], phrase, texts[at + 1], at == 0) for at, phrase in enumerate(phrases)]


def has_content(words: str) -> bool:
    """Whether they hold a noun or a verb that is no cue."""
    return any(is_content(word) and not (word.endswith("ly") or is_look(word)) for word in words.split())


def is_content(token: Token) -> bool:
    return isinstance(token, Noun) or (token not in cues.FUNCTION_WORDS and token.isalpha())


def _phrase_end(clause: Sequence[Token], start: int, link: str, follows_one: bool) -> int:
    """Where the noun phrase that starts here ends, or ``start`` if none does."""
    head = start
    while head < len(clause) and (
        clause[head] in cues.DETERMINERS or (head > start and clause[head] == "of")
    ):
        head += 1
    has_article = head > start and clause[head - 1] not in ("one", "of")
    if follows_one and clause[start] in ("that", *_BEFORE_A_NOUN):
        return start
    first = head
    while head < len(clause) and (
        clause[head] in _BEFORE_A_NOUN or (has_article and clause[head] in _KEPT_AFTER_THE)
    ):
        head += 1
    end = head
    while end < len(clause) and (is_content(clause[end]) or _joins_looks(clause, end)):
        end += 1
    if has_article and end > first and end < len(clause) and clause[end] in ("one", "ones"):
        return end + 1
    nouns = [place for place in range(head, end) if isinstance(clause[place], Noun)]
    if not has_article:
        # Bare words may be verbs: "I need to shower", "water plants".
        is_verb = cues.BEFORE_A_VERB.search(link) and not link.endswith(("me", "us", "please", "and", "then"))
        if end == head or (is_verb and head == first):
            return start
        if not (nouns and all(is_look(str(word)) for word in clause[head : nouns[0]])):
            is_named = cues.MOVING.search(link) and link.endswith(("to", "past", "via", "into", "through"))
            return (
                end
                if (is_named and not cues.SETTLING.match(str(clause[head])))
                or link.endswith(("avoid", "avoiding", "find"))
                else start
            )
    if nouns and nouns[-1] + 1 < end and _is_idle(str(clause[nouns[-1] + 1]), link):
        end = nouns[-1] + 1 + (clause[nouns[-1] + 1] in _IDLE_HEADS)
    return end if end > head else start


def _joins_looks(clause: Sequence[Token], place: int) -> bool:
    """Whether a small word stands between looks and a noun: "the green low table"."""
    return place > 0 and is_look(str(clause[place - 1])) and clause[place] in _BEFORE_A_NOUN


def _is_idle(word: str, link: str) -> bool:
    """Whether a word after a noun is no part of its name: "the lamp standing", "where the kettle lives"."""
    return word.endswith(_IDLE_ENDINGS) or word in _IDLE_HEADS or (word[-1] == "s" and link.endswith("where"))


def _phrase(tokens: Sequence[Token]) -> Phrase:
    words = [token for token in tokens if token not in {*cues.DETERMINERS, *cues.ANY, "of", "first", "ones"}]
    words = [word for word in words if "#" in str(word)][:1] or words
    *before, head = [*words, ONE] if tokens[-1] in (ONE, "ones") or not words else words
    if (
        before
        and isinstance(before[-1], Noun)
        and (head in _IDLE_HEADS or (str(head) == "room" and before[-1].name in ROOMS))
    ):
        *before, head = before
    is_any = any(token in {*cues.ANY, "of", "first"} for token in tokens)
    phrase = Phrase(str(head), isinstance(head, Noun), is_any=is_any, is_owned=tokens[0] in cues.OWNED)
    whole = " ".join(str(word) for word in (*before, head) if not _describes(word)) or str(head)
    if isinstance(head, Noun):
        phrase.noun, phrase.is_any = head.name, is_any or head.is_plural
        phrase.is_exact = head.said.removesuffix("s").endswith(f" {head.name}")
        phrase.usual_room = next((room for room in ROOMS if head.said.startswith(f"{room} ")), "")
    elif head != ONE:
        phrase.noun, phrase.is_any = whole, is_any or tokens[0] not in cues.DETERMINERS
        before = list(filter(_describes, before))
    for word in before:
        if isinstance(word, Noun) or word in _CHILDREN:  # "the bedroom window", "the sofa cushion"
            phrase.relations.append(
                Relation("of", [Phrase(word.name if isinstance(word, Noun) else "child's room")])
            )
            phrase.compound = whole
        elif word not in cues.FILLERS:
            phrase.modifiers.append(word)
    return phrase


def _describes(word: Token) -> bool:
    return isinstance(word, str) and (word in (*_BEFORE_A_NOUN, NON) or is_look(word))
