"""An annotated thing in a scene: one row of an objects CSV."""

from __future__ import annotations

from navmind.core.geometry import Box
from navmind.core.records import Record

SEEN_SHARE = 0.001
"""A frame shows a thing that fills this much of it."""


class SceneObject(Record):
    """A labelled, axis-aligned box in the world frame."""

    id: int
    label: str
    xmin: float
    xmax: float
    ymin: float
    ymax: float
    zmin: float
    zmax: float
    room: str | None = None
    frames_seen: int | None = None
    """The number of tour frames of which it fills 0.1%."""
    first_frame: int | None = None

    @property
    def box(self) -> Box:
        return Box(self.xmin, self.xmax, self.zmin, self.zmax)
