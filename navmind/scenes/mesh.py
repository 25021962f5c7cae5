"""A scene as coloured, labelled triangles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmind.core.records import Record, SceneObject


class Credit(Record):
    """Who made a model that a scene uses, and on what terms."""

    model: str
    creator: str
    licence: str
    library: str


@dataclass(frozen=True)
class SceneMesh:
    """A scene's triangles and objects, in the world frame.

    Faces wind anticlockwise seen from outside; their backs are not drawn.
    """

    vertices: np.ndarray
    """(n, 3) float32."""
    colours: np.ndarray
    """(n, 3) uint8, shown as they are: any lighting is baked in."""
    faces: np.ndarray
    """(m, 3) int32 indices of vertices."""
    face_objects: np.ndarray
    """(m,) int32 ids of `objects`."""
    objects: list[SceneObject]
    credits: tuple[Credit, ...] = ()


def boxed_object(object_id: int, label: str, room: str | None, points: np.ndarray) -> SceneObject:
    """The object whose box just holds the (n, 3) points, to a tenth of a millimetre."""
    bounds = np.stack([points.min(axis=0), points.max(axis=0)], axis=1).astype(float).round(4) + 0.0
    names = ("xmin", "xmax", "ymin", "ymax", "zmin", "zmax")
    return SceneObject(id=object_id, label=label, room=room, **dict(zip(names, bounds.ravel().tolist())))
