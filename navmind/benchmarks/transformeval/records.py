"""An item as it is stored, and how an answer to it is judged."""

from __future__ import annotations

from typing import Literal, get_args

from pydantic import JsonValue, model_validator

from navmind.benchmarks.answers import parse_choice
from navmind.benchmarks.items import NO_ANSWER, RIGHT, Item
from navmind.benchmarks.transformeval.motions import Motion
from navmind.core.records import Record

LETTERS = "ABCD"
Family = Literal["shapes", "cubes", "scenes"]
Direction = Literal["state", "transformation"]
Error = Literal["wrong angle", "opposite shift", "missing shift", "wrong order", "wrong axis"]
TWO_ERRORS = "two errors"
ERRORS = (*get_args(Error), TWO_ERRORS)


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
