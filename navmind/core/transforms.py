"""Moving maps, plans and routes from one world frame to another."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from typing import Any, TypeVar

from navmind.core.errors import NoRoute
from navmind.core.geometry import Box, Point
from navmind.core.records import Record

R = TypeVar("R", bound=Record)
_POSITION = re.compile(r"\bat x (-?\d+\.\d), z (-?\d+\.\d)\b")


class FloorTransform(ABC):
    """A change of the floor's coordinates."""

    @abstractmethod
    def point(self, point: Point) -> Point: ...

    @abstractmethod
    def bearing(self, angle_deg: int) -> int: ...

    def box(self, box: Box) -> Box:
        """The box between its moved corners, which is right if the axes stay parallel."""
        xs, zs = zip(self.point((box.xmin, box.zmin)), self.point((box.xmax, box.zmax)))
        return Box(min(xs), max(xs), min(zs), max(zs))

    def refusal(self, refusal: NoRoute, across: str = "z") -> NoRoute:
        """Move a refusal's candidates, and the positions that it quotes. ``across`` is the second axis."""

        def moved(quoted: re.Match[str]) -> str:
            x, z = self.point((float(quoted[1]), float(quoted[2])))
            return f"at x {x:.1f}, {across} {z:.1f}"

        return NoRoute(_POSITION.sub(moved, str(refusal)), list(map(self.apply, refusal.candidates)))

    def apply(self, record: R) -> R:
        """Move every box, bearing and point in a record, and in the records within it."""
        return record.model_copy(update={name: self._moved(name, value) for name, value in record})

    def _moved(self, field: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._moved(field, member) for member in value]
        if isinstance(value, Record):
            return self.apply(value)
        if field == "bbox":
            return self.box(value)
        if field in ("rel", "dir"):
            return self.bearing(value)
        return self.point(value) if field in ("origin", "via", "waypoint", "outline") else value
