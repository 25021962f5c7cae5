"""The processes that torchrun started, or this one alone."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from accelerate import PartialState

from navmind.core.errors import InputError
from navmind.runtime.progress import progress

T = TypeVar("T")

# One process may cache, score or validate for far longer than the default ten minutes while others wait.
_PATIENCE = timedelta(hours=4)


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def peak_memory_mb() -> float:
    """This process's peak memory, on its GPU if it has one."""
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 1e6
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _state() -> PartialState:
    """accelerate's view of the group, which the first call joins."""
    # Without cpu=True, torchrun's CPU processes would each work alone.
    state = PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE)
    if state.num_processes != count():
        raise InputError(f"WORLD_SIZE is {count()}, but {state.num_processes} joined. Use torchrun.")
    return state


def is_main() -> bool:
    return _state().is_main_process


def device() -> torch.device:
    return _state().device


def wait() -> None:
    _state().wait_for_everyone()


def leave() -> None:
    """Wait for the others, and close the group. Left open, it can abort a process on its way out."""
    wait()
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def share_tours(tours: Sequence[T], label: str | None = None) -> Iterable[T]:
    """This process's tours. Given a ``label``, the first process shows its progress."""
    mine = tours[_state().process_index :: count()]
    return progress(mine, label, "tour") if label and mine and is_main() else mine
