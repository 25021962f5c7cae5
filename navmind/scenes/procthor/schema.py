"""The parts of a house and of the asset database that we use, turned into our frame as they are read.

Unity's frame is left-handed, with +Y up. Negating x gives ours and leaves each asset facing its own +Z.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AliasPath, ConfigDict, Field, RootModel
from pydantic.alias_generators import to_camel
from scipy.spatial.transform import Rotation

from navmind.core.files import read_json
from navmind.core.geometry import Point
from navmind.core.labels import canonical
from navmind.core.records import Record

MAX_EXTENT_M = 100
MAX_ROOMS = 100
MAX_CORNERS = 200
MAX_PARTS = 2000
MAX_DATABASE_BYTES = 256 * 2**20

_Metres = Annotated[float, Field(ge=-MAX_EXTENT_M, le=MAX_EXTENT_M)]
_Share = Annotated[float, Field(ge=0, le=1)]


class _Unity(Record):
    model_config = ConfigDict(alias_generator=to_camel)


class Vector(_Unity):
    x: _Metres
    y: _Metres
    z: _Metres

    @property
    def point(self) -> Point:
        """The (x, z) point in our frame, to a millimetre, so that rooms and walls meet exactly."""
        return round(-self.x, 3), round(self.z, 3)


class Angles(_Unity):
    x: float = 0
    y: float = 0
    z: float = 0

    @property
    def matrix(self) -> np.ndarray:
        """Our frame's matrix, for row vectors. Unity turns about Z, X, then Y; the mirror reverses two."""
        return Rotation.from_euler("zxy", [-self.z, self.x, -self.y], degrees=True).as_matrix().T


class Paint(_Unity):
    r: _Share
    g: _Share
    b: _Share


class Material(_Unity):
    color: Paint | None = None


class Room(_Unity):
    id: str
    room_type: str = ""
    floor_polygon: list[Vector] = Field(min_length=4, max_length=MAX_CORNERS)


class Wall(_Unity):
    id: str
    room_id: str | None = None
    polygon: list[Vector] = Field(min_length=4, max_length=4)
    empty: bool = False
    """An open passage."""
    material: Material = Material()

    @property
    def ends(self) -> tuple[Point, Point]:
        """The two lowest corners in the file's order. Holes are measured from the first."""
        first, second = sorted(self.polygon, key=lambda corner: round(corner.y, 2))[:2]
        return first.point, second.point


class Hole(_Unity):
    """A door or a window."""

    wall0: str
    wall1: str | None = None
    hole_polygon: tuple[Vector, Vector]
    """Two opposite corners: x runs along ``wall0``, and y up."""


class HouseObject(_Unity):
    asset_id: str
    position: Vector
    """The centre of its bounding box, in the house's frame even for a child."""
    rotation: Angles = Angles()
    children: list[HouseObject] | None = None


class House(_Unity):
    version: Literal["1.0.0"] = Field(validation_alias=AliasPath("metadata", "schema"))
    rooms: list[Room] = Field(min_length=1, max_length=MAX_ROOMS)
    walls: list[Wall] = Field(min_length=1, max_length=MAX_PARTS)
    doors: list[Hole] = Field(default=[], max_length=MAX_PARTS)
    windows: list[Hole] = Field(default=[], max_length=MAX_PARTS)
    objects: list[HouseObject] = Field(default=[], max_length=MAX_PARTS)


class Asset(_Unity):
    asset_id: str
    object_type: str = Field(pattern=r"^[\w -]+$")
    bounding_box: Vector

    @property
    def label(self) -> str:
        return plain_label(self.object_type)

    @property
    def size(self) -> np.ndarray:
        """Width, height and depth. A credit card has none of the second, but must be seen."""
        return np.maximum([self.bounding_box.x, self.bounding_box.y, self.bounding_box.z], 0.004)


def plain_label(name: str) -> str:
    """Our label for a type: ``TVStand`` is "tv stand", and ``Fridge`` is "refrigerator"."""
    return canonical(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name))


def read_assets(path: Path) -> dict[str, Asset]:
    """ProcTHOR's ``asset-database.json``, by asset id."""
    kinds = read_json(path, RootModel[dict[str, list[Asset]]], MAX_DATABASE_BYTES).root.values()
    return {asset.asset_id: asset for kind in kinds for asset in kind}
