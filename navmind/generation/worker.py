"""Run scenes on this machine's cores or on a Ray cluster, yielding each as it ends.

Each scene has a process of its own, so that a crash or a hang costs that scene alone.
"""

from __future__ import annotations

import math
import multiprocessing
import os
import queue
import shutil
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from multiprocessing.connection import Connection
from typing import Any, Optional

import cv2
from threadpoolctl import threadpool_limits

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.core.files import lack_of_room, write_json
from navmind.generation.scene_job import SceneJob, SceneRecord, run_job
from navmind.runtime.gpus import gpu_count
from navmind.runtime.workers import cause_of_death, follow_parent
from navmind.sim.backends import gpu_slots

Outcome = tuple[SceneJob, Optional[str]]
"""A job, and the reason if it failed."""
_MAX_MESSAGE_CHARS = 1000  # well within a pipe's buffer, so that sending never blocks


def run_here(jobs: Sequence[SceneJob], workers: int) -> Iterator[Outcome]:
    free: queue.SimpleQueue[int] = queue.SimpleQueue()
    for gpu in gpu_slots(workers, gpu_count()):
        free.put(gpu)

    def run(job: SceneJob) -> Outcome:
        gpu = free.get()
        try:
            return job, supervise(job, gpu)
        finally:
            free.put(gpu)

    pool = ThreadPoolExecutor(workers)
    try:
        for future in as_completed([pool.submit(run, job) for job in jobs]):
            yield future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        names = {job.source.id for job in jobs}
        for process in multiprocessing.active_children():
            if process.name in names:
                process.kill()
        pool.shutdown()


def run_on_ray(
    jobs: Sequence[SceneJob], address: str, workers: int | None, wants_gpu: bool
) -> Iterator[Outcome]:
    """Run jobs on Ray. Every node needs NavMind, and the scenes and the output folder at the same paths."""
    require_extra("ray", "--ray")
    import ray

    try:
        ray.init(address=address, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: {error}") from None
    try:
        resources = ray.cluster_resources()
        workers = workers or max(int(resources.get("CPU", 1)), 1)
        gpus = int(resources.get("GPU", 0)) if wants_gpu else 0
        # Ray packs these fractions onto GPUs, and shows each task only its own.
        share = 1 / math.ceil(workers / gpus) if gpus else 0
        task: Any = ray.remote(num_cpus=1, num_gpus=share)(supervise)
        waiting = list(reversed(jobs))
        running: dict[Any, SceneJob] = {}
        while waiting or running:
            while waiting and len(running) < workers:
                job = waiting.pop()
                running[task.remote(job, 0 if gpus else -1)] = job
            (done,), _ = ray.wait(list(running))
            yield running.pop(done), ray.get(done)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayError as error:
        raise InputError(f"Ray lost a scene ({error}). Run the same command to resume.") from None
    finally:
        ray.shutdown()


def _context() -> multiprocessing.context.SpawnContext | multiprocessing.context.ForkServerContext:
    """A fork server if possible, which imports the libraries once and has no GL context or threads."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "navmind.sim.embedded"])
    return context


def supervise(job: SceneJob, gpu: int) -> str | None:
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


def _work(job: SceneJob, gpu: int, outbox: Connection) -> None:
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
        outbox.send((bool(lack_of_room(error)), reason[:_MAX_MESSAGE_CHARS]))
        traceback.print_exc()
