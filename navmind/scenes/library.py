"""Real furniture from Sweet Home 3D libraries (.sh3f), in place of our own shapes."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.core.seeds import digest
from navmind.scenes.resting import rested
from navmind.scenes.shapes import Piece, Shape, Vector
from navmind.scenes.sweethome.catalogue import Entry, read_catalogue
from navmind.scenes.sweethome.matches import labels_of
from navmind.scenes.sweethome.models import load_model

TRIANGLE_BUDGET = 500_000
"""For the models in one house."""
MAX_DISTORTION = 1.6
"""The most that one side of a model is stretched in proportion to another."""
_MAX_PLANT_DISTORTION = 2.5  # a plant has no proportions that one would miss
MAX_SCALE = 1.7
"""The most that a model is enlarged or shrunk, which keeps a table lamp from serving as a floor lamp."""
# An OBJ file's size tells, before it is read, whether it has more detail than a piece is worth.
_LIGHT_OBJ_BYTES_PER_M = 450_000
_HEAVIEST = 2.5  # times the size of a light file
_OBJ_BYTES_PER_TRIANGLE = 60  # about the most
_LOWEST_SURFACE_M = 0.3


class FurnitureLibrary:
    """The models of some libraries, by label. Each is loaded when it is first used."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._entries: dict[str, list[Entry]] = {}
        self._models: dict[Entry, Shape] = {}
        for path in paths:
            for entry in read_catalogue(path):
                for label in labels_of(entry):
                    self._entries.setdefault(label, []).append(entry)
        if not self._entries:
            raise InputError(
                f"{', '.join(map(str, paths))}: no OBJ model has the name of a kind of furniture that houses "
                "hold, such as Bed, Sofa or Chair."
            )

    def refurnish(self, contents: list[list[Piece]], house: Hashable) -> list[list[Piece]]:
        """Swap the pieces of each room. ``house`` is any name, which decides between equally good models."""
        looks = [(house, number) for number, pieces in enumerate(contents) for _ in pieces]
        swapped = iter(self.swap([piece for pieces in contents for piece in pieces], looks))
        rooms = [[next(swapped) for _ in pieces] for pieces in contents]
        return [[_settled(piece, room) for piece in room] for room in rooms]

    def swap(self, pieces: Sequence[Piece], looks: Sequence[Hashable]) -> list[Piece]:
        """One house's pieces, with a model filling the box of each that has a match.

        Pieces stand square to the axes. Those of one label, size and look get the same model. The largest
        are served first, so that it is small objects that keep their own shapes if the budget runs out.
        """
        sets: dict[tuple[str, Hashable, Vector], list[int]] = {}
        sizes = [piece.shape.at(yaw_deg=-piece.yaw_deg).size for piece in pieces]
        for index, (piece, look, size) in enumerate(zip(pieces, looks, sizes)):
            sets.setdefault((piece.label, look, tuple(size.round(5))), []).append(index)
        swapped, budget = list(pieces), TRIANGLE_BUDGET
        for (label, look, rounded), members in sorted(sets.items(), key=lambda one: -math.prod(one[0][2])):
            entry = self._choose(label, np.array(rounded), look, len(members))
            if entry is None or len(members) * entry.obj_bytes > budget * _OBJ_BYTES_PER_TRIANGLE:
                continue
            if entry not in self._models:
                self._models[entry] = load_model(entry)
            model = self._models[entry]
            if len(members) * len(model.faces) > budget:
                continue
            budget -= len(members) * len(model.faces)
            for index in members:
                piece = pieces[index]
                x, y, z = piece.shape.bounds.mean(axis=0)
                shape = model.fitted(sizes[index]).at(x, y, z, piece.yaw_deg)
                swapped[index] = replace(piece, shape=shape, credit=entry.credit)
        return swapped

    def _choose(self, label: str, size: np.ndarray, look: Hashable, copies: int) -> Entry | None:
        """Choose any suitable model that is light, or else the lightest."""
        light = _LIGHT_OBJ_BYTES_PER_M * size.max() / math.sqrt(copies)
        distortion = _MAX_PLANT_DISTORTION if label == "plant" else MAX_DISTORTION

        def suits(entry: Entry) -> bool:
            scales = size / entry.size
            return bool(
                entry.obj_bytes <= _HEAVIEST * light
                and scales.max() <= distortion * scales.min()
                and 1 / MAX_SCALE <= np.cbrt(scales.prod()) <= MAX_SCALE
            )

        def rank(entry: Entry) -> tuple[float, str]:
            # A digest, and not a draw, so that the order in which libraries are named does not matter.
            return max(entry.obj_bytes, light), digest(look, entry.credit.library, entry.member)

        return min(filter(suits, self._entries.get(label, [])), key=rank, default=None)


def _settled(piece: Piece, room: list[Piece]) -> Piece:
    """Set a piece down again if it stands on a model, whose top is not always the top of its box."""
    centre, bottom = piece.shape.bounds.mean(axis=0), piece.shape.bounds[0, 1]
    for host in (other for other in room if other.credit):
        low, high = host.shape.bounds
        over = np.all((low < centre)[::2] & (centre < high)[::2])
        if over and low[1] + _LOWEST_SURFACE_M < bottom < high[1] + 0.01:
            return rested(piece, host)
    return piece
