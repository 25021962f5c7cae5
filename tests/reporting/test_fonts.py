"""Names in scripts that Matplotlib's own font lacks, drawn with a font that is made here."""

import io

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from PIL import Image, ImageDraw
from scipy.ndimage import binary_erosion

from navmind.reporting import fonts
from navmind.reporting.captions import Caption, write_captions
from navmind.reporting.plots import new_figure, plot_bytes
from navmind.reporting.top_down import map_axes, map_png

SOFA = "沙发"
pytestmark = pytest.mark.filterwarnings("error:Glyph")


def write_font(path):
    """Its two letters are filled squares, which no other font's are."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in (0, 900), (900, 900), (900, 0):
        pen.lineTo(corner)
    pen.closePath()
    builder, glyphs = FontBuilder(1000), {".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()}
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(dict.fromkeys(map(ord, SOFA), "square"))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "Squares", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The system's fonts, which start as one broken file."""

    def forget():
        for cached in (fonts._letter, fonts._installed, fonts._registered, fonts._warn_of_script):
            cached.cache_clear()

    (tmp_path / "broken.ttf").write_text("no font")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: list(map(str, tmp_path.iterdir())))
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    forget()
    yield tmp_path
    forget()


def on_a_map(name):
    axes = map_axes([(0, 0), (1, 1)], (3, 2))
    assert write_captions(axes, [Caption(name, np.array([[0.5, 0.5]]), {"size": 16, "weight": "bold"})])
    return Image.open(io.BytesIO(map_png(axes)))


def in_a_plot(name):
    figure = new_figure(1, width_in=2)
    figure.suptitle(name, size=16)
    return Image.open(io.BytesIO(plot_bytes(figure)))


def in_a_replay(name):
    image = Image.new("L", (200, 50), "white")
    fonts.draw_line(ImageDraw.Draw(image), (0, 25), name, "black", 30)
    return image


def has_squares(image):
    return binary_erosion(np.array(image.convert("L")) < 50, np.ones((20, 20))).any()


@pytest.mark.parametrize("draw", [on_a_map, in_a_plot, in_a_replay])
def test_an_installed_font_gives_the_letters(installed, caplog, draw):
    write_font(installed / "squares.ttf")
    assert has_squares(draw(f"1 {SOFA}")) and not has_squares(draw("1 диван")) and not caplog.text


def test_with_no_such_font_one_warning_says_what_to_install(installed, caplog):
    assert not any(has_squares(draw(SOFA)) for draw in (on_a_map, in_a_plot, in_a_replay))
    assert caplog.text.count("No installed font has some CJK characters") == 1 and "fonts-noto" in caplog.text
