"""All that is kept of a tour once its frames are aligned."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from pydantic import Field, field_validator

from navmind.core.axes import Point3
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.objects import SceneObject
from navmind.core.records import Pose, Record

MAX_SIGHTINGS = 8


class Sighting(NamedTuple):
    """A line of sight, from above."""

    camera: Point
    point: Point


class Instance(SceneObject):
    outline: tuple[Point, ...]
    """The convex hull of its footprint, which may be a line or a point."""
    seen_from: tuple[Sighting, ...] = Field(default=(), max_length=MAX_SIGHTINGS)
    """A line of sight to it from each side on which it was seen. Annotations and old memories have none."""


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
    rotation: tuple[Point3, Point3, Point3] | None = None
    """The rows of the matrix that turned the given poses into the frame of all the above, if any did."""

    @field_validator("rotation")
    @classmethod
    def _is_a_rotation(cls, rows: tuple[Point3, ...] | None) -> tuple[Point3, ...] | None:
        matrix = np.clip(rows or np.eye(3), -2, 2)
        if not np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-4) or np.linalg.det(matrix) < 0:
            raise ValueError("it is not a rotation matrix")
        return rows
