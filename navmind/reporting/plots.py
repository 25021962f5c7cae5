"""What every plot shares: the figure, the colours, curves with intervals, and the legend."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, Optional

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from navmind.core.files import write_bytes
from navmind.reporting.fonts import AnyScriptFigure
from navmind.reporting.intervals import Interval
from navmind.reporting.text import clipped

CurvePoint = tuple[float, float, Optional[Interval]]
"""x, y and the interval of y."""

# Okabe and Ito's colours, which stay apart for colour-blind readers; the markers do so in print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vP"
_LEGEND_COLUMNS, _NAME_CHARS = 2, 66


def styles() -> Iterator[tuple[str, str]]:
    """A colour and a marker for each series."""
    return zip(cycle(_COLOURS), cycle(_MARKERS))


def new_figure(height_in: float, series: int = 0, width_in: float = 11) -> Figure:
    """A figure with room below that height for a legend of so many series."""
    legend_rows = -(-series // _LEGEND_COLUMNS)
    return AnyScriptFigure(figsize=(width_in, height_in + 0.22 * legend_rows), layout="constrained")


def draw_curve(axes: Axes, points: Sequence[CurvePoint], colour: str, marker: str, line: str = "-") -> Artist:
    for x, _, ends in points:
        if ends:
            axes.vlines(x, *ends, color=colour, alpha=0.4, linewidth=2)
    xs, ys = [x for x, _, _ in points], [y for _, y, _ in points]
    return axes.plot(xs, ys, color=colour, marker=marker, markersize=4, linestyle=line)[0]


def add_legend(owner: Figure | Axes, series: Mapping[str, Artist], **options: Any) -> None:
    """Add a legend that shows the names as they are. ``options`` are those of ``legend``."""
    # The names go in afterwards: Matplotlib hides one that starts with "_", and typesets one with "$".
    legend = owner.legend(series.values(), ["name"] * len(series), frameon=False, **options)
    for text, name in zip(legend.get_texts(), series):
        text.set(text=clipped(name, _NAME_CHARS), parse_math=False)


def finish_figure(figure: Figure, series: Mapping[str, Artist], caption: str, *paths: Path) -> None:
    """Add the grid, the legend and the caption, and save. Each path's suffix gives its format."""
    for axes in figure.axes:
        axes.grid(axis="y", alpha=0.3)
    add_legend(figure, series, loc="outside lower center", ncols=_LEGEND_COLUMNS)
    figure.suptitle(textwrap.fill(caption, 150), fontsize=9, parse_math=False)
    for path in paths:
        write_bytes(path, plot_bytes(figure, path.suffix[1:]))


def plot_bytes(figure: Figure, format: str = "png", dpi: int = 130) -> bytes:
    """The plot as a file's bytes, with no frame on top or to the right, and no date."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=dpi, metadata={"CreationDate": None} if format == "pdf" else None)
    return file.getvalue()
