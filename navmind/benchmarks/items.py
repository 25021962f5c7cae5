"""The base of every probe's items, and the problem that some of them share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
from pydantic import field_validator, model_validator

from navmind.core.records import Record

IMAGE = "<image>"
RIGHT, NO_ANSWER = "right", "no answer"


class Item(Record):
    id: str
    problem: str
    """Shared by the items that pose one problem in several ways."""
    prompt: str
    """The question, with ``<image>`` where each of ``images`` goes."""
    images: list[str]
    """Relative to the items' folder."""
    answer: str

    @field_validator("images")
    @classmethod
    def _stay_inside(cls, images: list[str]) -> list[str]:
        """Refuse paths outside the folder, since images are sent to endpoints and embedded in reports."""
        for path in map(PurePosixPath, images):
            if path.is_absolute() or ".." in path.parts or path.suffix != ".png":
                raise ValueError(f"{path} is not a PNG file inside the folder")
        return images

    @model_validator(mode="after")
    def _shows_every_image(self) -> Item:
        if self.prompt.count(IMAGE) != len(self.images):
            raise ValueError(f"the prompt needs one {IMAGE} for each of its {len(self.images)} images")
        return self

    @property
    @abstractmethod
    def cell(self) -> tuple[str, str]:
        """The two headings under which it is scored."""

    @abstractmethod
    def outcome(self, text: str) -> str:
        """`RIGHT`, `NO_ANSWER`, or the kind of error in a model's reply."""


@dataclass(frozen=True)
class Problem:
    items: Sequence[Item]
    images: Mapping[str, Callable[[], np.ndarray]]
    """A function to draw each RGB or grey image, by path. An image that exists is not drawn again."""
