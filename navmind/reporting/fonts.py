"""Fonts for text in pictures: the one that Matplotlib ships, and installed ones for the scripts it lacks."""

from __future__ import annotations

import logging
import unicodedata
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from PIL import ImageDraw, ImageFont

log = logging.getLogger(__name__)

_SHIPPED, _BOX = "DejaVu Sans", "□"


class AnyScriptFigure(Figure):
    """A figure that finds fonts for its texts when it is drawn."""

    def draw(self, renderer: Any) -> None:
        for text in self.findobj(Text):
            choose_fonts(text)
        super().draw(renderer)


def choose_fonts(text: Text) -> None:
    """Give a text the installed fonts that it needs. Call it before the text is measured."""
    runs = _runs(text.get_text())
    if families := [_registered(entry.name) for _, entry in runs if entry]:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
        if not all(any(one.name == name and one.weight == 700 for one in _installed()) for name in families):
            text.set_fontweight("normal")  # else Matplotlib warns that there is no bold
    if (shown := "".join(part for part, _ in runs)) != text.get_text():
        text.set_text(shown)


def line_width(line: str, size: int, bold: bool = False) -> float:
    """The pixels that `draw_line` takes."""
    return sum(_face(entry, size, bold).getlength(part) for part, entry in _runs(line))


def draw_line(
    draw: ImageDraw.ImageDraw, at: tuple[float, float], line: str, colour: str, size: int, bold: bool = False
) -> None:
    """Write a line on an image, from the middle of its left edge."""
    x, y = at
    for part, entry in _runs(line):
        face = _face(entry, size, bold)
        draw.text((x, y), part, colour, face, "lm")
        x += face.getlength(part)


def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """The font that Matplotlib ships, so that no system font is needed."""
    return _face(None, size, bold)


def _face(entry: FontEntry | None, size: int, bold: bool) -> ImageFont.FreeTypeFont:
    return _truetype(entry.fname if entry else _shipped_file(bold), size)


_truetype = cache(ImageFont.truetype)


def _shipped_file(bold: bool = False) -> str:
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' if bold else ''}.ttf"))


def _runs(text: str) -> list[tuple[str, FontEntry | None]]:
    """A text's stretches, each with its font unless that is the shipped one. With none, a letter is a box."""
    if text.isascii():
        return [(text, None)]
    letters = groupby(map(_letter, text), key=lambda letter: letter[1])
    return [("".join(char for char, _ in run), entry) for entry, run in letters]


@cache
def _letter(char: str) -> tuple[str, FontEntry | None]:
    if char.isascii() or ord(char) in _code_points(_shipped_file()):
        return char, None
    for entry in _installed():
        if ord(char) in _code_points(entry.fname):
            return char, entry
    if not char.isprintable():  # such as a wide space
        return " ", None
    _warn_of_script(unicodedata.name(char, "unnamed").split()[0])
    return _BOX, None


@cache
def _warn_of_script(script: str) -> None:
    log.warning(
        "No installed font has some %s characters, so pictures show them as boxes. Install one that has, "
        "such as Noto Sans (on Debian and Ubuntu, fonts-noto-cjk or fonts-noto-core).",
        script,
    )


@cache
def _code_points(file: str) -> np.ndarray:
    return np.array(list(FT2Font(file).get_charmap()))


@cache
def _installed() -> list[FontEntry]:
    """The system's fonts, plainest first. Matplotlib's own list lacks any installed since its first run."""
    entries = []
    for file in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError, ValueError):  # a broken font, or one of bitmaps
            entries.append(font_manager.ttfFontProperty(FT2Font(file)))

    def oddness(entry: FontEntry) -> tuple[bool, bool, bool, str]:
        is_fancy = any(word in entry.name for word in ("Serif", "Mono"))
        return entry.style != "normal", entry.weight != 400, is_fancy, entry.fname

    # A "last resort" font has every character, as a box.
    names = (_SHIPPED, "Last Resort", "LastResort", ".LastResort")
    return sorted((entry for entry in entries if not entry.name.startswith(names)), key=oddness)


@cache
def _registered(family: str) -> str:
    for entry in _installed():
        if entry.name == family:
            font_manager.fontManager.addfont(entry.fname)
    return family
