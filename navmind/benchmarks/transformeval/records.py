"""An item and its two kinds of transformation as they are stored, and how an answer is judged."""

from __future__ import annotations

from typing import Literal, Union, get_args

import numpy as np
from pydantic import JsonValue, model_validator

from navmind.benchmarks.answers import parse_choice
from navmind.benchmarks.items import NO_ANSWER, RIGHT, Item
from navmind.core.records import Record

LETTERS = "ABCD"
Axis = Literal["X", "Y", "Z"]
Family = Literal["shapes", "cubes", "scenes"]
Direction = Literal["state", "transformation"]
Error = Literal["wrong angle", "opposite shift", "missing shift", "wrong order", "wrong axis"]
TWO_ERRORS = "two errors"
ERRORS = (*get_args(Error), TWO_ERRORS)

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


class Option(Record):
    letter: str
    errors: list[Error]
    """What is wrong with it: nothing, for the right one."""
    words: str
    image: str
    """The state that it leads to."""
    motion: Motion


class TransformItem(Item):
    family: Family
    direction: Direction
    """What is asked for. The options are shown as images for a state, and as words for a transformation."""
    options: list[Option]
    start: dict[str, JsonValue]
    """What the first image shows."""

    @model_validator(mode="after")
    def _has_one_right_option(self) -> TransformItem:
        right = [option.letter for option in self.options if not option.errors]
        if [option.letter for option in self.options] != list(LETTERS) or right != [self.answer]:
            raise ValueError("expected the options A to D, of which only the answer has no errors")
        return self

    @property
    def cell(self) -> tuple[str, str]:
        return self.family, self.direction

    def outcome(self, text: str) -> str:
        letter = parse_choice(text, LETTERS)
        if letter is None:
            return NO_ANSWER
        errors = self.options[LETTERS.index(letter)].errors
        return TWO_ERRORS if len(errors) > 1 else errors[0] if errors else RIGHT
