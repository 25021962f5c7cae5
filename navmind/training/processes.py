"""The processes that torchrun started, or this one alone."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from navmind.core.errors import InputError
from navmind.runtime.progress import progress

T = TypeVar("T")

# One process may cache, score or validate for far longer than the default ten minutes while others wait.
_PATIENCE = timedelta(hours=4)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def peak_memory_mb() -> float:
    """This process's peak memory, on its GPU if it has one."""
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 1e6
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


class Processes:
    def __init__(self) -> None:
        # Without cpu=True, torchrun's CPU processes would each work alone.
        state = PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE)
        if state.num_processes != process_count():
            raise InputError(
                f"WORLD_SIZE is {process_count()}, but {state.num_processes} joined. Use torchrun."
            )
        self.count: int = state.num_processes
        self.index: int = state.process_index
        self.device: torch.device = state.device
        self.is_main = self.index == 0

    def wait(self) -> None:
        PartialState().wait_for_everyone()

    def leave(self) -> None:
        """Wait for the others, and close the group. Left open, it can abort a process on its way out."""
        self.wait()
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()

    def share(self, items: Sequence[T], label: str, unit: str) -> Iterable[T]:
        """This process's items. The first process shows its progress."""
        mine = items[self.index :: self.count]
        return progress(mine, label, unit) if self.is_main and mine else mine

    def gather(self, items: Iterable[T]) -> list[T]:
        """Every process's items, in every process."""
        return gather_object(list(items))
