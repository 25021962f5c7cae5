"""One problem's rules, start state and options, as each family gives them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from navmind.benchmarks.transformeval.records import Error


@dataclass(frozen=True)
class Setting:
    rules: str
    """What the model is told about the images and the transformations."""
    start: dict[str, Any]
    choices: Sequence[tuple[Any, list[Error]]]
    """Four motions with their errors, the right one first."""
    words: Callable[[Any], str]
    draw: Callable[[Any], np.ndarray]
    """Draws the state after a motion or, given ``None``, the start."""
