"""Coloured solids to build objects from.

An object is built in its own frame: centred on x = 0, standing on y = 0, its back at z = 0, facing +Z.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Union

import numpy as np

from navmind.scenes.mesh import Credit

Span = tuple[float, float]
Vector = tuple[float, float, float]
Colour = Union[tuple[float, float, float], np.ndarray]

POSITION, NORMAL, RGB, GLOW = slice(0, 3), slice(3, 6), slice(6, 9), 9


@dataclass(frozen=True, eq=False)
class Shape:
    """A triangle mesh with normals and colours at its vertices."""

    points: np.ndarray
    """(n, 10): position, normal, colour from 0 to 255, and 1 where the surface gives its own light."""
    faces: np.ndarray

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3): the lowest and the highest corner."""
        axes = self.points[:, POSITION].T.copy()
        return np.array([axes.min(axis=1), axes.max(axis=1)])

    @property
    def size(self) -> np.ndarray:
        return self.bounds[1] - self.bounds[0]

    def at(self, x: float = 0, y: float = 0, z: float = 0, yaw_deg: float = 0) -> Shape:
        """Turned to face the bearing ``yaw_deg``, then moved."""
        return self.turned(yaw_matrix(yaw_deg), (x, y, z))

    def tipped(self, angle_deg: float) -> Shape:
        """Turned about X: the top comes forward, and 90 lays +Y along +Z."""
        cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
        return self.turned(np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]))

    def turned(self, rotation: np.ndarray, offset: Vector = (0, 0, 0)) -> Shape:
        """Rotated by a matrix for row vectors, then moved."""
        points = self.points.copy()
        points[:, POSITION] = points[:, POSITION] @ rotation + offset
        points[:, NORMAL] = points[:, NORMAL] @ rotation
        return Shape(points, self.faces)

    def fitted(self, size: Vector | np.ndarray) -> Shape:
        """Stretched to this width, height and depth, and centred on the origin."""
        return self.at(*-self.bounds.mean(axis=0)).stretched(*size / self.size)

    def only(self, kept_faces: np.ndarray) -> Shape:
        used, corners = np.unique(self.faces[kept_faces].ravel(), return_inverse=True)
        return Shape(self.points[used], corners.reshape(-1, 3))

    def stretched(self, x: float = 1, y: float = 1, z: float = 1) -> Shape:
        points = self.points.copy()
        points[:, POSITION] *= (x, y, z)
        normals = points[:, NORMAL] / (x, y, z)
        points[:, NORMAL] = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        return Shape(points, self.faces)

    def glowing(self) -> Shape:
        points = self.points.copy()
        points[:, GLOW] = 1
        return Shape(points, self.faces)


@dataclass(frozen=True, eq=False)
class Piece:
    """One annotated object."""

    label: str
    shape: Shape
    optional: bool = False
    """Whether its group may be placed without it."""
    yaw_deg: float = 0
    """The bearing that its front faces."""
    credit: Credit | None = None

    def at(self, x: float = 0, y: float = 0, z: float = 0, yaw_deg: float = 0) -> Piece:
        return replace(self, shape=self.shape.at(x, y, z, yaw_deg), yaw_deg=self.yaw_deg + yaw_deg)

    def if_it_fits(self) -> Piece:
        return replace(self, optional=True)


def piece(label: str, *shapes: Shape) -> Piece:
    return Piece(label, join(*shapes))


def join(*shapes: Shape) -> Shape:
    faces, count = [], 0
    for shape in shapes:
        faces.append(shape.faces + count)
        count += len(shape.points)
    return Shape(np.concatenate([shape.points for shape in shapes]), np.concatenate(faces))


def yaw_matrix(yaw_deg: float) -> np.ndarray:
    """The rotation about Y, for row vectors. It is rounded, so that quarter turns are exact."""
    cos, sin = round(math.cos(math.radians(yaw_deg)), 12), round(math.sin(math.radians(yaw_deg)), 12)
    return np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


def wide(width: float, centre: float = 0) -> Span:
    return centre - width / 2, centre + width / 2


def _shape(positions: np.ndarray, normals: np.ndarray | Vector, colour: Colour, faces: np.ndarray) -> Shape:
    points = np.zeros((len(positions), 10))
    points[:, POSITION], points[:, NORMAL], points[:, RGB] = positions, normals, colour
    return Shape(points, faces)


@cache
def _quads(count: int) -> np.ndarray:
    return (4 * np.arange(count)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)


@cache
def _ring(sides: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors around Y, and the faces of a band between two copies of them."""
    here = np.arange(sides)
    onward, angles = (here + 1) % sides, here * 2 * np.pi / sides
    faces = np.stack([here, onward, onward + sides, here, onward + sides, here + sides], axis=1)
    return np.stack([np.sin(angles), np.zeros(sides), np.cos(angles)], axis=1), faces.reshape(-1, 3)


_UP = np.array([0.0, 1.0, 0.0])
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_CUBE = np.array(
    [np.roll([side, u, side * v], axis) for axis in range(3) for side in (1, -1) for u, v in _SQUARE]
)
_CUBE_NORMALS = np.array(
    [np.roll([side, 0, 0], axis) for axis in range(3) for side in (1, -1) for _ in range(4)]
)
_CUBE_PICKS = (_CUBE > 0) + np.array([0, 2, 4])


def box(x: Span, y: Span, z: Span, colour: Colour) -> Shape:
    return _shape(np.array([*x, *y, *z])[_CUBE_PICKS], _CUBE_NORMALS, colour, _quads(6))


def _bevel_faces() -> np.ndarray:
    """Faces over the cube's 24 vertices once they are drawn apart: sides, then edges, then corners."""
    faces = _quads(6).tolist()
    index = {
        (*corner, int(np.abs(normal).argmax())): i
        for i, (corner, normal) in enumerate(zip(_CUBE, _CUBE_NORMALS))
    }
    for corner in sorted({tuple(corner) for corner in _CUBE}):
        faces.append([index[(*corner, axis)] for axis in range(3)])
        for axis in (axis for axis in range(3) if corner[axis] < 0):
            far = tuple(1 if other == axis else corner[other] for other in range(3))
            a, b, c, d = (index[(*end, (axis + turn) % 3)] for end in (corner, far) for turn in (1, 2))
            faces += [[a, b, d], [a, d, c]]
    triangles = (_CUBE + _CUBE_NORMALS)[np.array(faces)]
    return np.where(np.linalg.det(triangles)[:, None] > 0, faces, np.fliplr(faces))


_BEVEL_FACES = _bevel_faces()


def soft_box(x: Span, y: Span, z: Span, colour: Colour, bevel: float = 0.04) -> Shape:
    """A bevelled box, shaded smoothly so that it looks padded."""
    bevel = min(bevel, 0.45 * min(x[1] - x[0], y[1] - y[0], z[1] - z[0]))
    positions = np.array([*x, *y, *z])[_CUBE_PICKS] - bevel * (_CUBE - _CUBE_NORMALS)
    return _shape(positions, _CUBE_NORMALS, colour, _BEVEL_FACES)


def lathe(profile: Sequence[Span], colour: Colour, sides: int = 10) -> Shape:
    """Revolve (radius, y) points about Y. They run up the outside, and down the inside of a hollow."""
    ring, band = _ring(sides)
    # Each band has its own two rings, which keeps a rim sharp.
    rings: list[tuple[float, ...]] = []
    faces = []
    for (r0, y0), (r1, y1) in zip(profile, profile[1:]):
        # Where a band ends on the axis, every other face would have no area.
        faces.append((band[1::2] if r0 == 0 else band[::2] if r1 == 0 else band) + sides * len(rings))
        slant = math.hypot(r1 - r0, y1 - y0)
        rings += [(radius, y, (y1 - y0) / slant, (r0 - r1) / slant) for radius, y in ((r0, y0), (r1, y1))]
    radii, heights, outward, upward = np.array(rings).T[:, :, None, None]
    positions, normals = radii * ring + heights * _UP, outward * ring + upward * _UP
    return _shape(positions.reshape(-1, 3), normals.reshape(-1, 3), colour, np.concatenate(faces))


def cylinder(radius: float, y: Span, colour: Colour, sides: int = 10) -> Shape:
    return lathe([(0, y[0]), (radius, y[0]), (radius, y[1]), (0, y[1])], colour, sides)


def ball(radius: float, colour: Colour, sides: int = 8) -> Shape:
    levels = ((0, -1), (0.72, -0.7), (1, 0), (0.72, 0.7), (0, 1))
    shape = lathe([(radius * out, radius * up) for out, up in levels], colour, sides)
    shape.points[:, NORMAL] = shape.points[:, POSITION] / radius
    return shape


def rod(start: Vector, end: Vector, radius: float, colour: Colour) -> Shape:
    """A square bar between two points."""
    dx, dy, dz = (b - a for a, b in zip(start, end))
    bar = box((-radius, radius), (0, math.hypot(dx, dy, dz)), (-radius, radius), colour)
    tipped = bar.tipped(math.degrees(math.atan2(math.hypot(dx, dz), dy)))
    return tipped.at(*start, math.degrees(math.atan2(dx, dz)))


def flat(outline: Sequence[Span], z: float, colour: Colour) -> Shape:
    """A convex polygon facing +Z, its (x, y) corners given anticlockwise."""
    fan = np.array([(0, i, i + 1) for i in range(1, len(outline) - 1)])
    return _shape(np.array([(x, y, z) for x, y in outline]), (0, 0, 1), colour, fan)


def panel(x: Span, y: Span, z: float, colour: Colour, top_colour: Colour | None = None) -> Shape:
    """A rectangle facing +Z, which may fade upwards into a second colour."""
    colours = colour if top_colour is None else np.array([colour, colour, top_colour, top_colour])
    return flat([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])], z, colours)


def disc(x: float, y: float, z: float, radius: float, colour: Colour, sides: int = 12) -> Shape:
    angles = [2 * math.pi * side / sides for side in range(sides)]
    return flat([(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles], z, colour)


def mosaic(xs: np.ndarray, ys: np.ndarray, colours: Colour, keep: np.ndarray | None = None) -> Shape:
    """Cells between the cuts ``xs`` and ``ys`` at z = 0, facing +Z. Colours and ``keep`` are [x, y]."""
    cells = (len(xs) - 1, len(ys) - 1)
    i, j = np.nonzero(np.ones(cells, bool) if keep is None else keep)
    x, y = (
        xs[np.stack([i, i + 1, i + 1, i], axis=1)].ravel(),
        ys[np.stack([j, j, j + 1, j + 1], axis=1)].ravel(),
    )
    cell_colours = np.broadcast_to(colours, (*cells, 3))[i, j].repeat(4, axis=0)
    return _shape(np.stack([x, y, np.zeros_like(x)], axis=1), (0, 0, 1), cell_colours, _quads(len(i)))


def cuts(span: Span, step: float, *fixed: float) -> np.ndarray:
    """Positions across ``span``, at most ``step`` apart, that include the ``fixed`` ones inside it."""
    stops = sorted({round(stop, 4) for stop in (*span, *fixed) if span[0] <= stop <= span[1]})
    positions = []
    for start, end in zip(stops, stops[1:]):
        count = math.ceil((end - start) / step)
        positions += [start + (end - start) * i / count for i in range(count)]
    return np.array([*positions, stops[-1]])
