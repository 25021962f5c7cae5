"""From an upload to a stored place. Each way in is a job."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fastapi import Request

from navmind.api.planner import restore
from navmind.core.errors import InputError, NoRoute, Unavailable
from navmind.planners.base import TourPlanner
from navmind.planners.memory import read_memory
from navmind.recordings.recording import Recording
from navmind.runtime.progress import report
from navmind.serving.config import ServeConfig
from navmind.serving.dropped import arrange, file_names, find_memory, open_dropped
from navmind.serving.jobs import Jobs
from navmind.serving.missing import with_all_missing
from navmind.serving.preview import levelled, make_preview
from navmind.serving.scratch import Scratch
from navmind.serving.store import Store
from navmind.serving.uploads import MemoryForm, Settings, TourForm, receive_files, receive_tour, save
from navmind.serving.wire import JobInfo, PlaceInfo


class Intake:
    def __init__(self, planner: TourPlanner, config: ServeConfig, store: Store, jobs: Jobs) -> None:
        self._planner, self._config, self._store, self._jobs = planner, config, store, jobs
        self._room_bytes = config.max_upload_mb * 10**6

    async def tour(self, form: TourForm) -> PlaceInfo:
        return await self._wait(lambda to: self._map(form.name, receive_tour(form, to, self._room_bytes), to))

    async def memory(self, form: MemoryForm) -> PlaceInfo:
        return await self._wait(lambda to: self._load(form.name, save(form.memory, to / "memory")))

    async def files(self, request: Request) -> JobInfo:
        """Receive any files, and answer as soon as their job has started."""
        scratch = self._scratch()
        try:
            with scratch.reading():
                settings = await receive_files(request, scratch.folder)
            work = scratch.reading()(partial(self._dropped, settings, scratch.folder))
            job = self._jobs.start(settings.name, work)
        except BaseException:
            scratch.remove()
            raise
        job.future.add_done_callback(lambda _: scratch.remove())
        return job.info()

    async def _wait(self, work: Callable[[Path], PlaceInfo]) -> PlaceInfo:
        scratch = self._scratch()
        job = self._jobs.submit("", scratch.reading()(partial(work, scratch.folder)))
        job.future.add_done_callback(lambda _: scratch.remove())
        return await asyncio.wrap_future(job.future)

    def _scratch(self) -> Scratch:
        self._store.check_room()
        return Scratch(self._store.folder.drafts if self._store.folder else None)

    def _dropped(self, settings: Settings, folder: Path) -> PlaceInfo:
        root = arrange(folder, self._room_bytes)
        if memory := find_memory(root):
            return self._load(settings.name, memory)
        names = file_names(root)
        report("Reading the recording")
        try:
            return self._map(settings.name, open_dropped(root, settings), folder.parent)
        except (NoRoute, Unavailable):
            raise
        except InputError as error:
            raise InputError(with_all_missing(str(error), names, self._config.planning)) from None

    def _map(self, name: str, recording: Recording, spare_folder: Path) -> PlaceInfo:
        report("Checking the recording")
        preview = make_preview(recording, spare_folder)
        report("Building the map")
        tour = self._planner.map_tour(recording)
        return self._store.add(name, tour, levelled(preview, recording, tour))

    def _load(self, name: str, path: Path) -> PlaceInfo:
        report("Loading the memory")
        return self._store.add(name, restore(self._planner, read_memory(path), path))
