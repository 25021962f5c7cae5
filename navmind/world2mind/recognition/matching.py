"""The chance that each recognised instance is what some words name, without the tour or its networks."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import filterfalse

import numpy as np
from scipy.special import expit, logsumexp

from navmind.core.errors import InputError
from navmind.core.labels import is_structure, noun_phrase
from navmind.mapping.referents import may_mean
from navmind.world2mind.perception.vocabulary import UNKNOWN_SIZE, WORDS, caption
from navmind.world2mind.recognition.grouping import TEMPERATURE
from navmind.world2mind.recognition.objects import SOFTENING
from navmind.world2mind.recognition.votes import unit
from navmind.world2mind.reconstruction.scene import Embedding, Instance

EmbedTexts = Callable[[str, Sequence[str]], np.ndarray]
"""From an image-text model's name and some texts, to their (texts, features) embeddings."""

FOUND = 0.25
"""The chance from which an object that is asked for counts as being there."""

KINDRED = 0.5
"""An armchair is a chair, but less surely the one meant."""

_KEPT_NOUNS = 256
_VAGUE, _VAGUE_PRIOR = ("object", "thing", "room", "something"), 1.0
_PIECE_M = 0.5
_LOOKS = re.compile(
    r"^(?:(?:dark|light|black|white|gr[ae]y|brown|beige|cream|red|orange|yellow|green|blue|purple|pink|gold|"
    r"silver|wood|wooden|leather|metal|steel|glass|plastic|marble|stone|wicker|fabric) )+"
)


class Matcher:
    """Matches words against instances. ``embed`` embeds texts, only for words outside the vocabulary."""

    def __init__(
        self, instances: Sequence[Instance], embed: Callable[[Sequence[str]], np.ndarray] | None = None
    ) -> None:
        self.things, self._embed, self.embeds = instances, embed, embed is not None
        self.chances = lru_cache(_KEPT_NOUNS)(self._chances)
        self._text = lru_cache(_KEPT_NOUNS)(lambda noun: embed and embed([caption(noun)])[0])
        self._known = {
            noun_phrase(word) for instance in instances for word in (instance.label, *instance.label_scores)
        }
        self._known.update(map(noun_phrase, WORDS))

    def with_names(self, nouns: Sequence[str]) -> list[Instance]:
        """The objects, with those renamed that a new noun suits better than their own label."""
        instances = list(self.things)
        for noun in filterfalse(self._is_known, nouns):
            chances, named = self.chances(noun), list[Instance]()
            for row in np.argsort(-chances):
                instance = instances[row]
                is_a_piece = any(one.box.distance(instance.box.centre) < _PIECE_M for one in named)
                if chances[row] >= max(FOUND, instance.belief) and not is_a_piece:
                    instances[row] = instance.renamed(noun)
                    named.append(instance)
        return instances

    def _is_known(self, noun: str) -> bool:
        return any(f" {word}".endswith(f" {noun_phrase(noun)}") for word in self._known)

    def _chances(self, noun: str) -> np.ndarray:
        """For each object, the chance that it is there and is one of those."""
        scores = np.array([instance.score for instance in self.things])
        if self._embed is None or not self.things or self._is_known(noun):
            return scores * [self._by_label(instance, noun) for instance in self.things]
        kind = bare_noun(noun)
        if kind == noun or not self._is_known(kind):
            return scores * self._by_embedding(noun)
        # Colour and material choose among objects of the kind: "the grey sofa" may be the beige one.
        chances, (whole, bare) = self.chances(kind), self._logits([noun, kind])
        gains = whole - bare
        best = gains[chances >= min(FOUND, chances.max())].max()
        return chances * np.exp(np.minimum(gains - best, 0))

    def _by_label(self, instance: Instance, noun: str) -> float:
        name = noun_phrase(noun)
        kindred = KINDRED if name in self._known else 1.0
        scores = (instance.label_scores or {instance.label: 1.0}).items()
        fitting = ((noun_phrase(word), chance) for word, chance in scores if may_mean(name, word))
        return min(1.0, sum(chance * (1.0 if word == name else kindred) for word, chance in fitting))

    def _by_embedding(self, noun: str) -> np.ndarray:
        """Each instance's chance for a new noun, from its embedding.

        The noun competes with the vocabulary, and with vague words, as which any nonsense reads.
        """
        own, vague = self._logits([noun])[0], logsumexp(self._logits(_VAGUE), axis=0) + _VAGUE_PRIOR
        return np.array(
            [
                expit(logit - np.logaddexp(instance.embedding.log_total, rival))
                if instance.embedding and not is_structure(instance.label)
                else self._by_label(instance, noun)
                for instance, logit, rival in zip(self.things, own, vague)
            ]
        )

    def _logits(self, nouns: Sequence[str]) -> np.ndarray:
        """The (nouns, instances) log odds, on the scale of the vocabulary's."""
        texts = np.array(list(map(self._text, nouns)))
        looks = [direction(instance.embedding, texts.shape[1]) for instance in self.things]
        return SOFTENING * (TEMPERATURE * texts @ np.reshape(looks, (-1, texts.shape[1])).T + UNKNOWN_SIZE)


def bare_noun(noun: str) -> str:
    """The noun without the colours and materials before it."""
    return _LOOKS.sub("", noun)


def direction(embedding: Embedding | None, features: int) -> np.ndarray:
    if embedding is None:
        return np.zeros(features)
    try:
        return unit(
            np.frombuffer(base64.b64decode(embedding.values), np.int8).reshape(features).astype(float)
        )
    except ValueError:
        raise InputError("an instance's embedding is damaged, or is from another model") from None
