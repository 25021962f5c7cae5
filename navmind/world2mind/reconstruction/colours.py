"""A coloured voxel cloud of a scene, packed small enough to keep in a place's memory."""

from __future__ import annotations

import base64
import zlib

import numpy as np
from pydantic import Field, model_validator

from navmind.core.axes import Point3
from navmind.core.records import MAX_COORDINATE_M, Record

MAX_POINTS = 1_000_000
SIDE = 2**16
"""The number of voxels along each axis of the grid."""

_KEY_BYTES, _POINT_BYTES = 6, 9
_MAX_CHARS = MAX_POINTS * _POINT_BYTES * 3 // 2  # base64 of bytes that do not compress, and some room


def voxel_keys(cells: np.ndarray) -> np.ndarray:
    """One integer for each of (3, n) cells. Sorted keys run up each column of the grid in turn."""
    x, y, z = cells.astype(np.int64)
    return (x * SIDE + z) * SIDE + y


def voxel_cells(keys: np.ndarray) -> np.ndarray:
    """The inverse of `voxel_keys`."""
    x, z, y = np.unravel_index(keys, (SIDE,) * 3)
    return np.array([x, y, z])


class ColourCloud(Record):
    """The surfaces that a tour saw, in the scene's frame. docs/api.md gives the layout of ``data``."""

    origin: Point3
    """The lowest corner of the grid."""
    voxel_m: float = Field(ge=0.001, le=10)
    count: int = Field(ge=1, le=MAX_POINTS)
    data: str = Field(max_length=_MAX_CHARS, repr=False)

    @classmethod
    def pack(cls, origin: np.ndarray, voxel_m: float, keys: np.ndarray, colours: np.ndarray) -> ColourCloud:
        """Pack sorted `voxel_keys` and (n, 3) uint8 RGB. Neighbours differ little, so steps are stored."""
        key_steps = np.diff(keys, prepend=0).astype("<i8").view(np.uint8).reshape(-1, 8)[:, :_KEY_BYTES]
        colour_steps = np.diff(colours, axis=0, prepend=np.zeros((1, 3), np.uint8))
        packed = zlib.compress(np.hstack([key_steps, colour_steps]).T.tobytes(), level=3)
        return cls(
            origin=origin.tolist(), voxel_m=voxel_m, count=len(keys), data=base64.b64encode(packed).decode()
        )

    def unpack(self) -> tuple[np.ndarray, np.ndarray]:
        """The (n, 3) centres of the voxels in metres, and their (n, 3) uint8 RGB."""
        keys, colours = self._decoded()
        return (voxel_cells(keys).T + 0.5) * self.voxel_m + self.origin, colours

    def _decoded(self) -> tuple[np.ndarray, np.ndarray]:
        size, inflater = self.count * _POINT_BYTES, zlib.decompressobj()
        try:
            raw = inflater.decompress(base64.b64decode(self.data, validate=True), size + 1)
        except (ValueError, zlib.error):
            raise ValueError("its data is damaged") from None
        if len(raw) != size or not inflater.eof:
            raise ValueError(f"its data is damaged: it does not hold {self.count:,} points")
        rows = np.frombuffer(raw, np.uint8).reshape(_POINT_BYTES, -1).T
        key_steps = np.zeros((self.count, 8), np.uint8)
        key_steps[:, :_KEY_BYTES] = rows[:, :_KEY_BYTES]
        keys = key_steps.view("<u8").ravel().cumsum()
        if keys.max() >= SIDE**3:
            raise ValueError("its data is damaged: a point lies off the grid")
        return keys.astype(np.int64), rows[:, _KEY_BYTES:].cumsum(axis=0, dtype=np.uint8)

    @model_validator(mode="after")
    def _is_whole_and_near(self) -> ColourCloud:
        if abs(self.unpack()[0]).max() > MAX_COORDINATE_M:
            raise ValueError(f"part of it is over the limit of {MAX_COORDINATE_M} m from the origin")
        return self
