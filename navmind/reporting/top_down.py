"""The one drawing of a place from above, with +X to the right and +Z down: its axes and its layers."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from navmind.core.floor import PlanView, box_shape
from navmind.core.geometry import Box, Point
from navmind.core.records import Episode
from navmind.formats.dataset import Tour
from navmind.reporting.captions import INK, plate
from navmind.reporting.floor_plan import extent, read_backdrop
from navmind.reporting.fonts import AnyScriptFigure
from navmind.reporting.plots import add_legend

DPI = 140
TRACK = "#3b82f6"

_MAP_IN, _LEAST_IN = np.array([10.0, 8.5]), np.array([7.0, 2.0])
_MARGIN_M = 0.45


def map_axes(points: ArrayLike, size_in: ArrayLike | None = None) -> Axes:
    """Axes that fill a new figure, and hold (n, 2) points at one scale. By default sized to fit them.

    Nothing moves afterwards, so captions can be placed by pixels.
    """
    points = np.reshape(points, (-1, 2)) if np.size(points) else np.zeros((1, 2))
    low, high = points.min(axis=0) - _MARGIN_M, points.max(axis=0) + _MARGIN_M
    scale = np.divide(_MAP_IN if size_in is None else size_in, high - low).min()
    size = np.maximum((high - low) * scale, _LEAST_IN if size_in is None else size_in)
    axes = FigureCanvasAgg(AnyScriptFigure(tuple(size), DPI)).figure.add_axes((0, 0, 1, 1))
    (left, top), (right, bottom) = (low + high) / 2 + np.outer((-1, 1), size / scale / 2)
    axes.set(xlim=(left, right), ylim=(bottom, top), autoscale_on=False)
    axes.set_xlabel("x (m)", color="0.35", size=9)
    axes.set_ylabel("z (m)", color="0.35", size=9)
    axes.tick_params(colors="0.45", labelsize=8, length=3)
    axes.spines[:].set_color("0.8")
    return axes


def map_png(axes: Axes) -> bytes:
    file = io.BytesIO()
    cast(Figure, axes.figure).savefig(file, format="png", bbox_inches="tight")
    return file.getvalue()


def draw_key(axes: Axes, keys: Mapping[str, Artist], title: str | None = None) -> None:
    """Draw the legend, below the map."""
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4}
    add_legend(axes, keys, **place, ncols=6, title=title, fontsize=9, labelcolor=INK)


def draw_image(axes: Axes, image: Any, view: PlanView, **options: Any) -> None:
    """Draw an image where its view lies, under all else. ``options`` are those of ``imshow``."""
    left, right, top, bottom = extent(view)
    axes.imshow(image, extent=(left, right, bottom, top), zorder=0, **options)


def draw_track(axes: Axes, track: ArrayLike) -> Artist:
    """Draw the camera's track."""
    casing = [withStroke(linewidth=1.9, foreground="white", alpha=0.45)]  # a floor may be blue too
    xs, zs = np.reshape(track, (-1, 2)).T
    return axes.plot(xs, zs, color=TRACK, linewidth=0.8, path_effects=casing, zorder=0.5)[0]


def draw_path(axes: Axes, points: ArrayLike, colour: str, width: float) -> Artist:
    """Draw a route or a walk, with a white edge."""
    (line,) = axes.plot(*np.transpose(points), color=colour, lw=width, solid_capstyle="round", zorder=4)
    line.set_path_effects([withStroke(linewidth=1.8 * width, foreground="white")])
    return line


def draw_stop(axes: Axes, point: Point, name: str, colour: str, size: float, filled: bool = True) -> Artist:
    """Draw a waypoint as a disc that holds its name, in letters of ``size`` points."""
    paper, ink = (colour, "white") if filled else ("white", colour)
    shape = "circle" if len(name) < 3 else "round,pad=0.3,rounding_size=0.8"
    disc = {"boxstyle": shape, "fc": paper, "ec": ink, "lw": 0.15 * size}
    return axes.text(
        *point, name, color=ink, size=size, weight="bold", ha="center", va="center", bbox=disc, zorder=6
    )


def draw_outline(axes: Axes, corners: np.ndarray, colour: str, width: float, zorder: float = 3) -> None:
    casing = [withStroke(linewidth=width + 1.2, foreground=(0, 0, 0, 0.35) if colour == "white" else "white")]
    style: dict[str, Any] = {"ec": colour, "lw": width, "joinstyle": "round", "path_effects": casing}
    axes.add_patch(Polygon(corners, fill=False, zorder=zorder, **style))


def box_corners(box: Box) -> np.ndarray:
    return shapely.get_coordinates(box_shape(box))


def draw_episode(axes: Axes, tour: Tour, episode: Episode, colour: str, size: float) -> Artist:
    """Draw the floor plan, the goal and the shortest path, and return that path's line."""
    goal = episode.plan.goal.bbox
    draw_image(axes, read_backdrop(tour.floorplan), tour.floor().view, alpha=0.55)
    draw_outline(axes, box_corners(goal), colour, 0.2 * size)
    style = plate(size, "bold", "white", colour)
    axes.annotate(
        "goal", (goal.centre[0], goal.zmin), (0, size), textcoords="offset points", ha="center", **style
    )
    axes.set_axis_off()
    xs, _, zs = np.transpose(episode.shortest_path)
    return axes.plot(xs, zs, ":", color=colour, linewidth=1.3, zorder=4.5)[0]
