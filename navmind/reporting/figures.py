"""A matplotlib figure as a file's bytes, so that it can be written whole or sent."""

from __future__ import annotations

import io
from typing import Any

from matplotlib.figure import Figure


def figure_bytes(figure: Figure, format: str = "png", **options: Any) -> bytes:
    """``options`` are those of ``savefig``."""
    image = io.BytesIO()
    figure.savefig(image, format=format, **options)
    return image.getvalue()
