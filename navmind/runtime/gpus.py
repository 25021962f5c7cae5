"""The machine's NVIDIA GPUs, counted without any library."""

from __future__ import annotations

import os
from pathlib import Path


def gpu_count() -> int:
    """The NVIDIA GPUs that this process may use."""
    present = len(list(Path("/dev").glob("nvidia[0-9]*")))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return present
    return min(present, sum(device.strip() not in ("", "-1") for device in visible.split(",")))
