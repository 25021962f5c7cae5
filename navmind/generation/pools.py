"""Spreading scenes over this machine's cores, or over a Ray cluster. Both yield each scene as it ends."""

from __future__ import annotations

import math
import multiprocessing
import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, Optional

from navmind.core.errors import InputError
from navmind.core.extras import require_extra
from navmind.generation.scene_job import SceneJob
from navmind.generation.worker import supervise
from navmind.sim.backends import gpu_count, gpu_slots

Outcome = tuple[SceneJob, Optional[str]]
"""A job, and the reason if it failed."""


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
    """Every node needs NavMind, and the scenes and the output folder at the same paths."""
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
