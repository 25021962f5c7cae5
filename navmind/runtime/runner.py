"""The resumable runner: do the work that a result log lacks, and append each result as it comes."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from typing import Generic

from navmind.runtime.progress import progress
from navmind.runtime.result_log import R, ResultLog, is_answer
from navmind.runtime.shards import Shard

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker(Generic[R]):
    results: Callable[[Sequence[str]], Iterable[R]]
    """The results for some keys of one group."""
    threads: int = 1
    close: Callable[[], None] = lambda: None
    """It must wake any thread that waits for something, and may be called twice."""


def run_missing(
    results: ResultLog[R],
    groups: Sequence[Sequence[str]],
    start: Callable[[], Worker[R]],
    unit: str,
    order: Iterable[str] = (),
    shard: Shard | None = None,
) -> None:
    """Get a result for every key, and leave the file in ``order``, or else in that of the groups.

    A group's keys share some work, such as a tour's map. ``start`` is called only if there is work to do.
    """
    wanted = [key for group in groups for key in group]
    if all(map(results.is_done, wanted)) and results.path.exists():
        log.info("Nothing to ask: %s is complete. To start afresh, delete it.", results.path)
    else:
        with results.claim(shard):
            missing = [keys for group in groups if (keys := [k for k in group if not results.is_done(k)])]
            # Those that failed before go last, so that one which always fails cannot hold up the others.
            missing.sort(key=lambda keys: any(key in results.records for key in keys))
            if done := len(wanted) - sum(map(len, missing)):
                log.info("Resuming: %s already answers %d %s.", results.path, done, unit)
            if missing:
                with closing(start()) as worker:
                    _run(worker, missing, results)
            else:
                results.path.touch()  # a shard with no work still has a file to be scored with the others
    results.tidy([*order, *wanted])


def _run(worker: Worker[R], groups: Sequence[Sequence[str]], results: ResultLog[R]) -> None:
    stopped, counting = threading.Event(), threading.Lock()
    with progress(range(sum(map(len, groups))), "Asking", "answer") as bar:

        def drain(keys: Sequence[str]) -> None:
            for record in worker.results(keys):
                results.append(record)
                with counting:
                    bar.update(is_answer(record))
                if stopped.is_set():
                    return

        if worker.threads == 1:  # on this thread, where Ctrl-C and torch's choice of GPU apply
            for keys in groups:
                drain(keys)
            return
        with ThreadPoolExecutor(worker.threads) as pool:
            try:
                for future in as_completed([pool.submit(drain, keys) for keys in groups]):
                    future.result()
            except BaseException:
                stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
                worker.close()
                raise
