"""A replay's sizes, colours and lettering."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import matplotlib
from PIL import ImageFont

PANEL_WIDTH, PANEL_HEIGHT = 640, 480
# The report's colours: blue for the truth, and orange for the model.
TRUE, PREDICTED, FAULT, INK = "#1462d0", "#d96a00", "#b80f57", "#1b2028"


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Matplotlib's own, so that no system font is needed."""
    name = f"DejaVuSans{'-Bold' * bold}.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)
