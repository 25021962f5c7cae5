"""How likely each thing in a place is to be the one that a phrase means."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from navmind.core.errors import InputError
from navmind.core.labels import is_background, noun_phrase
from navmind.core.records import DOORWAY
from navmind.planners.requests.cues import FUNCTION_WORDS
from navmind.planners.requests.looks import SHADES, Looks, colour_word, is_look
from navmind.planners.requests.phrases import NON, SIZE_OF, Phrase
from navmind.planners.requests.relations import MISSED, by_relation, by_size
from navmind.planners.requests.table import PlaceTable
from navmind.planners.requests.uses import kinds_for
from navmind.planners.requests.words import FRONT_DOOR, ROOMS
from navmind.world2mind.recognition.matching import FOUND, KINDRED, Matcher
from navmind.world2mind.rooms.names import KIND_OF, UNNAMED

_SURE, _OVERHEAD_M, _AT_A_DOORWAY_M = 0.9, 1.8, 0.15
_LEAST_COLOUR, _AS_COLOURED = 0.28, 0.5
_FAINTLY = 0.26  # an entrance is a hall only where there is no other
_ANYTHING = ("thing", "object", "item", "unit", "appliance", "furniture")
_ADJECTIVE_ENDINGS = ("y", "ed", "ful", "ous", "ish", "ble", "al", "est")


@dataclass
class Notes:
    """What was learnt while one request was read."""

    least: float = FOUND
    """The chance from which a thing counts as being there. With 0, the reading is a guess."""
    remarks: list[str] = field(default_factory=list)
    """Sentences for the user, on words that were not taken literally."""
    hindrance: str = ""
    """Why the sentence encoder could not be asked."""
    weighed: dict[int, tuple[Phrase, np.ndarray]] = field(default_factory=dict)
    """By its id, each phrase so far and its weights."""
    asked_as: dict[int, str] = field(default_factory=dict)
    """By row, the noun that found a thing whose label is uncertain."""


class Meanings:
    def __init__(self, table: PlaceTable, matcher: Matcher, looks: Looks | None) -> None:
        self._table, self._matcher, self._looks = table, matcher, looks
        self._labels = np.array([noun_phrase(thing.label) for thing in table.things], object)

    def weights(self, phrase: Phrase, notes: Notes) -> np.ndarray:
        """A weight for each row of the table. All are 0 if nothing fits."""
        if id(phrase) not in notes.weighed:  # or each second reading would double the work under it
            notes.weighed[id(phrase)] = phrase, self._in_any_reading(phrase, notes)
        return notes.weighed[id(phrase)][1]

    def _in_any_reading(self, phrase: Phrase, notes: Notes) -> np.ndarray:
        weights = self._described(phrase, notes)
        if not weights.any() and phrase.compound:
            relations = [one for one in phrase.relations if one.name != "of" or one.anchors[0].is_room]
            whole = replace(phrase, noun=phrase.compound, is_known=False, relations=relations)
            weights = self._described(whole, notes) if relations != phrase.relations else weights
        if (
            not (weights.any() or phrase.is_known)
            and phrase.relations[:1]
            and phrase.relations[0].name == "of"
        ):
            weights = self.weights(phrase.relations[0].anchors[0], notes)  # "the arm of the sofa"
        return np.max([weights, *(self.weights(other, notes) for other in phrase.alternatives)], axis=0)

    def _described(self, phrase: Phrase, notes: Notes) -> np.ndarray:
        weights, modifiers = self._named(phrase, notes)
        if not weights.any():
            return weights
        for word in filter(is_look, modifiers):
            fits = self._by_look(word, weights, notes)
            weights = weights * (np.less(fits, _AS_COLOURED) if NON in phrase.modifiers else fits)
        # "The largest plant in the kitchen" is the largest of those there.
        rooms = [one for one in phrase.relations if one.name in ("in", "of") and one.anchors[0].is_room]
        for relation in (*rooms, *(one for one in phrase.relations if one not in rooms)):
            anchors = [self.weights(anchor, notes) for anchor in relation.anchors]
            name = "with" if relation.name == "of" and phrase.is_room else relation.name
            fits = by_relation(self._table, name, weights, anchors, notes.least)
            weights = weights * (fits < FOUND * weights) if relation.is_denied else fits
        for size in {SIZE_OF[word] for word in modifiers if word in SIZE_OF} - {"farthest"}:
            weights = by_size(self._table, size, weights * _SURE / max(weights.max(), MISSED))
        return weights

    def _named(self, phrase: Phrase, notes: Notes) -> tuple[np.ndarray, list[str]]:
        """The weights by the noun alone, and the modifiers that are still to be used."""
        if "#" in phrase.noun:
            return np.array([number == phrase.noun for number in self._table.numbers], float), []
        if phrase.noun in _ANYTHING and phrase.relations:
            return _SURE * np.array(
                [not is_background(one.label) and one.id >= 0 for one in self._table.things]
            ), []
        sizes = [word for word in phrase.modifiers if word in SIZE_OF]
        looks = [word for word in phrase.modifiers if is_look(word)]
        others = [word for word in phrase.modifiers if word not in (*sizes, *looks, NON)]
        # An unknown noun before a known one makes another thing: a pool table is no table.
        is_compound = any(
            not word.endswith(_ADJECTIVE_ENDINGS) and word not in FUNCTION_WORDS for word in others
        )
        if phrase.is_known and not is_compound:
            nouns = [phrase.noun]
            if others:
                notes.remarks.append(f"Ignored {' '.join(others)!r}.")
        elif phrase.is_room:
            nouns = []
        else:
            nouns = self._unknown(" ".join([*others, phrase.noun]), phrase.is_purpose, notes)
        if (
            self._matcher.embeds and looks and not (phrase.is_room or NON in phrase.modifiers)
        ):  # which knows materials too
            nouns, looks = [" ".join([*looks, noun]) for noun in nouns], []
        chances = [self._chances(noun) for noun in nouns]
        if phrase.is_exact and not self._table.is_uncertain and phrase.noun in self._labels:
            chances = [one * (self._labels == phrase.noun) for one in chances]
        for noun, its_chances in zip(nouns, chances if self._table.is_uncertain else ()):
            notes.asked_as.update(
                dict.fromkeys(np.flatnonzero(its_chances >= FOUND).tolist(), noun.partition(" in the ")[0])
            )
        named = np.max([np.zeros(len(self._labels)), *chances], axis=0)
        if not nouns and notes.least:
            return named, []
        may_be = (named >= notes.least) & ((named > 0) | (np.arange(len(named)) < len(self._table.objects)))
        named = may_be * (named + MISSED) * _SURE / (named.max(initial=0) + MISSED)
        return named, [*looks, *sizes]

    def _unknown(self, words: str, is_purpose: bool, notes: Notes) -> list[str]:
        """The known nouns for other words; or the words themselves, if an object's image fits them."""
        is_short = len(words.split()) <= 2
        may_be_seen = self._matcher.embeds and (is_short or not is_purpose)
        if may_be_seen and self._chances(words).max(initial=0) >= notes.least:
            return [words]
        if not notes.least:
            return []
        try:
            kinds = kinds_for(words, is_purpose, lambda noun: self._chances(noun).max(initial=0) >= FOUND)
        except InputError as error:
            notes.hindrance = str(error)
            return []
        if kinds:
            notes.remarks.append(f"Took {words!r} to mean {' or '.join(kinds)}.")
        return kinds

    def _chances(self, noun: str) -> np.ndarray:
        table, labels = self._table, self._labels
        kind, _, room = noun.partition(" in the ")
        if room:
            return self._chances(kind) * table.inside[:, self._chances(room)[table.is_room] > 0].any(axis=1)
        if noun in ROOMS:
            kinds = np.array([KIND_OF.get(thing.label) for thing in table.things], object)
            is_named = np.array([thing.label == noun or noun == UNNAMED for thing in table.things], bool)
            if noun in KIND_OF and not (is_named & table.is_room).any() and noun != "en suite":
                return self._chances(KIND_OF[noun]) * (noun == "entrance")
            return table.is_room * np.maximum(
                is_named, (_FAINTLY if noun == "hall" else KINDRED) * (kinds == noun)
            )
        chances = np.zeros(len(labels))
        chances[: len(table.objects)] = self._matcher.chances("door" if noun == FRONT_DOOR else noun)
        is_a_doorway = (labels == DOORWAY) & ~table.is_room
        if noun == FRONT_DOOR:
            for row in np.flatnonzero(is_a_doorway).tolist():
                chances[table.gaps_m(row).max(axis=1) < _AT_A_DOORWAY_M] = 0
            halls = self._chances("hall")[table.is_room] > 0
            return chances * np.where(table.inside[:, halls].any(axis=1), 1, KINDRED)
        if noun in ("door", DOORWAY):
            return np.maximum(chances, is_a_doorway * (1 if noun == DOORWAY else KINDRED))
        if not self._table.is_uncertain:
            name = noun_phrase(noun)
            if (labels == name).any():  # a plain chair will not do for an office chair
                chances *= [label.endswith(name) for label in labels]
            is_overhead = (table.bottoms > table.floor_y + _OVERHEAD_M) & (labels != name)
            chances *= ~is_overhead if (chances * ~is_overhead).any() else 1
        return chances

    def _by_look(self, word: str, weights: np.ndarray, notes: Notes) -> np.ndarray | float:
        if self._looks is None or not (word in SHADES or colour_word(word)):
            notes.remarks.append(f"Ignored {word!r}, which this place's memory does not show.")
            return 1.0
        fits = np.zeros(len(weights))
        for row in np.flatnonzero(weights):
            fits[row] = self._looks.fit(word, self._table.things[row])
        return (fits >= max(_LEAST_COLOUR, _AS_COLOURED * fits.max())) * fits / max(fits.max(), MISSED)
