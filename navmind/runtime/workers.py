"""Worker processes: how many to start, and how they end."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading

_MAX_DEFAULT_WORKERS = 16


def default_workers() -> int:
    """The default number of workers: one a core. Under Slurm, only the job's own cores count."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_WORKERS)


def follow_parent() -> None:
    """The parent handles Ctrl-C. If it is killed, a worker would wait for ever, or race with a rerun."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def cause_of_death(exit_code: int) -> str:
    return (exit_code < 0 and signal.strsignal(-exit_code)) or f"exit code {exit_code}"
