"""Running jobs side by side, with each result written to a journal as it comes."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from navmind.runtime.progress import progress
from navmind.runtime.result_log import R, ResultLog
from navmind.runtime.retries import is_answer


def run_jobs(
    jobs: Sequence[Iterable[R]],
    result_log: ResultLog[R],
    total: int,
    workers: int = 1,
    cancel: Callable[[], None] = lambda: None,
) -> None:
    """Drain each job, a generator of records that share some work, on up to ``workers`` threads.

    After an exception in any job, or Ctrl-C, ``cancel`` must wake the jobs that are waiting for something.
    """
    stopped, counting = threading.Event(), threading.Lock()
    with progress(range(total), "Asking", "answer") as bar:

        def drain(job: Iterable[R]) -> None:
            for record in job:
                result_log.append(record)
                with counting:
                    bar.update(is_answer(record))
                if stopped.is_set():
                    return

        if workers == 1:  # on this thread, where Ctrl-C and torch's choice of GPU apply
            for job in jobs:
                drain(job)
            return
        with ThreadPoolExecutor(workers) as pool:
            try:
                for future in as_completed([pool.submit(drain, job) for job in jobs]):
                    future.result()
            except BaseException:
                stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
                cancel()
                raise
