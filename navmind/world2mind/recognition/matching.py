"""The chance that each recognised instance is what some words name, without the tour or its networks."""

from __future__ import annotations

import base64
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import filterfalse

import numpy as np
from scipy.special import expit, logsumexp, softmax

from navmind.core.errors import InputError
from navmind.core.labels import noun_phrase
from navmind.mapping.referents import may_mean
from navmind.world2mind.recognition.grouping import TEMPERATURE, unit
from navmind.world2mind.recognition.things import SOFTENING, Thing
from navmind.world2mind.recognition.vocabulary import UNKNOWN_SIZE, WORDS, caption
from navmind.world2mind.scene import MAX_LABEL_SCORES, Embedding, Instance

EmbedTexts = Callable[[str, Sequence[str]], np.ndarray]
"""From an image-text model's name and some texts, to their (texts, features) embeddings."""

FOUND = 0.25
"""The chance from which a thing that is asked for counts as being there."""

_LEAST_CHANCE = 0.002
_KEPT_NOUNS = 256
_KINDRED = 0.5  # an armchair is a chair, but less surely the one meant


def described(instance: Instance, words: Sequence[str], thing: Thing) -> Instance:
    """The instance with the thing's evidence, the chances of its likeliest words, and its embedding."""
    chances = softmax(thing.logits)
    likely = [place for place in np.argsort(-chances)[:MAX_LABEL_SCORES] if chances[place] >= _LEAST_CHANCE]
    packed = np.rint(thing.embedding * 127 / abs(thing.embedding).max()).astype(np.int8).tobytes()
    evidence = {
        "score": round(float(thing.score), 3),
        "views": thing.views,
        "label_scores": {words[place]: round(float(chances[place]), 3) for place in likely},
        "embedding": Embedding(
            values=base64.b64encode(packed).decode(), log_total=round(logsumexp(thing.logits), 3)
        ),
    }
    return instance.model_copy(update=evidence)


class Matcher:
    """``embed`` turns texts into embeddings. It is asked only about words outside the vocabulary."""

    def __init__(
        self, things: Sequence[Instance], embed: Callable[[Sequence[str]], np.ndarray] | None = None
    ) -> None:
        self.things, self._embed = things, embed
        self.chances = lru_cache(_KEPT_NOUNS)(self._chances)
        self._known = {noun_phrase(word) for thing in things for word in (thing.label, *thing.label_scores)}
        self._known.update(map(noun_phrase, WORDS))

    def with_names(self, nouns: Sequence[str]) -> list[Instance]:
        """The things, with those renamed that are likely one of these nouns from outside the vocabulary."""
        things = list(self.things)
        for noun in filterfalse(self._is_known, nouns):
            for row in np.flatnonzero(self.chances(noun) >= FOUND):
                things[row] = things[row].renamed(noun)
        return things

    def _is_known(self, noun: str) -> bool:
        return any(f" {word}".endswith(f" {noun_phrase(noun)}") for word in self._known)

    def _chances(self, noun: str) -> np.ndarray:
        """For each thing, the chance that it is there and is one of those."""
        name = noun_phrase(noun)
        text = self._embed([caption(noun)])[0] if self._embed and not self._is_known(noun) else None
        return np.array([thing.score * self._chance(thing, name, text) for thing in self.things])

    def _chance(self, thing: Instance, name: str, text: np.ndarray | None) -> float:
        if text is not None and thing.embedding:
            logit = SOFTENING * (TEMPERATURE * _direction(thing.embedding, len(text)) @ text + UNKNOWN_SIZE)
            return float(expit(logit - thing.embedding.log_total))
        kindred = _KINDRED if name in self._known else 1.0
        return min(
            1.0,
            sum(
                chance * (1.0 if noun_phrase(word) == name else kindred)
                for word, chance in (thing.label_scores or {thing.label: 1.0}).items()
                if may_mean(name, word)
            ),
        )


def _direction(embedding: Embedding, features: int) -> np.ndarray:
    try:
        return unit(
            np.frombuffer(base64.b64decode(embedding.values), np.int8).reshape(features).astype(float)
        )
    except ValueError:
        raise InputError("an instance's embedding is damaged, or is from another model") from None
