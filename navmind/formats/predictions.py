"""A line of a predictions file. See docs/evaluation.md."""

from __future__ import annotations

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, JsonValue, NonNegativeInt

from navmind.core.files import check_version
from navmind.core.records import Record

FORMAT_VERSION = 1
NO_ROUTE = "No route: "
"""Begins the plan's text where a planner declined, and the reason follows."""


class Provenance(Record):
    """All that decides a run's answers, so the same on each of its lines. Nothing in it is a secret."""

    dataset_id: str | None = None
    split: str | None = None
    planner: str | None = None
    model: str | None = None
    """The model's name or folder; for a NavMind run, the model that it began with."""
    run_id: str | None = None
    """The id of a NavMind run, which stays the same when its folder moves."""
    backend: str | None = None
    """``transformers`` or ``endpoint``."""
    prompt: str | None = None
    """``zero-shot`` or ``trained``, then a hash of the prompt's text and its choice of frames."""
    text_form: str | None = None
    frames: int | None = None
    frame_width: int | None = None
    settings: dict[str, JsonValue] = {}
    """The rest, such as token limits, the temperature or a baseline's seed."""

    def flat(self) -> dict[str, object]:
        """With the prompt's hash last, since a difference in any other field is easier to act on."""
        return {**self.model_dump(exclude={"settings", "prompt"}), **self.settings, "prompt": self.prompt}


class Prediction(Record):
    """A model's raw answer, in either text form."""

    # First, so that its error is the one reported. Other people's files may leave it out.
    format_version: Annotated[int, AfterValidator(partial(check_version, newest=FORMAT_VERSION))] = 1
    episode_id: str
    plan_text: str | None
    map_text: str | None = None
    source: str | None = None
    """The planner's name in results tables."""
    gt_map: bool = False
    error: str | None = None
    """Why the model could not be asked. It is not the model's failure, and a rerun asks again."""
    cut_off: bool | None = None
    """Set where the plan is known to have run into the token limit."""
    map_cut_off: bool | None = None
    prompt_tokens: NonNegativeInt | None = None
    """A tour's map is counted on one of its lines, so a run's total is the sum over its lines."""
    completion_tokens: NonNegativeInt | None = None
    provenance: Provenance | None = None
