"""Reading a request in one place: which things it means, or why that cannot be told."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from navmind.core.errors import InputError, NoRoute, suggest
from navmind.core.labels import is_background, noun_phrase
from navmind.core.records import DOORWAY, SceneObject
from navmind.formats.thinking import strip_thinking
from navmind.mapping.queries import MAX_WORDS_CHARS, split_query
from navmind.models.sentences import sentence_encoder
from navmind.planners.requests.grammar import Request, parse
from navmind.planners.requests.looks import Looks
from navmind.planners.requests.meanings import Meanings, Notes
from navmind.planners.requests.phrases import SIZE_OF, Phrase
from navmind.planners.requests.table import PlaceTable
from navmind.planners.requests.wording import Reading, Wording
from navmind.planners.requests.words import FRONT_DOOR, ROOMS, Lexicon, split
from navmind.world2mind.recognition.matching import Matcher, bare_noun

if TYPE_CHECKING:
    from navmind.models.chat import Chat

_AS_GOOD, _WOULD_DO = 0.7, 0.3  # of the best fit: for the one that is meant, and for any of a kind
_MOST_CLAUSES = 12
_REPLY_TOKENS = 1024
_ONE_END = ("the start in this request: ", "the goal in this request: ")  # for a language model alone


class RequestReader:
    """Reads requests. ``chat`` is asked only where the rules cannot tell. Threads may share one."""

    def __init__(
        self,
        table: PlaceTable,
        landmarks: Sequence[SceneObject],
        matcher: Matcher,
        looks: Looks | None = None,
        chat: Chat | None = None,
    ) -> None:
        self.table, self._chat = table, chat
        self._meanings = Meanings(table, matcher, looks)
        self._lexicon = Lexicon(word for one in table.objects for word in (one.label, *one.label_scores))
        self._seen = [
            thing for thing in table.objects if thing.is_on_the_map and not is_background(thing.label)
        ]
        self.wording = Wording(table, landmarks, self._seen)

    def ends(self, query: str) -> tuple[str, str]:
        """The words for a query's start and goal."""
        _check_length(query)
        if ends := split_query(query):
            return ends
        if self._chat:
            return _ONE_END[0] + query, _ONE_END[1] + query
        raise NoRoute(f"cannot tell the start from the goal in {query!r}. Write 'from the sofa to the bed'.")

    def read(self, words: str, guess: bool = False, asks: bool = True) -> Reading:
        """Read a request, and raise `NoRoute` if it fits nothing, or several things.

        With ``guess``, the best candidate serves. Without ``asks``, no language model is asked.
        """
        _check_length(words)
        said, notes = [] if self._chat and words.startswith(_ONE_END) else split(words), Notes()
        spelt = said if guess else self._lexicon.corrected(said, _is_word)
        notes.remarks += [f"Read {typo!r} as {word!r}." for typo, word in zip(said, spelt) if typo != word]
        request = parse(self._lexicon.tokens(spelt))
        if request.other_storey:
            raise NoRoute(f"{words!r} says {request.other_storey!r}, and the tour showed only one storey")
        if len(request.via) + len(request.avoid) > _MOST_CLAUSES:
            raise NoRoute(f"the request names more than the limit of {_MOST_CLAUSES} things to pass or avoid")
        via = [self._on_the_way(phrase, notes) for phrase in request.via]
        avoid = [thing for phrase in request.avoid for thing in self._avoided(phrase, notes)]
        phrase, goals, is_settled = self._goals(request, via, notes)
        if (
            not is_settled
            and asks
            and self._chat
            and (chosen := self._ask(self._chat, words, goals or self._seen))
        ):
            goals, is_settled = [chosen], True
            notes.remarks.append("The language model chose the goal.")
        if not is_settled and guess and phrase:
            goals = goals or self._things(self._meanings.weights(phrase, Notes(least=0)), _AS_GOOD)
            goals, is_settled = goals[:1], bool(goals)
        if not is_settled:
            raise (
                self.wording.ambiguous(words, request, goals)
                if goals
                else self._unfound(words, request, notes)
            )
        is_farthest = phrase is not None and any(SIZE_OF.get(word) == "farthest" for word in phrase.modifiers)
        goals = goals if guess else [self._as_asked(goal, notes) for goal in goals]
        return Reading(goals, via, avoid, is_farthest, list(dict.fromkeys(notes.remarks)))

    def _goals(
        self, request: Request, via: Sequence[Sequence[SceneObject]], notes: Notes
    ) -> tuple[Phrase | None, list[SceneObject], bool]:
        """The first reading of the goal that fits anything, its things, and whether any of them would do."""
        barred = [self._meanings.weights(phrase, Notes()) for phrase in (*request.excepted, *request.avoid)]
        for phrase in request.goals:
            weights = self._meanings.weights(phrase, notes)
            for others in barred:
                weights = weights * (others <= _AS_GOOD * others.max(initial=0))
            if not weights.any():
                continue
            usual = [
                thing for thing in self.table.things if thing.id < 0 and thing.label == phrase.usual_room
            ]
            for nearby in (usual, *reversed(via)):
                if phrase.noun == "room" or not phrase.is_room:
                    weights = self._preferring(weights, nearby)
            is_free = (
                phrase.is_any or bool(phrase.alternatives) or "farthest" in map(SIZE_OF.get, phrase.modifiers)
            )
            is_kind = is_free and not self.table.is_uncertain and not phrase.relations
            goals = self._things(weights, _WOULD_DO if is_kind else _AS_GOOD)
            if self.table.is_uncertain and not is_free and goals[0].id >= 0:
                return phrase, goals[:1], True
            return (
                phrase,
                goals,
                is_free or self._are_one_place(phrase, goals, [one for some in via for one in some]),
            )
        return next(iter(request.goals), None), [], False

    def _preferring(self, weights: np.ndarray, nearby: Sequence[SceneObject]) -> np.ndarray:
        """Only those that share a room with one of these, if any does."""
        rows = [self.table.row_of[thing.id] for thing in nearby]
        there = weights * self.table.inside[:, self.table.inside[rows].any(axis=0)].any(axis=1)
        return there if there.max() > _WOULD_DO * weights.max() else weights

    def _are_one_place(
        self, phrase: Phrase, goals: Sequence[SceneObject], passed: Sequence[SceneObject]
    ) -> bool:
        """Whether it matters little which is taken, as with the lamps on both sides of a bed."""
        there, before = ([self.table.row_of[one.id] for one in things] for things in (goals, passed))
        is_placed = any(not one.anchors[0].is_room or goals[0].id < 0 for one in phrase.relations)
        rooms = self.table.inside[there].all(axis=0) & (is_placed | self.table.inside[before].any(axis=0))
        comes_next = bool(passed) and goals[0].label == DOORWAY
        return len(goals) == 1 or phrase.noun == "hall" or comes_next or bool(rooms.any())

    def _on_the_way(self, phrase: Phrase, notes: Notes) -> list[SceneObject]:
        share = _WOULD_DO if phrase.noun == "door" else _share(phrase)  # what one walks through is a doorway
        if things := self._things(self._meanings.weights(phrase, notes), share):
            return things
        raise self._unfound(str(phrase), Request([phrase]), notes, " to go by")

    def _avoided(self, phrase: Phrase, notes: Notes) -> list[SceneObject]:
        if things := self._things(self._meanings.weights(phrase, notes), _share(phrase)):
            return things
        if phrase.relations and not phrase.is_known:  # "the spill in the kitchen"
            return self._avoided(phrase.relations[-1].anchors[0], notes)
        if not phrase.is_known or "#" in phrase.noun:
            raise self._unfound(str(phrase), Request([phrase]), notes, " to keep away from")
        notes.remarks.append(f"Nothing on the map fits {str(phrase)!r}, so it is not avoided.")
        return []

    def _things(self, weights: np.ndarray, share: float) -> list[SceneObject]:
        """Those that fit at least that share as well as any, the best first."""
        rows = np.argsort(-weights, kind="stable")
        return [self.table.things[row] for row in rows[weights[rows] > share * weights.max(initial=0)]]

    def _as_asked(self, thing: SceneObject, notes: Notes) -> SceneObject:
        """Relabel an object with the noun that found it: a foosball table may be labelled a desk."""
        noun = noun_phrase(bare_noun(notes.asked_as.get(self.table.row_of[thing.id], "")))
        is_its_label = thing.id < 0 or noun_phrase(thing.label).endswith(noun) or noun == FRONT_DOOR
        return thing if is_its_label else thing.model_copy(update={"label": noun})

    def _unfound(self, words: str, request: Request, notes: Notes, purpose: str = "") -> NoRoute:
        """The refusal, with the things of the kind that was named, if it is only the rest that fits none."""
        phrase = request.goals[0] if request.goals else Phrase("", is_known=False)
        kin = self._meanings.weights(Phrase(phrase.noun), Notes()) if phrase.is_known else np.zeros(0)
        rooms = [one.anchors[0] for one in phrase.relations if one.anchors[0].is_room]
        if phrase.noun in ROOMS or any(not self._meanings.weights(room, Notes()).any() for room in rooms):
            advice = f"Its rooms are: {', '.join(sorted({one.label for one in self.table.rooms})) or 'none'}"
        else:
            labels = sorted({thing.label for thing in self._seen})
            hint = "" if phrase.is_known else suggest(phrase.noun, labels)
            advice = f"{hint} It has: {', '.join(labels) or 'no objects'}".strip()
        hindrance = f". Besides, {notes.hindrance}" if notes.hindrance else ""
        candidates = [] if purpose else self.wording.candidates(request, self._things(kin, _WOULD_DO))
        return NoRoute(f"nothing on the map fits {words!r}{purpose}. {advice}{hindrance}", candidates)

    def _ask(self, chat: Chat, words: str, things: Sequence[SceneObject]) -> SceneObject | None:
        prompt = "\n".join(
            [
                "These things are in a home. Positions are in metres.",
                *self.wording.lines(things),
                f"Which of them is meant by: {words}",
                "Answer with # and its number, or with 'none' if you cannot tell.",
            ]
        )
        reply = chat.submit([{"role": "user", "content": prompt}], _REPLY_TOKENS).result()
        if reply.error:
            raise InputError(f"the language model could not be asked: {reply.error}")
        if reply.cut_off:  # a number in it may be only one that the model was weighing
            return None
        numbers = set(re.findall(r"(?:#|^)(\d{1,9})", strip_thinking(reply.text)))
        named = {self.table.numbers[self.table.row_of[one.id]].partition("#")[2]: one for one in things}
        return named.get(numbers.pop()) if len(numbers) == 1 else None


def _share(phrase: Phrase) -> float:
    return _WOULD_DO if phrase.is_any and not phrase.relations else _AS_GOOD


def as_start(refusal: NoRoute) -> NoRoute:
    """The same refusal, of a route's start."""
    return NoRoute(refusal, [one.model_copy(update={"end": "start"}) for one in refusal.candidates])


def _is_word(word: str) -> bool | None:
    try:
        return sentence_encoder().is_word(word)
    except InputError:
        return None


def _check_length(words: str) -> None:
    if len(words) > MAX_WORDS_CHARS:
        raise NoRoute(f"a description of {len(words):,} characters is past the limit of {MAX_WORDS_CHARS:,}")
