"""A tour's floor plan as the backdrop of a route."""

from __future__ import annotations

import math
from pathlib import Path

from PIL import Image, ImageEnhance

from navmind.core.errors import InputError


def read_backdrop(path: Path, longest_side_px: int | None = None) -> Image.Image:
    """With muted colours, so that those drawn over it stand out."""
    try:
        with Image.open(path) as image:
            picture = image.convert("RGB")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'not a whole picture'}") from None
    if longest_side_px:
        # By a whole factor, which is five times as quick as by any other.
        picture = picture.reduce(math.ceil(max(picture.size) / longest_side_px))
    return ImageEnhance.Color(picture).enhance(0.4)
