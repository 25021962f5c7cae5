"""Placing every circle and its tag, with nothing touching. Points are complex numbers, in pixels."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

TAG_PX = 9
"""A tag fits in a disc of this radius."""
TAG_REACH_PX = 22
"""From a circle's rim to its tag's centre."""

_SIDE_PX, _FULL_AT = 1088, 100
_GAP_PX, _MARGIN_PX = 6, 12
# A disc of this radius that touches the circle holds both the line and the tag.
_TETHER_PX = (TAG_REACH_PX + TAG_PX) / 2
_TRIES, _TRIES_AT_ONCE = 100, 64
_CORNERS = (0, 1, 1j, 1 + 1j)  # top-left, top-right, bottom-left, bottom-right


class Slot(NamedTuple):
    """Room for a circle of any radius up to the slot's, with its rim at ``knot``."""

    knot: complex
    """Where the line to the tag starts."""
    outward: complex
    """The line's direction."""


def side_px(n: int) -> int:
    """The image's side for ``n`` circles. It grows past a hundred, so that no label shrinks."""
    return 32 * math.ceil(_SIDE_PX / 32 * math.sqrt(max(1, n / _FULL_AT)))


def place(radii: np.ndarray, rng: np.random.Generator) -> list[Slot] | None:
    """A slot for each radius: the first anywhere, the next four in the corners. ``None`` if room runs out."""
    side, slots = side_px(len(radii)), {}
    centres, reaches = np.empty(0, complex), np.empty(0)
    for index in (1, 2, 3, 4, 0, *(5 + np.argsort(-radii[5:], kind="stable"))):
        radius, inset = radii[index], radii[index] + _MARGIN_PX
        own_reaches = np.array([radius, _TETHER_PX])
        for _ in range(_TRIES):
            across, down, turns = rng.random((3, _TRIES_AT_ONCE))
            shares = np.full(_TRIES_AT_ONCE, _CORNERS[index - 1]) if 1 <= index <= 4 else across + 1j * down
            centre, outward = inset * (1 + 1j) + (side - 2 * inset) * shares, np.exp(2j * np.pi * turns)
            discs = np.stack([centre, centre + (radius + _TETHER_PX) * outward], axis=1)
            off_middle = discs[:, 1] - side / 2 * (1 + 1j)
            inside = (
                np.maximum(abs(off_middle.real), abs(off_middle.imag)) < side / 2 - _MARGIN_PX - _TETHER_PX
            )
            clear = abs(discs[..., None] - centres) > own_reaches[:, None] + reaches + _GAP_PX
            if len(fitting := np.flatnonzero(inside & clear.all(axis=(1, 2)))):
                break
        else:
            return None
        first = fitting[0]
        slots[index] = Slot(complex(centre[first] + radius * outward[first]), complex(outward[first]))
        centres, reaches = np.append(centres, discs[first]), np.append(reaches, own_reaches)
    return [slots[index] for index in range(len(radii))]
