"""Join rooms of pieces into one lit, numbered mesh."""

from __future__ import annotations

import numpy as np

from navmind.core.geometry import Box
from navmind.scenes.building.shading import bake
from navmind.scenes.mesh import SceneMesh, boxed_object
from navmind.scenes.shapes import POSITION, Piece, join


def assemble(contents: list[list[Piece]], interiors: list[Box], height: float) -> SceneMesh:
    """``contents`` holds each room's pieces, its floor and walls included, in the world frame."""
    placed = [(str(number), piece) for number, pieces in enumerate(contents) for piece in pieces]
    whole = join(*(piece.shape for _, piece in placed))
    ids = np.arange(1, len(placed) + 1, dtype=np.int32)
    return SceneMesh(
        vertices=whole.points[:, POSITION].astype(np.float32),
        colours=np.concatenate([bake(pieces, inside, height) for pieces, inside in zip(contents, interiors)]),
        faces=whole.faces.astype(np.int32),
        face_objects=ids.repeat([len(piece.shape.faces) for _, piece in placed]),
        objects=[
            boxed_object(number, piece.label, room, piece.shape.bounds.astype(np.float32))
            for number, (room, piece) in zip(ids.tolist(), placed)
        ],
        credits=tuple(dict.fromkeys(piece.credit for _, piece in placed if piece.credit)),
    )
