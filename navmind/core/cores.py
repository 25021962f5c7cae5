"""How many processes to start where the user names no number."""

from __future__ import annotations

import os

_MAX_DEFAULT_WORKERS = 16


def default_workers() -> int:
    """One for each core. Under Slurm, only the job's own cores count."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_WORKERS)
