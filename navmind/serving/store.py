"""The places that a server holds, in its memory and within its limits."""

from __future__ import annotations

import secrets
import threading
from dataclasses import dataclass

from fastapi import HTTPException

from navmind.planners.base import MappedTour
from navmind.serving.preview import Preview
from navmind.serving.wire import PlaceInfo


@dataclass(frozen=True)
class StoredPlace:
    info: PlaceInfo
    tour: MappedTour
    preview: Preview | None
    size_bytes: int


class Store:
    """Holds places. When full it refuses, since dropping the oldest would strand an agent there."""

    def __init__(self, max_places: int, max_bytes: int) -> None:
        self._max_places, self._max_bytes = max_places, max_bytes
        self._places: dict[str, StoredPlace] = {}
        self._lock = threading.RLock()

    def check_room(self, size_bytes: int = 1) -> None:
        places = self.places()
        if len(places) >= self._max_places:
            raise HTTPException(507, f"the server holds its limit of {self._max_places} places. Delete one.")
        if sum(stored.size_bytes for stored in places) + size_bytes > self._max_bytes:
            cause = (
                f"this place would take the server past its limit of {self._max_bytes:,} bytes. Delete one."
            )
            raise HTTPException(507, cause)

    def add(self, name: str, tour: MappedTour, preview: Preview | None = None) -> PlaceInfo:
        size = len(tour.state().model_dump_json()) + tour.working_bytes
        size += len(preview.mp4) if preview else 0
        id = secrets.token_hex(8)
        info = PlaceInfo(
            id=id,
            name=name or id,
            planner=tour.label,
            up=tour.state().up,
            upside_down=tour.frame.is_upside_down,
            has_video=preview is not None,
        )
        with self._lock:
            self.check_room(size)
            self._places[id] = StoredPlace(info, tour, preview, size)
        return info

    def places(self) -> list[StoredPlace]:
        with self._lock:
            return list(self._places.values())

    def get(self, id: str) -> StoredPlace:
        if stored := self._places.get(id):
            return stored
        raise HTTPException(
            404, "there is no such place. A place lasts until it is deleted or the server stops."
        )

    def delete(self, id: str) -> None:
        with self._lock:
            self._places.pop(id, None)
