"""How scene files differ from the world: they are Z-up, and their semantic colours are linear."""

from __future__ import annotations

import numpy as np


def to_file_frame(points: np.ndarray) -> np.ndarray:
    return np.stack([points[..., 0], -points[..., 2], points[..., 1]], axis=-1)


def to_world_frame(points: np.ndarray) -> np.ndarray:
    return np.stack([points[..., 0], points[..., 2], -points[..., 1]], axis=-1)


def to_linear(srgb: np.ndarray) -> np.ndarray:
    """sRGB bytes to linear floats from 0 to 1."""
    level = srgb / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Linear floats to sRGB bytes, as Habitat converts them."""
    linear = np.clip(linear, 0, 1)
    level = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(level * 255).astype(np.uint8)
