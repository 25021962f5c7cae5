"""All that is kept of a tour once its frames are aligned."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from navmind.core.axes import Point3
from navmind.core.floor import Floor
from navmind.core.geometry import Point
from navmind.core.labels import is_structure
from navmind.core.records import Pose, Record, Room, SceneObject

MAX_INSTANCES, MAX_SIGHTINGS, MAX_LABEL_SCORES = 5000, 8, 12
MAX_ROOMS = 200
BELIEVED = 0.3
_LEAST_CHANCE = 0.002
_MAX_EMBEDDING_CHARS = 8192

Chance = Annotated[float, Field(ge=0, le=1)]


class Sighting(NamedTuple):
    """A line of sight, from above."""

    camera: Point
    point: Point


class Embedding(Record):
    """What an object looks like to the scene's `encoder`, so that new words can be matched against it."""

    values: str = Field(max_length=_MAX_EMBEDDING_CHARS)
    """A vector's direction, as signed bytes in base64."""
    log_total: float
    """The log of its summed odds for the vocabulary's words, which a new word competes with."""


class Instance(SceneObject):
    outline: tuple[Point, ...]
    """The convex hull of its footprint, which may be a line or a point."""
    seen_from: tuple[Sighting, ...] = Field(default=(), max_length=MAX_SIGHTINGS)
    """A line of sight to it from each side on which it was seen. Annotations and old memories have none."""
    score: float = Field(default=1.0, ge=0, le=1)
    """How well the views bear out that there is an object here."""
    views: int | None = Field(default=None, ge=0)
    """How many crops showed it, if it was recognised from pixels."""
    label_scores: dict[str, Chance] = Field(default={}, max_length=MAX_LABEL_SCORES)
    """The chance of each of its likely names, if it was recognised from pixels. Otherwise `label` is sure."""
    embedding: Embedding | None = None

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def belief(self) -> float:
        """The chance that it is there, and has its label."""
        return self.score * self.label_scores.get(self.label, not self.label_scores)

    @property
    def is_on_the_map(self) -> bool:
        """Whether it is believed. Others are kept in case they are the best match for some words."""
        return not is_structure(self.label) and self.belief >= BELIEVED

    def renamed(self, label: str) -> Instance:
        """A copy with this label, which is taken as sure."""
        return self.model_copy(update={"label": label, "score": 1.0, "label_scores": {}, "embedding": None})


def with_chances(instance: Instance, names: Sequence[str], chances: np.ndarray, score: float) -> Instance:
    """A copy with this score, and with the likeliest of the names."""
    likely = np.argsort(-chances, kind="stable")[:MAX_LABEL_SCORES]
    scores = {
        names[place]: round(float(chances[place]), 3) for place in likely if chances[place] >= _LEAST_CHANCE
    }
    return instance.model_copy(update={"score": round(float(score), 3), "label_scores": scores})


def ranked(instances: Iterable[Instance]) -> list[Instance]:
    """The surest `MAX_INSTANCES`, numbered by first sighting, with those on the map first."""
    kept = sorted(instances, key=lambda one: (not one.is_on_the_map, -one.score))[:MAX_INSTANCES]
    kept.sort(key=lambda one: (not one.is_on_the_map, one.first_frame))
    return [instance.model_copy(update={"id": id}) for id, instance in enumerate(kept)]


class Scene(Record):
    instances: list[Instance]
    floor: Floor | None = None
    """The free space seen in depth, shrunk by the agent's radius. A few views may show none."""
    walls: list[Point] = []
    """Points on the walls."""
    rooms: list[Room] = Field(default=[], max_length=MAX_ROOMS)
    """An instance's ``room`` is the id of one. Old memories have none."""
    track: list[Pose] = []
    """Where the camera was, in order."""
    floor_area_m2: float | None = None
    """Of the rooms seen, furniture included."""
    perception: str = ""
    """Where its depth and masks came from, in words fit for a results table."""
    encoder: str = ""
    """The image-text model that made the instances' embeddings, if they have any."""
    error_m: float = Field(default=0.0, ge=0, le=1)
    """How far the side of a box may be from the true one, if depth was estimated."""
    rotation: tuple[Point3, Point3, Point3] | None = None
    """The rows of the matrix that turned the given poses into the frame of all the above, if any did."""

    @property
    def floor_y(self) -> float:
        """The floor's height, or with no floor, that of the lowest object's bottom."""
        return self.floor.height if self.floor else min((one.ymin for one in self.instances), default=0.0)

    @field_validator("rotation")
    @classmethod
    def _is_a_rotation(cls, rows: tuple[Point3, ...] | None) -> tuple[Point3, ...] | None:
        matrix = np.clip(rows or np.eye(3), -2, 2)
        if not np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-4) or np.linalg.det(matrix) < 0:
            raise ValueError("it is not a rotation matrix")
        return rows
