"""Real furniture from Sweet Home 3D libraries (.sh3f), in place of our own shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from navmind.core.errors import InputError
from navmind.core.seeds import digest
from navmind.scenes.shapes import Piece, Shape
from navmind.scenes.sweethome.catalogue import Entry, read_catalogue
from navmind.scenes.sweethome.matches import labels_of
from navmind.scenes.sweethome.models import load_model

TRIANGLE_BUDGET = 500_000
"""For the models in one house."""
MAX_DISTORTION = 1.6
"""The most that one side of a model is stretched in proportion to another."""
# An OBJ file's size tells, before it is read, whether it has more detail than a piece is worth.
_OBJ_BYTES_PER_M = 1_200_000


class FurnitureLibrary:
    """Only the catalogues are read at first. A model is loaded when it is first used."""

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

    def swap(self, pieces: Sequence[Piece], looks: Sequence[object]) -> list[Piece]:
        """One house's pieces, with a model filling the box of each that has a match.

        Pieces stand square to the axes. Those of one label, size and look get the same model. The largest
        are served first, so that only small things keep their own shapes if the budget runs out.
        """
        swapped, budget = list(pieces), TRIANGLE_BUDGET
        for index in sorted(range(len(pieces)), key=lambda i: -round(pieces[i].shape.size.prod(), 6)):
            piece = pieces[index]
            size = piece.shape.at(yaw_deg=-piece.yaw_deg).size
            entry = self._choose(piece.label, size, looks[index])
            if entry is None:
                continue
            if entry not in self._models:
                self._models[entry] = load_model(entry)
            model = self._models[entry]
            if len(model.faces) <= budget:
                budget -= len(model.faces)
                x, y, z = piece.shape.bounds.mean(axis=0)
                shape = model.fitted(size).at(x, y, z, piece.yaw_deg)
                swapped[index] = replace(piece, shape=shape, credit=entry.credit)
        return swapped

    def _choose(self, label: str, size: np.ndarray, look: object) -> Entry | None:
        def suits(entry: Entry) -> bool:
            scales = size / entry.size
            light = entry.obj_bytes <= _OBJ_BYTES_PER_M * size.max()
            return light and scales.max() <= MAX_DISTORTION * scales.min()

        suitable = filter(suits, self._entries.get(label, []))
        # A digest, and not a draw, so that the order in which libraries are named does not matter.
        return min(suitable, key=lambda one: digest(look, one.credit.library, one.member), default=None)
