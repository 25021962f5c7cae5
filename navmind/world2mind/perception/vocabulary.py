"""The words that every instance is scored against, and the usual size of what each one names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navmind.core.labels import canonical, noun_phrase


class Size(NamedTuple):
    """An object's usual size, in metres."""

    length: float
    """The longer side, seen from above."""
    lowest_top: float
    highest_top: float
    """The range of its top's height above the floor."""


# Rough figures from everyday life. They tell a bowl from a bathtub, which look alike in a close-up.
_SIZES = {
    Size(2.1, 0.6, 1.1): "sofa",
    Size(2.1, 0.4, 1.5): "bed",
    Size(0.85, 0.65, 1.15): "armchair",
    Size(0.55, 0.7, 1.15): "chair, office chair",
    Size(0.45, 0.4, 0.9): "stool, side table, nightstand",
    Size(0.7, 0.3, 0.65): "ottoman, piano stool, toy chest",
    Size(1.2, 0.35, 0.9): "bench",
    Size(1.1, 0.3, 0.55): "coffee table",
    Size(1.5, 0.65, 0.85): "dining table, desk",
    Size(1.2, 0.7, 0.95): "console table",
    Size(1.5, 0.35, 0.75): "tv stand",
    Size(1.3, 0.7, 1.25): "dresser, sideboard, crib",
    Size(0.9, 0.4, 1.2): "shoe cabinet, radiator",
    Size(0.55, 0.6, 1.4): "filing cabinet",
    Size(1.3, 1.7, 2.4): "wardrobe",
    Size(1.0, 1.0, 2.3): "bookshelf, shelf",
    Size(1.0, 0.6, 2.2): "cabinet",
    Size(1.3, 0.8, 1.1): "counter, kitchen cabinet",
    Size(1.8, 0.8, 1.1): "kitchen island",
    Size(1.1, 1.8, 2.5): "wall cabinet",
    Size(0.8, 0.7, 1.1): "bathroom cabinet",
    Size(0.8, 1.3, 2.1): "refrigerator",
    Size(0.7, 0.8, 1.2): "stove",
    Size(0.65, 0.75, 1.0): "dishwasher, washing machine, dryer",
    Size(0.7, 1.6, 2.5): "range hood",
    Size(0.6, 0.75, 1.2): "sink",
    Size(0.65, 0.4, 1.0): "toilet",
    Size(1.7, 0.45, 0.9): "bathtub",
    Size(1.0, 1.7, 2.4): "shower",
    Size(1.3, 0.8, 1.6): "fireplace, piano",
    Size(1.1, 0.9, 2.0): "tv",
    Size(0.55, 0.95, 1.5): "monitor",
    Size(0.5, 0.95, 1.9): "microwave",
    Size(0.4, 0.6, 1.2): "laptop, keyboard, printer",
    Size(0.28, 0.9, 1.4): "toaster, kettle, coffee machine, pot",
    Size(0.4, 1.3, 2.0): "floor lamp, coat rack",
    Size(0.3, 0.7, 1.5): "table lamp, desk lamp",
    Size(0.5, 2.0, 3.5): "ceiling lamp",
    Size(0.5, 0.4, 2.2): "plant",
    Size(0.22, 0.5, 1.7): "vase",
    Size(0.25, 0.4, 1.3): "bowl, plate, paper, telephone",
    Size(0.28, 0.4, 1.9): "book",
    Size(0.12, 0.4, 1.5): "mug, bottle, candle",
    Size(0.1, 0.8, 1.3): "soap dispenser",
    Size(0.15, 0.5, 1.0): "toilet paper",
    Size(0.1, 0.9, 1.5): "light switch",
    Size(0.35, 0.6, 2.5): "clock",
    Size(0.8, 1.2, 2.4): "picture, mirror",
    Size(1.5, 1.5, 2.3): "whiteboard",
    Size(0.55, 0.5, 1.1): "pillow, cushion",
    Size(1.2, 0.4, 1.0): "blanket",
    Size(0.5, 0.8, 1.8): "towel",
    Size(0.6, 0.4, 2.0): "clothes",
    Size(0.35, 0.25, 0.9): "trash can",
    Size(0.5, 0.35, 0.9): "laundry basket, suitcase",
    Size(0.4, 0.2, 1.4): "box, basket, bag, teddy bear, toy, speaker, fan, guitar",
    Size(0.25, 0.1, 0.4): "ball, shoes",
    Size(1.6, 0.8, 1.2): "bicycle",
    Size(0.5, 1.0, 2.0): "person",
    Size(0.9, 1.9, 2.4): "door",
    Size(1.3, 1.5, 2.8): "window, curtain, blinds",
    Size(2.0, 0.0, 0.12): "rug",
}
_SIZE_OF = {word: size for size, words in _SIZES.items() for word in words.split(", ")}
WALL_PARTS = ("wall", "door frame", "baseboard")
WORDS = (*WALL_PARTS, "floor", "ceiling", "stairs", "railing", "pillar", *_SIZE_OF)
FLAT = (
    *WALL_PARTS,
    *("pillar", "door", "window", "curtain", "blinds", "picture", "mirror", "clock", "whiteboard"),
    *("light switch", "tv", "towel", "radiator", "toilet paper"),
)
"""What can lie in the plane of a wall."""

# What the image-text model is asked, where the word alone would mislead it.
_SAID = {
    "picture": "framed picture on the wall",
    "counter": "kitchen countertop",
    "wall cabinet": "wall-mounted kitchen cabinet",
    "pot": "cooking pot",
    "plant": "potted plant",
    "chair": "dining chair",
    "keyboard": "computer keyboard",
    "monitor": "computer monitor",
    "dryer": "tumble dryer",
    "fan": "electric fan",
    "speaker": "loudspeaker",
    "tv": "television",
    "wall": "blank wall",
    "paper": "sheet of paper",
}

_LONGER, _SHORTER = 0.4, 0.7  # spreads in log length: part of an object is often all that is seen
_HEIGHT_M = 0.2
_WORST = 8.0
UNKNOWN_SIZE = -0.5  # about what a right word loses


class Vocabulary(NamedTuple):
    words: list[str]
    embeddings: np.ndarray
    """(words, features), of their captions."""
    rooms: np.ndarray | None = None
    """The same for `ROOM_KINDS`."""


def caption(word: str) -> str:
    """The text that stands for a word."""
    return f"a photo of a {_SAID.get(word, word)}."


def with_words(wanted: Sequence[str]) -> list[str]:
    """The vocabulary, and after it whichever of the wanted words it lacks."""
    known = {noun_phrase(word): word for word in WORDS}
    for word in wanted:
        known.setdefault(noun_phrase(word), canonical(word))
    return [word for word in known.values() if word]


def usual_length_m(word: str) -> float | None:
    """The usual longer side of what a word names, if it is in the vocabulary."""
    return size.length if (size := _SIZE_OF.get(word)) else None


def size_fit(words: Sequence[str], lengths_m: np.ndarray, tops_m: np.ndarray) -> np.ndarray:
    """(objects, words): the log of how well each object's size suits each word, at most 0."""
    usual = np.array([_SIZE_OF.get(word, (math.nan,) * 3) for word in words]).T
    longer = np.log(np.maximum(lengths_m, 0.05)[:, None] / usual[0])
    off_m = np.maximum(np.maximum(usual[1] - tops_m[:, None], tops_m[:, None] - usual[2]), 0)
    misfit = (longer / np.where(longer > 0, _LONGER, _SHORTER)) ** 2 / 2 + (off_m / _HEIGHT_M) ** 2 / 2
    return np.nan_to_num(-np.minimum(misfit, _WORST), nan=UNKNOWN_SIZE)
