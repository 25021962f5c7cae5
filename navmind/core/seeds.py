"""Named random streams, so that a result depends on its seed and not on the order of the work."""

from __future__ import annotations

import hashlib

import numpy as np


def digest(*names: object) -> str:
    return hashlib.sha256("\0".join(map(str, names)).encode()).hexdigest()


def stream(*names: object) -> np.random.Generator:
    return np.random.default_rng(int(digest(*names), 16))
