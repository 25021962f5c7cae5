"""All that is kept of a tour once its frames are aligned."""

from __future__ import annotations

from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.objects import SceneObject
from navmind.core.records import Pose, Record


class Instance(SceneObject):
    outline: tuple[Point, ...]
    """The convex hull of its footprint, which may be a line or a point."""


class Scene(Record):
    instances: list[Instance]
    floor: Floor | None = None
    """The free space seen in depth, shrunk by the agent's radius. A few views may show none."""
    walls: list[Point] = []
    """Points on the walls."""
    track: list[Pose] = []
    """Where the camera was, in order."""
    floor_area_m2: float | None = None
    """Of the rooms seen, furniture included."""
    perception: str = ""
    """Where its depth and masks came from, in words fit for a results table."""
