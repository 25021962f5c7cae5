"""What a family makes up for one problem."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from navmind.benchmarks.transformeval.records import Error


@dataclass(frozen=True)
class Setting:
    rules: str
    """What the model is told about the pictures and the transformations."""
    start: dict[str, Any]
    choices: Sequence[tuple[Any, list[Error]]]
    """Four motions with their errors, the right one first."""
    words: Callable[[Any], str]
    draw: Callable[[Any], np.ndarray]
    """The state after a motion; after ``None``, the start."""
