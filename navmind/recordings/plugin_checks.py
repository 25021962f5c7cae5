"""Checks of what a user's own reader or perception model returns. ``name`` starts each error message."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from navmind.core.errors import InputError, suggest


def check_methods(plugin: object, methods: Sequence[str], name: str) -> None:
    for method in methods:
        if not callable(getattr(plugin, method, None)):
            raise InputError(f"{name}: what it returns has no {method}(). See docs/developing.md.")


def checked_dict(value: Any, required: Sequence[str], optional: Sequence[str], name: str) -> dict[str, Any]:
    """Check a dict's keys, and return it without those whose value is ``None``."""
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must return a dict with {', '.join(required)}, not {type(value).__name__}")
    for key in value:
        if key not in (known := (*required, *optional)):
            raise InputError(f"{name} returned the unknown key {key!r}.{suggest(str(key), known)}")
    for key in required:
        if value.get(key) is None:
            raise InputError(f"{name} returned no {key!r}")
    return {key: item for key, item in value.items() if item is not None}


def checked_array(value: Any, shape: Sequence[int | str], name: str, finite: bool = True) -> np.ndarray:
    """Convert to an array of numbers that is not empty. A word in ``shape`` stands for any length."""
    expected = f"{name} must be an array of numbers with the shape ({', '.join(map(str, shape))})"
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # ragged lists, or a tensor on a GPU
        raise InputError(f"{expected}. {error}") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"{expected}, not {reprlib.repr(value)}")
    fits = all(isinstance(wanted, str) or wanted == length for wanted, length in zip(shape, array.shape))
    if not (fits and array.ndim == len(shape) and array.size):
        raise InputError(f"{expected}, not {array.shape}")
    if finite and not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity")
    return array
