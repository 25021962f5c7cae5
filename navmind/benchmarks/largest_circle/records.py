"""A puzzle as it is stored, and how an answer to it is judged."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from navmind.benchmarks.answers import NONE, parse_label
from navmind.benchmarks.config import Placement
from navmind.benchmarks.items import NO_ANSWER, RIGHT, Item
from navmind.core.records import Record

Tag = Literal["hollow circle", "hollow square", "hollow triangle", "filled circle", "filled diamond"]
TARGET: Tag = "hollow circle"
ERRORS = ("smaller candidate", "not a candidate", "no such circle", "said none")


class Circle(Record):
    """A numbered circle, in pixels, with y down."""

    label: int
    x: float
    y: float
    radius: float
    tag: Tag | None
    tag_deg: float
    """Where the tag lies from the centre, clockwise from the right."""


class CircleItem(Item):
    n: int
    placement: Placement
    circles: list[Circle] = Field(min_length=1)

    @property
    def cell(self) -> tuple[str, str]:
        return self.placement, str(self.n)

    def outcome(self, text: str) -> str:
        label = parse_label(text)
        if label is None:
            return NO_ANSWER
        if label == NONE:
            return "said none"
        for circle in self.circles:
            if str(circle.label) == label:
                if label == self.answer:
                    return RIGHT
                return "smaller candidate" if circle.tag == TARGET else "not a candidate"
        return "no such circle"
