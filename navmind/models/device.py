"""Choosing where a network runs."""

from __future__ import annotations

import logging
from functools import cache

import torch

from navmind.core.errors import InputError
from navmind.runtime.gpus import gpu_count
from navmind.runtime.shards import local_rank

log = logging.getLogger(__name__)


def gpu_of_rank() -> int | None:
    """The number of this process's GPU under torchrun, if it has one."""
    rank = local_rank()
    return None if rank is None or not torch.cuda.is_available() else rank % torch.cuda.device_count()


@cache
def choose_device(is_small: bool) -> str:
    """This process's GPU if there is one, or the CPU. Only a small network may do without an unusable GPU."""
    if torch.cuda.is_available():
        gpu = gpu_of_rank()
        device = "cuda" if gpu is None else f"cuda:{gpu}"
        log.info("Device: %s", torch.cuda.get_device_name(device))
        return device
    if gpu_count():
        built = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "without CUDA"
        cause = f"this machine has an NVIDIA GPU that PyTorch {torch.__version__}, built {built}, cannot use"
        if not is_small:
            raise InputError(
                f"{cause}. Install the build that suits the driver's version, which nvidia-smi shows. "
                "To run on the CPU all the same, set CUDA_VISIBLE_DEVICES=-1."
            )
        log.warning("The CPU is used, since %s.", cause)
    log.info("Device: CPU, threads: %d", torch.get_num_threads())
    return "cpu"
