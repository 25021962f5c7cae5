"""Each scene runs in a process of its own, so that a crash or a hang costs that scene alone."""

from __future__ import annotations

import errno
import multiprocessing
import os
import shutil
import traceback
from multiprocessing.connection import Connection

import cv2
from threadpoolctl import threadpool_limits

from navmind.core.errors import InputError
from navmind.core.files import write_json
from navmind.generation.scene_job import SceneJob, SceneRecord, run_job
from navmind.runtime.workers import cause_of_death, follow_parent

_MAX_MESSAGE_CHARS = 1000  # well within a pipe's buffer, so that sending never blocks


def _context() -> multiprocessing.context.SpawnContext | multiprocessing.context.ForkServerContext:
    """A fork server imports the libraries once, and holds no GL context or thread for a child to inherit."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "navmind.sim.embedded"])
    return context


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def supervise(job: SceneJob, gpu: int | None = None) -> str | None:
    """Run a job to its end, and give the reason if it failed. A full disk stops the whole run instead."""
    job.log_path.parent.mkdir(exist_ok=True)
    job.record_path.unlink(missing_ok=True)
    context = _context()
    inbox, outbox = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(job, gpu, outbox), name=job.source.id)
    process.start()
    try:
        process.join(job.config.scene_timeout_s)
        hung = process.is_alive()
    finally:
        process.kill()
        process.join()
        shutil.rmtree(job.drafts, ignore_errors=True)

    # Habitat can crash on its way out, after the work is safely done.
    if job.record_path.exists():
        job.log_path.unlink(missing_ok=True)
        return None
    if inbox.poll():
        disk_full, reason = inbox.recv()
        if disk_full:
            raise InputError(
                f"{job.config.out}: the disk is full. Finished tours are kept: make room, then run again."
            )
    elif hung:
        reason = f"not done after {job.config.scene_timeout_s:g} s (see --scene-timeout-s)"
    else:
        reason = f"its worker died ({cause_of_death(process.exitcode or 0)})"
        last_words = (
            job.log_path.read_text(errors="replace").split("\n")[-2:] if job.log_path.exists() else []
        )
        reason = f"{reason}. {' '.join(last_words)[:_MAX_MESSAGE_CHARS]}".strip()
    write_json(job.record_path, SceneRecord(tours=job.finished_tours(), error=reason))
    return reason


def _work(job: SceneJob, gpu: int | None, outbox: Connection) -> None:
    follow_parent()
    # Workers fill the cores between them.
    threadpool_limits(1)
    cv2.setNumThreads(1)
    try:
        with job.log_path.open("wb") as log:  # Habitat writes straight to the descriptors
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        run_job(job, gpu)
    except Exception as error:
        reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        outbox.send((is_disk_full(error), reason[:_MAX_MESSAGE_CHARS]))
        traceback.print_exc()
