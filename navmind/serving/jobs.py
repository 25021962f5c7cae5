"""Mapping in the background, with progress, a time limit and cancelling."""

from __future__ import annotations

import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from fastapi import HTTPException

from navmind.core.errors import InputError
from navmind.runtime.progress import observed
from navmind.serving.wire import JobInfo, PlaceInfo

log = logging.getLogger(__name__)

_FINISHED_KEPT = 20

Work = Callable[[], PlaceInfo]


class _Stopped(BaseException):
    """Unwinds a job's thread. It is no `Exception`, since readers and planners catch those."""


class Job:
    """Work that makes a place. It runs beside the planner's models, so it stops at its next `report`."""

    def __init__(self, name: str, limit_s: float) -> None:
        self.id, self._name, self._limit_s = secrets.token_hex(8), name, limit_s
        self.future: Future[PlaceInfo] = Future()
        self._deadline, self._is_cancelled = math.inf, False
        self._progress: tuple[str, float | None] = "Starting", None

    def run(self, work: Work) -> PlaceInfo:
        self._deadline = time.monotonic() + self._limit_s
        try:
            with observed(self._observe):
                return work()
        except _Stopped:
            if self._is_cancelled:
                raise HTTPException(503, "the mapping was cancelled") from None
            raise HTTPException(504, self._too_long) from None

    def cancel(self) -> None:
        self._is_cancelled = True
        self.future.cancel()

    def info(self) -> JobInfo:
        if self.future.done():
            return self._outcome()
        if time.monotonic() > self._deadline:  # a model that reports nothing may still be at work
            return JobInfo(id=self.id, name=self._name, state="failed", error=self._too_long)
        if not self.future.running():
            return JobInfo(id=self.id, name=self._name, state="waiting")
        stage, share = self._progress
        return JobInfo(id=self.id, name=self._name, state="running", stage=stage, share=share)

    def _outcome(self) -> JobInfo:
        error = self.future.exception()
        if error is None:
            return JobInfo(id=self.id, name=self._name, state="done", place=self.future.result().id)
        if isinstance(error, (InputError, HTTPException)):
            cause = error.detail if isinstance(error, HTTPException) else str(error)
        else:
            cause = "the mapping failed unexpectedly. See the server's log."
        return JobInfo(id=self.id, name=self._name, state="failed", error=cause)

    @property
    def _too_long(self) -> str:
        return f"the mapping took longer than the server's limit of {self._limit_s:g} s"

    def _observe(self, label: str, done: int, total: int | None) -> None:
        if self._is_cancelled or time.monotonic() > self._deadline:
            raise _Stopped
        # After a stage's last item comes work of unknown length.
        self._progress = label, done / total if total and done < total else None


class Jobs:
    """Runs jobs, a few at a time. Those that no request waits for are listed until they are removed."""

    def __init__(self, workers: int, limit_s: float) -> None:
        self._threads, self._limit_s = ThreadPoolExecutor(workers, "navmind-mapping"), limit_s
        self._listed: dict[str, Job] = {}
        self._unfinished: set[Job] = set()
        self._lock = threading.RLock()

    def submit(self, name: str, work: Work) -> Job:
        """Start a job for a request that waits for it."""
        job = Job(name, self._limit_s)
        job.future = self._threads.submit(job.run, work)
        return job

    def start(self, name: str, work: Work) -> Job:
        """Start a job that outlives its request."""
        with self._lock:
            finished = [id for id, job in self._listed.items() if job.future.done()]
            for id in finished[:-_FINISHED_KEPT]:
                del self._listed[id]
            job = self.submit(name, work)
            self._listed[job.id] = job
            self._unfinished.add(job)
        job.future.add_done_callback(lambda _: self._finish(job))
        return job

    def unfinished(self) -> int:
        """How many were started and have not ended, with those that are cancelled and still stopping."""
        return len(self._unfinished)

    def infos(self) -> list[JobInfo]:
        with self._lock:
            return [job.info() for job in self._listed.values()]

    def remove(self, id: str) -> None:
        with self._lock:
            if id not in self._listed:
                raise HTTPException(404, "there is no such job")
            self._listed.pop(id).cancel()

    def close(self) -> None:
        with self._lock:
            for id in list(self._listed):
                self.remove(id)
        self._threads.shutdown()

    def _finish(self, job: Job) -> None:
        self._unfinished.discard(job)
        error = None if job.future.cancelled() else job.future.exception()
        if error and not isinstance(error, (InputError, HTTPException)):
            log.error("A mapping failed.", exc_info=error)
