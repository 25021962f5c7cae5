"""The record of one question's way through the loop. It holds words only: no images, address or key."""

from __future__ import annotations

from typing import Literal

from navmind.core.records import Record

Stage = Literal["judge", "vision", "geometry", "maps", "resolve", "direct"]


class Call(Record):
    name: str
    arguments: str
    result: str
    failed: bool = False
    picture: int | None = None
    """The number of the map that it drew, from 1."""


class Turn(Record):
    stage: Stage
    text: str
    calls: list[Call] = []
    cut_off: bool = False
    error: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Trace(Record):
    format_version: int = 1
    model: str | None = None
    question: str
    views: int
    """How many images of the place the model was shown."""
    turns: list[Turn]
    """The last is the answer, or says why there is none."""
    out_of_rounds: bool = False

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]
