"""Making text from a user or a model fit to show, and the font for text in images."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import matplotlib
from PIL import ImageFont


def clipped(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """The font that Matplotlib ships, so that no system font is needed."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)
