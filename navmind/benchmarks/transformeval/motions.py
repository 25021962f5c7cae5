"""The two kinds of transformation, and their descriptions."""

from __future__ import annotations

from typing import Literal, Union

import numpy as np

from navmind.core.records import Record

Axis = Literal["X", "Y", "Z"]

_QUARTER_ABOUT_X = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
_MATRICES = {
    (axis, 90 * quarters): np.roll(np.linalg.matrix_power(_QUARTER_ABOUT_X, quarters), order, axis=(0, 1))
    for order, axis in enumerate("XYZ")
    for quarters in (1, 2, 3)
}


class Slide(Record):
    """A turn on the spot and then a shift, as seen from above. In a scene, down is towards the camera."""

    clockwise_deg: int
    right: int
    down: int

    @property
    def shift(self) -> complex:
        return complex(self.right, self.down)

    def words(self, up: str = "up", down: str = "down") -> str:
        sense = "clockwise" if self.clockwise_deg > 0 else "counterclockwise"
        turn, cells = f"Rotate {abs(self.clockwise_deg)}° {sense}", abs(self.right + self.down)
        if not cells:
            return f"{turn}, with no move."
        way = ("right" if self.right > 0 else "left") if self.right else (down if self.down > 0 else up)
        return f"{turn}, then move {cells} cell{'s' * (cells > 1)} {way}."


class Turn(Record):
    """A rotation about an axis that is fixed in space, by the right-hand rule."""

    axis: Axis
    angle_deg: Literal[90, 180, 270]

    @property
    def matrix(self) -> np.ndarray:
        return _MATRICES[self.axis, self.angle_deg]


class Tumble(Record):
    first: Turn
    second: Turn

    @property
    def matrix(self) -> np.ndarray:
        """Both rotations as one matrix, for column vectors."""
        return self.second.matrix @ self.first.matrix

    def words(self) -> str:
        first, second = (f"{turn.angle_deg}° about {turn.axis}" for turn in (self.first, self.second))
        return f"Rotate {first}, then {second}."


Motion = Union[Slide, Tumble]
