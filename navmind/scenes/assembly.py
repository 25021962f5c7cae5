"""Join rooms of pieces into one mesh, with light baked into its colours, as neither simulator lights it."""

from __future__ import annotations

import numpy as np

from navmind.core.geometry import Box
from navmind.scenes.mesh import SceneMesh, boxed_object
from navmind.scenes.shapes import GLOW, NORMAL, POSITION, RGB, Piece, join

_SHADOWED = ("floor", "wall", "rug", "bath mat", "doormat")
_CASTS_NO_SHADOW = (*_SHADOWED, "ceiling", "window", "door", "door frame", "ceiling lamp", "shower")
_AMBIENT = 0.81
_KEY = np.array([0.075, 0.12, 0.03], np.float32)  # differs by axis, so that the faces of a box differ
_WARM, _COOL = np.array([1.0, 0.93, 0.8], np.float32), np.array([0.88, 0.95, 1.0], np.float32)


def assemble(contents: list[list[Piece]], interiors: list[Box], height: float) -> SceneMesh:
    """Number and light each room's pieces, which include its floor and walls and are in the world frame."""
    placed = [(str(number), piece) for number, pieces in enumerate(contents) for piece in pieces]
    whole = join(*(piece.shape for _, piece in placed))
    ids = np.arange(1, len(placed) + 1, dtype=np.int32)
    return SceneMesh(
        vertices=whole.points[:, POSITION].astype(np.float32),
        colours=np.concatenate(
            [_bake(pieces, inside, height) for pieces, inside in zip(contents, interiors)]
        ),
        faces=whole.faces.astype(np.int32),
        face_objects=ids.repeat([len(piece.shape.faces) for _, piece in placed]),
        objects=[
            boxed_object(number, piece.label, room, piece.shape.bounds.astype(np.float32))
            for number, (room, piece) in zip(ids.tolist(), placed)
        ],
        credits=tuple(dict.fromkeys(piece.credit for _, piece in placed if piece.credit)),
    )


def _bake(pieces: list[Piece], interior: Box, height: float) -> np.ndarray:
    """(n, 3) uint8 colours for all the vertices of one room's pieces."""
    points = np.concatenate([piece.shape.points for piece in pieces], dtype=np.float32)
    positions, normals = (np.ascontiguousarray(points[:, columns].T) for columns in (POSITION, NORMAL))
    counts = [len(piece.shape.points) for piece in pieces]
    labels = [piece.label for piece in pieces]

    light = np.repeat(_AMBIENT + _KEY @ normals, 3).reshape(-1, 3)
    light[np.repeat([label == "ceiling" for label in labels], counts)] += 0.1  # bounced from the floor
    for label, power, colour in (("ceiling lamp", 0.24, _WARM), ("window", 0.14, _COOL)):
        sources = [piece.shape.bounds.mean(axis=0) for piece in pieces if piece.label == label]
        for x, y, z in sources:
            # A lamp lights from well below the ceiling, which softens it as bounced light would.
            received = _received(positions, normals, np.array([x, min(y, 1.8), z], np.float32))
            light += np.outer(received * power / len(sources) ** 0.5, colour)

    shade = _corners(positions, normals, interior, height)
    # A door frame stands between two rooms, so that neither room's light suits both its sides.
    frames = np.repeat([label == "door frame" for label in labels], counts)
    light[frames], shade[frames] = (_AMBIENT + 0.08 + 0.6 * _KEY @ normals[:, frames])[:, None], 1
    shadowed = np.repeat([label in _SHADOWED for label in labels], counts)
    casters = [box for piece in pieces if piece.label not in _CASTS_NO_SHADOW for box in _shadow_boxes(piece)]
    shade[shadowed] *= _contact_shadows(positions[:, shadowed], casters)
    lit = np.where(points[:, GLOW, None] > 0, 1, np.minimum(light, 1.08) * shade[:, None])
    return np.rint(np.clip(points[:, RGB] * lit, 0, 255)).astype(np.uint8)


def _shadow_boxes(piece: Piece) -> list[np.ndarray]:
    """A piece's box, or one under each worktop of an L or a C, so that the floor inside stays lit."""
    bounds = piece.shape.bounds
    if piece.label != "counter" or piece.shape.size[::2].min() < 1:
        return [bounds]
    triangles = piece.shape.points[:, POSITION][piece.shape.faces]
    tops = triangles[(triangles[:, :, 1] > bounds[1, 1] - 0.001).all(axis=1)]
    boxes = np.stack([tops.min(axis=1), tops.max(axis=1)], axis=1)
    boxes[:, 0, 1] = bounds[0, 1]
    return list(boxes)


def _received(positions: np.ndarray, normals: np.ndarray, source: np.ndarray) -> np.ndarray:
    towards = source[:, None] - positions
    squared = (towards**2).sum(axis=0) + 0.05
    facing = (towards * normals).sum(axis=0) / np.sqrt(squared)
    return np.maximum(facing, 0) / (1 + squared / 10)


def _corners(positions: np.ndarray, normals: np.ndarray, interior: Box, height: float) -> np.ndarray:
    """Darker near each of the room's six planes, except for the surfaces that face away from it."""
    shade = np.ones(positions.shape[1], np.float32)
    for axis, ends in enumerate((interior[:2], (0, height), interior[2:])):
        for inward, end in zip((1, -1), ends):
            distance = np.maximum(inward * (positions[axis] - end), 0)
            shade *= 1 - 0.14 * np.exp(-distance / 0.22) * np.minimum(1 - inward * normals[axis], 1)
    return shade


def _contact_shadows(positions: np.ndarray, casters: list[np.ndarray]) -> np.ndarray:
    darkest = np.zeros(positions.shape[1], np.float32)
    for low, high in np.array(casters, np.float32).reshape(-1, 2, 3, 1):
        bulk = min(float(np.sort((high - low).ravel())[:2].prod()) / 0.15, 1)
        if bulk > 0.2:
            outside = np.maximum(np.maximum(low - positions, positions - high), 0)
            darkest = np.maximum(darkest, bulk * np.exp(-np.sqrt((outside**2).sum(axis=0)) / 0.16))
    return 1 - 0.36 * darkest
