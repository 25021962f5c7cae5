"""Colours, and the choices that make a room's objects belong together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from navmind.scenes.shapes import Colour

T = TypeVar("T")

WHITE, CREAM, BLACK = (246, 246, 243), (238, 229, 208), (34, 34, 38)
STEEL, CHARCOAL, BRASS = (186, 191, 197), (72, 74, 80), (196, 160, 84)
GLASS, LAMPLIGHT = (190, 216, 226), (255, 243, 208)

WOODS = ((196, 154, 104), (156, 108, 66), (112, 76, 52), (214, 184, 140), (168, 104, 64), (88, 64, 52))
PAINTS = (
    *((240, 234, 220), (232, 232, 228), (206, 220, 202), (198, 214, 228), (238, 220, 190), (230, 204, 190)),
    *((214, 208, 198), (240, 228, 178), (184, 206, 202), (216, 208, 224)),
)
FABRICS = (
    *((78, 104, 142), (126, 130, 136), (92, 124, 100), (158, 82, 62), (196, 180, 152), (58, 110, 118)),
    *((132, 66, 74), (190, 146, 66), (104, 78, 62), (66, 76, 104)),
)
ACCENTS = (
    *((214, 90, 68), (232, 182, 70), (66, 140, 162), (104, 152, 96), (218, 138, 132), (60, 86, 146)),
    *((226, 134, 62), (140, 100, 156), (232, 222, 200)),
)
CABINETS = (WHITE, CREAM, (132, 156, 138), (72, 96, 128), (168, 174, 178), (190, 146, 98))


@dataclass(frozen=True)
class Style:
    """One room's palette, and its source of variety."""

    rng: np.random.Generator
    wood: Colour
    paint: Colour
    fabric: Colour
    accent: Colour
    cabinet: Colour
    metal: Colour

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return pick(self.rng, options)


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def room_style(rng: np.random.Generator) -> Style:
    palettes = (WOODS, PAINTS, FABRICS, ACCENTS, CABINETS, (STEEL, CHARCOAL, BRASS))
    return Style(rng, *(pick(rng, palette) for palette in palettes))


def tint(colour: Colour, factor: float) -> np.ndarray:
    return np.minimum(np.multiply(colour, factor), 255)


def blend(first: Colour, second: Colour, share_of_second: float = 0.5) -> np.ndarray:
    return np.multiply(first, 1 - share_of_second) + np.multiply(second, share_of_second)
