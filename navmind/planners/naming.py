"""Which thing on a map a person's words mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from navmind.core.errors import InputError, NoRoute, suggest
from navmind.core.labels import head_word, noun_phrase
from navmind.core.records import CognitiveMap, SceneObject
from navmind.formats.thinking import strip_thinking
from navmind.mapping.cognitive_map import Entity
from navmind.mapping.descriptions import describe
from navmind.mapping.queries import MAX_WORDS_CHARS, plain, split_query
from navmind.mapping.referents import read_description, referents
from navmind.mapping.regions import ROOM_KINDS
from navmind.planners.ranking import rank
from navmind.world2mind.recognition.matching import FOUND, Matcher, bare_noun
from navmind.world2mind.reconstruction.scene import Instance

if TYPE_CHECKING:
    from navmind.models.chat import Chat

_ANY = re.compile(r"^(?:an?|any|some|(?:the )?(?:nearest|closest)) ")
# Other ways of saying what `referents` reads.
_SPELLINGS = (
    (r",? please$", ""),
    (r"^(?:the )?(?:nearest|closest) (.+?) to ", r"the \1 nearest "),
    (rf"{_ANY.pattern}|^(?:(?:the|my|our) )?", "the "),
    (r"^the (?:bigg(?:er|est)|big|large) ", "the largest "),
    (r"^the (?:small|little) ", "the smallest "),
    (r" (?:that|which) is ", " "),
    (
        r" (?:nearest(?: to)?|closest(?: to)?|close to|next to|near|beside|by|at) (?:the |a |my )?",
        " nearest the ",
    ),
    (r" (?:f[au]rthest|far)(?: away)? from (?:the |a |my )?", " farthest from the "),
    (r" on(?: top of)? (?:the |a |my )?", " on the "),
)
_AS_GOOD = 0.7  # of the best fit
_LISTED = 12
_REPLY_TOKENS = 1024


class Names:
    """Finds the objects that words mean. ``chat`` is asked only where the rules cannot tell.

    With a ``matcher``, labels are uncertain: its things are ranked by evidence, and the best one is meant.
    """

    def __init__(
        self,
        cognitive_map: CognitiveMap,
        entities: Sequence[Entity],
        seen: Sequence[Instance],
        chat: Chat | None,
        matcher: Matcher | None = None,
    ) -> None:
        self._seen, self._chat = seen, chat
        self._is_ranked, self._matcher = matcher is not None, matcher or Matcher(seen)
        self._landmarks = [entity.thing for entity in entities if entity.is_landmark]
        region_of = {id: region for region in cognitive_map.regions for id in region.landmarks}
        self._regions = {entity.thing.id: region_of[entity.landmark] for entity in entities}

    def ends(self, query: str) -> tuple[str, str]:
        """The words for a query's start and goal."""
        _check_length(query)
        if ends := split_query(query):
            return ends
        if self._chat:
            return f"the start in this request: {query}", f"the goal in this request: {query}"
        raise NoRoute(f"cannot tell the start from the goal in {query!r}. Write 'from the sofa to the bed'.")

    def choices(self, words: str, guess: bool = False) -> list[SceneObject]:
        """The one thing that is meant; or for "a sink", all that would do, the likeliest first.

        With ``guess``, words that fit several things or none get the best candidate, if there is any.
        """
        _check_length(words)
        said = plain(words)
        fitting, spelt = self._fitting(said), _spelt(said)
        if self._is_ranked and not guess:
            fitting = [_as_asked(thing, spelt) for thing in fitting]
        if fitting and _ANY.match(said):
            return fitting
        if len(fitting) == 1 or (fitting and self._is_ranked):
            return fitting[:1]
        if self._chat and (chosen := self._ask(self._chat, words, fitting or self._seen)):
            return [chosen]
        if guess and (best := self._ranked(spelt, fitting or self._matcher.things) or fitting):
            return best[:1]
        if fitting:
            listed = "; ".join(self._lines(fitting[:_LISTED])) + ("; ..." if len(fitting) > _LISTED else "")
            raise NoRoute(
                f"{words!r} fits {len(fitting)} things. Say which, in words or by its #number: {listed}"
            )
        raise NoRoute(f"nothing on the map fits {words!r}.{self._advice(spelt)}")

    def _advice(self, words: str) -> str:
        noun, _, region = words.removeprefix("the ").partition(" in the ")
        if (region and not self._in_region(region)) or noun in ROOM_KINDS:
            regions = sorted({region.label for region in self._regions.values()})
            return f" Its regions are: {', '.join(regions) or 'none'}"
        labels = sorted({thing.label for thing in self._seen})
        hint = suggest(head_word(noun) if head_word(noun) in labels else noun, labels)
        return f"{hint} It has: {', '.join(labels) or 'no objects'}"

    def _fitting(self, words: str) -> list[SceneObject]:
        if number := re.search(r"#(\d+)", words):
            return [thing for thing in self._matcher.things if thing.id == int(number[1])]
        words = _spelt(words)
        if (inside := self._in_region(noun := words.removeprefix("the "))) or noun in ROOM_KINDS:
            by_size = sorted(inside, key=lambda thing: thing.box.area)  # so each region keeps its largest
            return list({self._regions[thing.id].id: thing for thing in by_size}.values())
        words, _, region = words.partition(" in the ")
        things = self._in_region(region) if region else self._matcher.things
        if self._is_ranked:
            return self._ranked(words, things, FOUND)
        fitting = referents(words, things)
        # "The chair" is the one plain chair, though an armchair is a chair too.
        exact = [thing for thing in fitting if f"the {noun_phrase(thing.label)}" == words]
        return exact if len(exact) == 1 else fitting

    def _ranked(self, words: str, things: Sequence[SceneObject], least: float = 0.0) -> list[SceneObject]:
        """Those of ``things`` that fit about as well as any, the best first."""
        every, ids = self._matcher.things, {thing.id for thing in things}
        weights = rank(words, every, self._matcher.chances, least) * [thing.id in ids for thing in every]
        good = _AS_GOOD * weights.max(initial=0)
        return [every[row] for row in np.argsort(-weights, kind="stable") if weights[row] > good]

    def _in_region(self, name: str) -> list[SceneObject]:
        ids = {id for id, region in self._regions.items() if region.label == name}
        return [thing for thing in self._seen if thing.id in ids]

    def _lines(self, things: Sequence[SceneObject]) -> list[str]:
        descriptions = describe(self._landmarks, self._seen, things)
        return [
            "#{} {} ({}at x {:.1f}, z {:.1f})".format(
                thing.id,
                next(iter(descriptions[thing.id]), thing.label),
                f"{self._regions[thing.id].label}, " if thing.id in self._regions else "",
                *thing.box.centre,
            )
            for thing in things
        ]

    def _ask(self, chat: Chat, words: str, things: Sequence[SceneObject]) -> SceneObject | None:
        prompt = "\n".join(
            [
                "These things are in a home. Positions are in metres.",
                *self._lines(things),
                f"Which of them is meant by: {words}",
                "Answer with # and its number, or with 'none' if you cannot tell.",
            ]
        )
        reply = chat.submit([{"role": "user", "content": prompt}], _REPLY_TOKENS).result()
        if reply.error:
            raise InputError(f"the language model could not be asked: {reply.error}")
        answer = strip_thinking(reply.text)
        numbers = set(re.findall(r"(?:#|^)(\d{1,9})", answer))
        return next((thing for thing in things if numbers == {str(thing.id)}), None)


def _spelt(words: str) -> str:
    for pattern, spelling in _SPELLINGS:
        words = re.sub(pattern, spelling, words, count=1)
    return words


def _as_asked(thing: SceneObject, words: str) -> SceneObject:
    """Relabel an object with the noun that found it: a foosball table may be labelled a desk."""
    parts = read_description(words.partition(" in the ")[0])
    if parts is None or "#" in words or parts[1] in (*ROOM_KINDS, "room"):
        return thing
    noun = noun_phrase(bare_noun(parts[1]))
    is_its_label = noun_phrase(thing.label).endswith(noun)
    return thing if is_its_label else thing.model_copy(update={"label": noun})


def _check_length(words: str) -> None:
    if len(words) > MAX_WORDS_CHARS:
        raise NoRoute(f"a description of {len(words):,} characters is past the limit of {MAX_WORDS_CHARS:,}")
