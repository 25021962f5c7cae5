"""A line of a predictions file."""

from __future__ import annotations

from navmind.core.records import Record


class Prediction(Record):
    """A model's raw words, in either text form."""

    episode_id: str
    plan_text: str | None
    map_text: str | None = None
    source: str | None = None
    """Who answered, in words fit for a results table."""
    gt_map: bool = False
    error: str | None = None
    """Why the model could not be asked. It is not the model's failure, and a rerun asks again."""
