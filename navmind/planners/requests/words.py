"""From a request's text to tokens, in which the known names of things and rooms are found."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Union

from rapidfuzz import process
from rapidfuzz.distance import OSA

from navmind.core.labels import CANONICAL, head_word, is_structure, singular
from navmind.core.records import DOORWAY
from navmind.planners.requests.cues import DETERMINERS, FUNCTION_WORDS
from navmind.planners.requests.looks import is_look
from navmind.world2mind.perception.vocabulary import WORDS
from navmind.world2mind.rooms.names import ROOM_NAMES, UNNAMED

FRONT_DOOR = "front door"
ROOMS = (*ROOM_NAMES, UNNAMED)
# Looser than the synonyms of `core.labels`, which decide scores and datasets: a tap leads to a sink.
_OTHER_NAMES = {
    "living room": "lounge, sitting room, family room, front room, living area",
    "dining room": "dining area",
    "bathroom": "restroom, washroom, powder room",
    "library": "reading room",
    "office": "study, home office",
    "laundry": "laundry room, utility room",
    "hall": "hallway, corridor, passage, passageway",
    "entrance": "entry, entryway, foyer, lobby, vestibule, entrance hall, front hall",
    "child's room": "nursery, playroom, kid's room, kid's bedroom, children's room, children's bedroom, "
    "child's bedroom",
    "en suite": "en suite bathroom, master bathroom",
    FRONT_DOOR: "main door, entrance door, entry door, outside door",
    DOORWAY: "arch, opening, threshold",
    "armchair": "easy chair, recliner",
    "coat rack": "coat stand, coat hook, hat stand",
    "doormat": "welcome mat",
    "fireplace": "hearth, mantelpiece",
    "floor lamp": "standing lamp, standard lamp",
    "kitchen island": "island",
    "laptop": "notebook computer",
    "microwave": "microwave oven",
    "monitor": "computer, pc, computer screen",
    "picture": "artwork, photo, poster",
    "pot": "pan, saucepan",
    "range hood": "cooker hood, extractor fan, extractor hood",
    "refrigerator": "freezer",
    "sideboard": "buffet, credenza",
    "sink": "tap, faucet",
    "stove": "hob, cooktop",
    "table lamp": "bedside lamp",
    "toilet": "loo",
    "toilet paper": "toilet roll, loo roll",
    "toy chest": "toy box",
    "trash can": "rubbish bin, dustbin, wastebasket, garbage, trash",
    "tv": "telly",
    "wardrobe": "closet",
}
_CONTRACTIONS = (
    (r"\bcan'?t\b|\bcannot\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|(?<=\bdo)nt\b", " not"),
    (r"\b(where|what|it|that|there|he|she)'s\b|\b(where|what)s\b", r"\1\2 is"),
    (r"\bi'?m\b", "i am"),
    (r"'re\b", " are"),
    (r"\([^()]*\bat x -?\d[^()]*\)", ""),  # as a refusal lists a candidate
    (r"\bgoto\b", "go to"),
    (r"\b(\w)\.(\w)\b\.?", r"\1\2"),
    (r"\b(red|blue?|green|yellow|gr[ae]y|brown|pink|black)(?:dish|-?ish)\b", r"\1"),
    (r"\bblu\b", "blue"),
    (r"'(?:d|ll|ve)\b|(?<=\blet)'s\b", ""),
)
_TOKEN = re.compile(r"(?:\b(?:room|doorway) )?#\d{1,9}|'s\b|[^\W_]+|[,.;!?()—–]")
_LONGEST_NAME = 6
_SHORTEST_TYPO, _TWO_SLIPS_FROM = 3, 7


@dataclass(frozen=True)
class Noun:
    """A known name of a thing or a room, or a number such as "#7"."""

    name: str
    said: str
    is_plural: bool = False

    def __str__(self) -> str:
        return self.said


Token = Union[str, Noun]


def split(text: str) -> list[str]:
    """Words and punctuation marks, in lower case and without contractions."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("’", "'").split())
    for contraction, whole in _CONTRACTIONS:
        text = re.sub(contraction, whole, text)
    return _TOKEN.findall(text.replace(" - ", ", "))


def _key(words: Sequence[str]) -> str:
    """The same for "book shelves" and "bookshelf"."""
    return "".join(singular(re.sub("lves$", "lf", word)) for word in words if word != "'s")


def _run(tokens: Sequence[Token]) -> Iterator[Token]:
    return takewhile(lambda token: token not in FUNCTION_WORDS and str(token)[0].isalpha(), tokens)


def common_names() -> dict[str, str]:
    """The label or the kind of room for each name that any home's things may go by."""
    names = {name: name for name in (*WORDS, *ROOMS, FRONT_DOOR)}
    names |= {other: name for name, others in _OTHER_NAMES.items() for other in others.split(", ")}
    # "Kitchen sink" says where, too.
    return names | {
        said: name for said, name in CANONICAL.items() if said.removesuffix(f" {name}") not in ROOMS
    }


class Lexicon:
    """The names that a place has, and those of things that a home might have."""

    def __init__(self, labels: Iterable[str]) -> None:
        is_look("")  # loads the colours now, so that no request waits for them
        own = sorted({*labels, DOORWAY})
        names = common_names() | {label: label for label in own}
        heads = {head: head for head in map(head_word, (*WORDS, *own)) if head not in FUNCTION_WORDS}
        spelt = [(split(said), name) for said, name in (heads | names).items() if not is_structure(name)]
        self._names = {_key(words): name for words, name in spelt}
        nouns = [
            form for words, _ in spelt for word in (*words, "".join(words)) for form in (word, f"{word}s")
        ]
        self._nouns = dict.fromkeys([*(word for label in own for word in split(label)), *nouns])
        self._words = [*self._nouns, *sorted(FUNCTION_WORDS)]

    def corrected(self, words: Sequence[str], is_word: Callable[[str], bool | None]) -> list[str]:
        """The words without their typos. ``is_word`` gives ``None`` if it has no dictionary."""
        mended: list[str] = []
        for before, word, after in zip(["", *words], words, [*words[1:], ""]):
            close = self._close_to(word)
            if close and after and _key([close, after]) in self._names:  # "filling cabinet"
                word, close = close, None
            # A short word with one letter changed is often another word: soak and soap.
            if (
                close
                and len(close) == len(word) <= 4
                and sorted(close) != sorted(word)
                and before not in DETERMINERS
            ):
                close = None
            if close and (known := is_word(word)) is not True:
                # With no dictionary, only what stands where a noun should is taken for a misspelt one.
                is_a_noun = close in self._nouns and bool(DETERMINERS & {*mended[-2:]} or len(words) <= 2)
                is_a_noun &= len(close) != len(word) or sorted(close) == sorted(word)  # not soda, for sofa
                word = close if known is False or (is_a_noun and len(word) > _SHORTEST_TYPO) else word
            mended.append(word)
        return mended

    def tokens(self, words: Sequence[str]) -> list[Token]:
        """The words, with each longest known name as one `Noun`."""
        tokens: list[Token] = []
        start = 0
        while start < len(words):
            ends = range(min(start + _LONGEST_NAME, len(words)), start, -1)
            found = ((noun, end) for end in ends if (noun := self._noun(words[start:end])))
            token, start = next(found, (words[start], start + 1))
            tokens.append(token)
        # "The bedroom's window" has no verb, and "the stove's hot" has.
        return [
            "is" if token == "'s" else token
            for at, token in enumerate(tokens)
            if token != "'s" or not any(isinstance(one, Noun) for one in _run(tokens[at + 1 :]))
        ]

    def _noun(self, words: Sequence[str]) -> Noun | None:
        said = " ".join(words)
        if len(words) == 1 and "#" in said:
            return Noun(said, said)
        name = self._names.get(_key(words))
        if not name or words[0] in DETERMINERS or "'s" in (words[0], words[-1]):
            return None
        return Noun(name, said, is_plural=said.endswith("s") and not name.endswith("s") and "of" not in words)

    def _close_to(self, word: str) -> str | None:
        if len(word) < _SHORTEST_TYPO or not word.isalpha():
            return None
        if word in FUNCTION_WORDS or word in self._nouns or _key([word]) in self._names or is_look(word):
            return None
        slips = 1 + (len(word) >= _TWO_SLIPS_FROM)
        found = process.extract(word, self._words, scorer=OSA.distance, score_cutoff=slips, limit=None)
        # The first letter is seldom mistyped, and swapped letters often are.
        close = [
            (far, sorted(one) != sorted(word), rank, one) for one, far, rank in found if one[0] == word[0]
        ]
        return min(close)[-1] if close else None
