"""Refit a procedural house with a library's models. Each fills the box of the piece that it replaces."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from navmind.scenes.library import FurnitureLibrary
from navmind.scenes.resting import rested
from navmind.scenes.shapes import Piece

_LOWEST_SURFACE_M = 0.3


def refurnish(contents: list[list[Piece]], library: FurnitureLibrary, house: Hashable) -> list[list[Piece]]:
    """``house`` is any name for the house, which decides between models that suit equally."""
    looks = [(house, number) for number, pieces in enumerate(contents) for _ in pieces]
    swapped = iter(library.swap([piece for pieces in contents for piece in pieces], looks))
    return [_settled([next(swapped) for _ in pieces]) for pieces in contents]


def _settled(pieces: list[Piece]) -> list[Piece]:
    """A model's top is not always the top of its box, so what stood there is set down again."""
    models = [piece for piece in pieces if piece.credit]
    settled = []
    for piece in pieces:
        host = next((model for model in models if _carries(model, piece)), None)
        settled.append(piece if host is None else rested(piece, host))
    return settled


def _carries(host: Piece, thing: Piece) -> bool:
    (low, high), bottom = host.shape.bounds, thing.shape.bounds[0, 1]
    centre = thing.shape.bounds.mean(axis=0)
    over = bool(np.all((low < centre)[::2] & (centre < high)[::2]))
    return over and low[1] + _LOWEST_SURFACE_M < bottom < high[1] + 0.01
