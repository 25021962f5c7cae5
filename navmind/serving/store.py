"""The places that a server holds, within its limits, and perhaps on disk too."""

from __future__ import annotations

import logging
import os
import secrets
import threading
from contextlib import nullcontext
from dataclasses import dataclass, replace

from fastapi import HTTPException

from navmind.core.errors import InputError
from navmind.planners.base import MappedTour, TourPlanner
from navmind.runtime.progress import report
from navmind.serving.config import ServeConfig
from navmind.serving.preview import Preview
from navmind.serving.store_folder import StoreFolder
from navmind.serving.wire import PlaceInfo

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredPlace:
    info: PlaceInfo
    tour: MappedTour
    preview: Preview | None
    size_bytes: int

    @classmethod
    def of(cls, id: str, name: str, tour: MappedTour, preview: Preview | None) -> StoredPlace:
        size = len(tour.state().model_dump_json()) + tour.working_bytes
        size += len(preview.mp4) if preview else 0
        info = PlaceInfo(
            id=id,
            name=name.strip() or id,
            planner=tour.label,
            up=tour.state().up,
            upside_down=tour.frame.is_upside_down,
            has_video=preview is not None,
        )
        return cls(info, tour, preview, size)


class Store:
    """Holds places. When full it refuses, since dropping the oldest would strand an agent there."""

    def __init__(self, planner: TourPlanner, config: ServeConfig) -> None:
        self._max_places, self._max_bytes = config.max_places, config.max_storage_mb * 10**6
        self._places: dict[str, StoredPlace] = {}
        self._lock = threading.RLock()
        self.unloaded: list[str] = []
        """Why each of the folder's other places is not held."""
        self.folder = folder = StoreFolder(config.store) if config.store else None
        for id in folder.ids() if folder else ():
            assert folder
            try:
                self._places[id] = StoredPlace.of(id, *folder.read(id, planner))
            except Exception as error:  # a user's own planner may raise anything, and the rest must load
                cause = str(error) if isinstance(error, InputError) else f"{id}: {error!r}"
                log.warning("A stored place was not loaded, and is left as it is. %s", cause)
                self.unloaded.append(cause.removeprefix(f"{config.store}{os.sep}"))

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
        report("Saving")
        stored = StoredPlace.of(id := secrets.token_hex(8), name, tour, preview)
        draft = self.folder.drafted(id, stored.info.name, tour, preview) if self.folder else nullcontext()
        with draft, self._lock:
            report("Saving")  # a job that was cancelled meanwhile stops here
            self.check_room(stored.size_bytes)
            if self.folder:
                self.folder.commit(id)
            self._places[id] = stored
        return stored.info

    def places(self) -> list[StoredPlace]:
        with self._lock:
            return list(self._places.values())

    def get(self, id: str) -> StoredPlace:
        if stored := self._places.get(id):
            return stored
        lasts = "it is deleted" if self.folder else "it is deleted or the server stops"
        raise HTTPException(404, f"there is no such place. A place lasts until {lasts}.")

    def rename(self, id: str, name: str) -> PlaceInfo:
        with self._lock:
            stored = self.get(id)
            if self.folder:
                self.folder.rename(id, name)
            self._places[id] = stored = replace(stored, info=stored.info.model_copy(update={"name": name}))
        return stored.info

    def delete(self, id: str) -> None:
        with self._lock:
            if self.folder:
                self.folder.delete(id)
            self._places.pop(id, None)
