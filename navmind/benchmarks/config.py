"""The settings of the actions of ``navmind probe``."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, PositiveInt, field_validator, model_validator

from navmind.core.config import Config, OutFolder
from navmind.models.chat import ChatConfig

ProbeName = Literal["transformeval", "largest-circle"]
Distractors = Literal["paper", "crossed"]
Placement = Literal["random", "top-left", "top-right", "bottom-left", "bottom-right"]
BaselineName = Literal[
    "fixed-letter", "most-alike", "largest-overall", "random-candidate", "corner-candidate"
]
PLACEMENTS: tuple[Placement, ...] = get_args(Placement)

_MAX_PUZZLES = 5000
_MAX_CIRCLES = 2_000_000  # each takes over a kilobyte when the items are read
_OWN_SETTINGS = {
    "transformeval": {"count", "distractors"},
    "largest-circle": {"count", "sizes", "placements"},
}
_DEFAULT_COUNTS = {"transformeval": 300, "largest-circle": 50}


class GenerateProbeConfig(Config):
    probe: ProbeName
    """transformeval or largest-circle."""
    out: OutFolder
    """The folder for items.jsonl and its images."""
    seed: int = 0
    """The same seed gives the same items."""
    count: int | None = Field(default=None, ge=1, le=2000)
    """How many problems in each family (by default 300), or puzzles of each size (by default 50)."""
    distractors: Distractors = "paper"
    """For transformeval. The paper's leave the answer the option most like the others. Crossed do not."""
    sizes: list[Annotated[int, Field(ge=5, le=500)]] = Field(default=list(range(10, 101, 10)), min_length=1)
    """For largest-circle: the numbers of circles."""
    placements: list[Placement] = Field(default=list(PLACEMENTS), min_length=1)
    """For largest-circle: where the answer is put. Each puzzle comes once for each."""

    @field_validator("sizes")
    @classmethod
    def _rising(cls, sizes: list[int]) -> list[int]:
        return sorted(set(sizes))

    @field_validator("placements")
    @classmethod
    def _in_order(cls, placements: list[Placement]) -> list[Placement]:
        return [placement for placement in PLACEMENTS if placement in placements]

    @model_validator(mode="after")
    def _every_setting_is_used(self) -> GenerateProbeConfig:
        others = set().union(*_OWN_SETTINGS.values()) - _OWN_SETTINGS[self.probe]
        if unused := others & self.model_fields_set:
            raise ValueError(f"{self.probe} takes no --{min(unused)}")
        return self

    @model_validator(mode="after")
    def _fits_in_memory(self) -> GenerateProbeConfig:
        if self.probe != "largest-circle":
            return self
        if self.problems * len(self.sizes) > _MAX_PUZZLES:
            raise ValueError(f"--count and --sizes make more than the limit of {_MAX_PUZZLES:,} puzzles")
        if self.problems * sum(self.sizes) * len(self.placements) > _MAX_CIRCLES:
            raise ValueError(
                f"--count, --sizes and --placements make more than the limit of {_MAX_CIRCLES:,} circles"
            )
        return self

    @property
    def problems(self) -> int:
        return self.count or _DEFAULT_COUNTS[self.probe]

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the probe's items."""
        return self.model_dump(include={"seed", *_OWN_SETTINGS[self.probe]}) | {"count": self.problems}


class _Items(Config):
    items: Path
    """The folder that 'navmind probe generate' wrote."""
    limit: PositiveInt | None = None
    """Only the first so many items, which are spread evenly over the families or sizes."""


class RunProbeConfig(_Items):
    out: Path
    """The answers file (JSON Lines). A rerun adds only what is missing."""
    baseline: BaselineName | None = None
    """Answer by a rule, in place of --model. The first two are for transformeval."""
    max_tokens: PositiveInt | None = None
    """Where an answer is cut off. By default 2048; with --reasoning, 32768."""
    chat: ChatConfig = Field(default=ChatConfig(), title="model options")

    @model_validator(mode="after")
    def _has_a_model_or_a_baseline(self) -> RunProbeConfig:
        if bool(self.chat.model) == bool(self.baseline):
            raise ValueError("give either --model or --baseline")
        if self.baseline and (self.max_tokens or self.chat.whole_images):
            raise ValueError("a baseline takes no --max-tokens or --whole-images")
        return self


class ReportProbeConfig(_Items):
    answers: list[Path] = Field(min_length=1, max_length=12)
    """One or more answers files. Each is compared with the first, item by item."""
    names: list[str] | None = None
    """What to call each of them. By default its model."""
    out: OutFolder
    """The folder for metrics.json, report.html and the plots."""

    @model_validator(mode="after")
    def _names_fit(self) -> ReportProbeConfig:
        if self.names and not len(self.names) == len(set(self.names)) == len(self.answers):
            raise ValueError("--names needs one name for each of --answers, and no two alike")
        return self
