"""Colour words, and how well the colours that the tour saw on an object fit them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from navmind.core.records import SceneObject
from navmind.world2mind.reconstruction.colours import ColourCloud

SHADES = {
    "dark": -1,
    "darker": -1,
    "darkest": -1,
    "deep": -1,
    "light": 1,
    "lighter": 1,
    "pale": 1,
    "bright": 1,
}
_SPELLINGS = {"gray": "grey", "wood": "brown", "wooden": "brown"}
_MATERIALS = {"metal", "glass", "plastic", "marble", "wicker", "fabric", "coloured", "colored", "painted"}
_BASIC = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "grey", "white", "black")
_AKIN, _MIXED, _IN_SHADE = 0.6, 7.0, 1.15
_LIGHTNESS, _HALVED_AT, _LEAST_CHROMA = 0.35, 30.0, 12.0
_SPREAD, _SHADE_SPREAD, _SAMPLES = 5.0, 12.0, 200


@cache
def _named_colours() -> dict[str, np.ndarray]:
    """For each colour word of xkcd's survey, the colours whose names have it.

    A mixed name, such as "reddish brown", counts for both its words, at a distance in a fourth column.
    """
    from matplotlib.colors import XKCD_COLORS, to_rgb

    named: dict[str, list[tuple[float, ...]]] = {}
    for name, colour in XKCD_COLORS.items():
        *others, last = re.split("[ /]", name.removeprefix("xkcd:"))
        words = {last, *(basic for basic in _BASIC for word in others if word.startswith(basic[:5]))}
        for word in words:
            named.setdefault(word, []).append((*to_rgb(colour), _MIXED * (len(words) > 1)))
    return {
        word: np.column_stack([_lab(np.array(rows)[:, :3]), np.array(rows)[:, 3]])
        for word, rows in named.items()
        if f"xkcd:{word}" in XKCD_COLORS
    }


def _lab(rgb: np.ndarray) -> np.ndarray:
    """CIELAB, with less lightness and with strong colours drawn in, since shade changes both, and not hue."""
    lab = cv2.cvtColor(rgb[None].astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    chroma = np.hypot(lab[:, 1], lab[:, 2])[:, None]
    return np.hstack([_LIGHTNESS * lab[:, :1], lab[:, 1:] * 2 / (1 + chroma / _HALVED_AT)])


def _shares(colours: np.ndarray, word: str) -> np.ndarray:
    """For each colour, from 0 to 1, how well the word holds its own against the basic colour words."""
    names = _named_colours()
    own, *others = (
        (cdist(colours[:, :3], names[name][:, :3]) + names[name][:, 3]).min(axis=1)
        for name in (word, *_BASIC)
    )
    is_a_hue = word in _BASIC[: _BASIC.index("brown")]
    has_hue = (np.hypot(colours[:, 1], colours[:, 2]) / _LEAST_CHROMA).clip(0, 1) ** 2 if is_a_hue else 1
    return has_hue * np.exp(np.minimum(np.min(others, axis=0) - own, 0) / _SPREAD)


@cache
def _basic(word: str) -> str:
    """The basic colour word for another: yellow for mustard."""
    return (
        word if word in _BASIC else max(_BASIC, key=lambda name: _shares(_named_colours()[word], name).mean())
    )


def colour_word(word: str) -> str | None:
    word = _SPELLINGS.get(word, word)
    return word if word in _named_colours() and word not in SHADES else None


def is_look(word: str) -> bool:
    return word in SHADES or word in _MATERIALS or colour_word(word) is not None


class Looks:
    """The colours of a place's objects."""

    def __init__(self, cloud: ColourCloud, things: Sequence[SceneObject], floor_y: float) -> None:
        self._cloud, self._things, self._floor_y = cloud, things, floor_y
        self._colours: dict[int, np.ndarray] = {}
        points, self._rgb = cloud.unpack()  # sorted by x
        self._points = np.asfortranarray(points, np.float32)

    def fit(self, word: str, thing: SceneObject) -> float:
        """The share of an object that has a colour, or for a shade, how much it has of it."""
        colours = self._of(thing)
        if not len(colours):
            return 0.0
        if word in SHADES:
            lightness = np.median(colours[:, 0]) / _LIGHTNESS
            return float(1 / (1 + np.exp(SHADES[word] * (50 - lightness) / _SHADE_SPREAD)))
        word = colour_word(word) or word
        shares = {name: _shares(colours, name).mean() for name in (word, _basic(word))}
        return float(max(shares[word], _AKIN * shares[_basic(word)]))

    def _of(self, thing: SceneObject) -> np.ndarray:
        if thing.id not in self._colours:
            points, colours, half_m = self._points, self._rgb, self._cloud.voxel_m / 2
            slab = slice(
                *points[:, 0].searchsorted(np.array([thing.xmin - half_m, thing.xmax + half_m], "f4"))
            )
            inside = _inside(points[slab], thing, half_m)
            if thing.ymax > self._floor_y + 0.2:
                inside &= points[slab, 1] > self._floor_y + 0.1
            points, colours = points[slab][inside], colours[slab][inside]
            is_own = np.ones(len(points), bool)
            for other in self._things:  # such as a cushion on it
                if other.box.area < thing.box.area / 2 and thing.box.overlap(other.box):
                    is_own &= ~_inside(points, other, half_m)
            colours = colours[is_own] if is_own.any() else colours
            chosen = colours[:: len(colours) // _SAMPLES + 1]
            self._colours[thing.id] = (
                _lab((chosen * _IN_SHADE / 255).clip(0, 1)) if len(chosen) else np.empty((0, 3))
            )
        return self._colours[thing.id]


def _inside(points: np.ndarray, thing: SceneObject, margin_m: float) -> np.ndarray:
    low, high = np.array([[thing.xmin, thing.ymin, thing.zmin], [thing.xmax, thing.ymax, thing.zmax]])
    return ((points >= low - margin_m) & (points <= high + margin_m)).all(axis=1)
