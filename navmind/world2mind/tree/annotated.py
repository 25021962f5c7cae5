"""A scene from an objects CSV, where a row may give its oriented footprint."""

from __future__ import annotations

from pathlib import Path

import shapely
from pydantic import Field, model_validator

from navmind.core.errors import InputError
from navmind.core.records import SceneObject
from navmind.mapping.annotations import keep_storey, read_annotations
from navmind.world2mind.reconstruction.scene import Instance, Scene
from navmind.world2mind.tree.footprints import Rectangle

ANNOTATED = "annotated boxes"

_MAX_ROWS = 5000
_ORIENTED = {"yaw", "length", "width"}
_SLACK_M = 0.05


class _Row(SceneObject):
    yaw: float = 0.0
    length: float = Field(default=0.0, ge=0)
    width: float = Field(default=0.0, ge=0)

    @property
    def footprint(self) -> Rectangle:
        if "yaw" in self.model_fields_set:
            return Rectangle(self.box.centre, self.length, self.width, self.yaw)
        return Rectangle(self.box.centre, *self.box.size, 90)

    @model_validator(mode="after")
    def _footprint_fits(self) -> _Row:
        given = _ORIENTED & self.model_fields_set
        if not given:
            return self
        if given != _ORIENTED:
            raise ValueError(
                f"{min(_ORIENTED - given)} is missing: give all of yaw, length and width, or none"
            )
        # Radians, centimetres or another axis would otherwise pass unnoticed. The limits are wide, since the
        # corners of a rectangle reach past a round object's box.
        xmin, zmin, xmax, zmax = shapely.multipoints(self.footprint.corners).bounds
        spans = zip((xmax - xmin, zmax - zmin), self.box.size)
        if not all(0.75 * abs(side) - _SLACK_M <= span <= 2 * abs(side) + _SLACK_M for span, side in spans):
            raise ValueError(
                f"the footprint spans {xmax - xmin:.3g} m in x and {zmax - zmin:.3g} m in z, unlike the box. "
                "yaw is the bearing of the length in degrees: 0 is +Z and 90 is +X"
            )
        return self


def annotated_scene(path: Path, floor_height: float | None = None) -> Scene:
    """Read a scene, of one storey if its height is given.

    Guessing the height would lose the lights of a high ceiling. With several storeys, only the lowest has
    landmarks and a route map.
    """
    rows = read_annotations(path, _Row, _MAX_ROWS)
    if floor_height is not None:
        rows = keep_storey(rows, floor_height)
    if not rows:
        raise InputError(f"{path}: no object with a plausible box. Are the boxes in metres, with Y up?")
    instances = [
        Instance(**row.model_dump(exclude=_ORIENTED), outline=tuple(row.footprint.corners)) for row in rows
    ]
    return Scene(instances=instances, perception=ANNOTATED)
