"""A place from above, with a route on it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D

from navmind.api.export import footprint
from navmind.api.route import Route
from navmind.api.top_view import CUT_M, UNSEEN_FLOOR, WALL, top_view
from navmind.api.user_frame import box_on_floor, on_floor
from navmind.core.axes import Up
from navmind.core.floor import Floor, box_shape
from navmind.core.geometry import Box, Point
from navmind.core.labels import is_background
from navmind.core.records import MAX_COORDINATE_M
from navmind.mapping.cleaning import on_storey
from navmind.planners.base import MappedTour
from navmind.reporting.captions import Caption, write_captions
from navmind.reporting.figures import figure_bytes
from navmind.reporting.map_drawing import as_png, map_figure
from navmind.world2mind.reconstruction.scene import Instance, Scene

_ROUTE, _START, _TRACK, _INK, _PLAIN_THING = "#c2410c", "#15803d", "#3b82f6", "#1f2937", "#cbd9ea"
_DPI = 140
_MAP_IN, _LEAST_IN = np.array([10.0, 8.5]), np.array([7.0, 2.0])
_LEFT_IN, _RIGHT_IN, _BOTTOM_IN, _TOP_IN = 0.7, 0.25, 0.95, 0.6
_MARGIN_M, _SAME_SPOT_M = 0.45, 0.25
_NAMED, _NAMED_WITH_ROUTE, _MAX_PLAIN_THINGS = 45, 22, 1000
_MOST_SHARED = 0.4  # of the smaller footprint
_LEAST_M2 = 0.3  # with its margin: beside a route, the names of smaller things are clutter
_DISC_PX, _LINE_PX = 24, 6
_FAR_M = 1000  # points this far apart give the frame's turn exactly, though each is rounded


def draw_place(tour: MappedTour, route: Route | None) -> bytes:
    """As PNG. The route is in the user's frame, and so are the axes."""
    scene = tour.state().scene
    if scene and scene.floor:
        return figure_bytes(scene_figure(tour, scene, scene.floor, route), dpi=_DPI)
    figure, axes = map_figure(tour.map, plain=route is not None)
    _draw_track(axes, tour)
    if route:
        _draw_route(axes, route, tour.state().up)
        goal = _corners(box_on_floor(tour.state().up, route.goal.bbox))
        axes.add_patch(Polygon(goal, fill=False, color=_ROUTE, linewidth=2.5))
        axes.set_title(_title(route), parse_math=False)
    _name_axes(axes, tour.state().up)
    return as_png(figure)


def scene_figure(tour: MappedTour, scene: Scene, floor: Floor, route: Route | None) -> Figure:
    """The top view of what World2Mind saw. Its data are in NavMind's frame, whatever the axes say."""
    up, point = tour.state().up, tour.frame.point
    image, view = top_view(scene, floor, tour.state().cloud)
    origin, along_x, along_z = np.array([point((0, 0)), point((_FAR_M, 0)), point((0, _FAR_M))])
    to_given = Affine2D.from_values(*(along_x - origin) / _FAR_M, *(along_z - origin) / _FAR_M, *origin)
    shown = to_given.transform(view.to_world(np.argwhere(image[::2, ::2, 3])[:, ::-1] * 2))
    way = _way(route, up) if route else np.empty((0, 2))
    figure, axes = _figure(np.vstack([shown, way]), tour.frame.is_upside_down)

    (left, top), (right, bottom) = view.to_world([(0, 0), (view.width, view.height)])
    place: dict[str, Any] = {"extent": (left, right, bottom, top), "transform": to_given + axes.transData}
    axes.imshow(image, **place, aspect="auto", interpolation="bilinear", zorder=0)
    _draw_track(axes, tour)
    keep_clear = shapely.Polygon()
    if route:
        stops = axes.transData.transform(_draw_route(axes, route, up))
        line = shapely.LineString(axes.transData.transform(way))
        keep_clear = line.buffer(_LINE_PX) | shapely.MultiPoint(stops).buffer(_DISC_PX)
        walked = shapely.LineString(to_given.inverted().transform(way))  # a tilted frame foreshortens it
        title = f"{_title(route)}: {walked.length:.1f} m"
        axes.set_title(title, loc="left", size=15, weight="bold", color=_INK, pad=10, parse_math=False)
    _draw_things(axes, tour, scene, floor, route, keep_clear)
    _name_axes(axes, up)
    _draw_key(figure, tour.state().cloud is not None)
    return figure


def _figure(points: np.ndarray, is_upside_down: bool) -> tuple[Figure, Axes]:
    """Sized to hold the points at one scale. Nothing moves afterwards, so captions can go by pixels."""
    low, high = points.min(axis=0) - _MARGIN_M, points.max(axis=0) + _MARGIN_M
    scale = (_MAP_IN / (high - low)).min()
    size = np.maximum((high - low) * scale, _LEAST_IN)
    whole = np.add(size, (_LEFT_IN + _RIGHT_IN, _BOTTOM_IN + _TOP_IN))
    figure = Figure(figsize=tuple(whole), dpi=_DPI)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((*(_LEFT_IN, _BOTTOM_IN) / whole, *size / whole))
    (left, top), (right, bottom) = (low + high) / 2 + np.outer((-1, 1), size / scale / 2)
    # From above, +Z runs down the page, unless +Y points down.
    axes.set(xlim=(left, right), ylim=(top, bottom) if is_upside_down else (bottom, top), autoscale_on=False)
    axes.tick_params(colors="0.45", labelsize=8, length=3)
    axes.spines[:].set_color("0.8")
    return figure, axes


def _name_axes(axes: Axes, up: Up) -> None:
    axes.set_xlabel("x (m)", color="0.35", size=9)
    axes.set_ylabel("z (m)" if up == "y" else "y (m)", color="0.35", size=9)
    if up == "z":  # the same view, since y is -z
        axes.yaxis.set_major_formatter(lambda z, _: f"{0.0 - z:g}")


def _draw_key(figure: Figure, has_colour: bool) -> None:
    keys = [
        Patch(color=_hex(WALL), label="wall"),
        Patch(color=_hex(UNSEEN_FLOOR), label="free, floor not seen" if has_colour else "free"),
        Patch(facecolor="white", edgecolor="0.7", label="unknown" if has_colour else "unknown or occupied"),
        Line2D([], [], color=_TRACK, linewidth=1, label="the tour"),
    ]
    figure.legend(
        handles=keys, loc="lower center", ncols=len(keys), frameon=False, fontsize=9, labelcolor=_INK
    )


def _hex(rgb: tuple[int, int, int]) -> str:
    return f"#{bytes(rgb).hex()}"


def _draw_track(axes: Axes, tour: MappedTour) -> None:
    track = np.reshape(tour.state().track, (-1, 2))
    casing = [withStroke(linewidth=1.9, foreground="white", alpha=0.45)]  # a floor may be blue too
    axes.plot(*track.T, color=_TRACK, linewidth=0.8, path_effects=casing, zorder=0.5)


def _way(route: Route, up: Up) -> np.ndarray:
    way = [route.origin, *(point for step in route.steps for point in (*step.via, step.waypoint))]
    return _on_floor(way, up)


def _on_floor(points: list[Point], up: Up) -> np.ndarray:
    """In NavMind's frame, and within bounds, since a route may come from anywhere."""
    return np.clip([on_floor(up, point) for point in points], -MAX_COORDINATE_M, MAX_COORDINATE_M)


def _draw_route(axes: Axes, route: Route, up: Up) -> np.ndarray:
    """Gives the points that have a numbered disc."""
    casing = [withStroke(linewidth=6.5, foreground="white")]
    axes.plot(*_way(route, up).T, color=_ROUTE, lw=3.5, solid_capstyle="round", path_effects=casing, zorder=4)
    stops = _on_floor([route.origin, *route.waypoints], up)
    marks = [[0]]
    for number in range(1, len(stops)):  # stops at one spot share a mark
        if math.dist(stops[number], stops[marks[-1][0]]) < _SAME_SPOT_M:
            marks[-1].append(number)
        else:
            marks.append([number])
    for first, *others in marks:
        shape = "round,pad=0.3,rounding_size=0.8" if others else "circle"
        disc = {"boxstyle": shape, "fc": _ROUTE if first else _START, "ec": "white", "lw": 1.5}
        name, (x, z) = "·".join(str(number or "S") for number in (first, *others[-1:])), stops[first]
        axes.text(x, z, name, color="white", weight="bold", ha="center", va="center", bbox=disc, zorder=6)
    return stops


def _title(route: Route) -> str:
    return f"From {_short(route.start.label)} to {_short(route.goal.label)}"


def _short(label: str) -> str:
    return " ".join(label.split())[:26]


def _corners(box: Box) -> np.ndarray:
    return shapely.get_coordinates(box_shape(box))


def _draw_things(
    axes: Axes,
    tour: MappedTour,
    scene: Scene,
    floor: Floor,
    route: Route | None,
    keep_clear: shapely.Geometry,
) -> None:
    """Outline and name the route's ends, then its landmarks, then the largest things that have room."""
    frame, up, has_colour = tour.frame, tour.state().up, tour.state().cloud is not None
    by_box = {box_on_floor(up, frame.box(thing.box)): thing for thing in scene.instances}

    def outline(thing: Instance) -> np.ndarray:
        return np.array([frame.point((x, z)) for x, z in footprint(thing).tolist()])

    ends, captions = [], []
    for end, colour in [(route.goal, _ROUTE), (route.start, _START)] if route else []:
        if thing := by_box.get(end.bbox):
            ends.append(thing)
        elif colour == _START:  # a pose
            continue
        corners = outline(thing) if thing else _corners(box_on_floor(up, end.bbox))
        _outline(axes, corners, colour, 2.4, zorder=3)
        captions.append(Caption(_short(end.label), corners, _style("white", colour, 11, "bold")))

    passed = {by_box[step.bbox].id for step in route.steps if step.bbox in by_box} if route else set()
    things = [thing for thing in scene.instances if thing.id in passed or _is_in_view(thing, floor)]
    things.sort(key=lambda thing: (thing.id not in passed, -thing.box.area))
    del things[_MAX_PLAIN_THINGS:]
    # Under true colour these show only where the top of a thing was not seen.
    plain = PolyCollection([outline(thing) for thing in things], facecolor=_PLAIN_THING, edgecolor="0.5")
    plain.set(linewidth=0.6, zorder=-1 if has_colour else 0.2)
    axes.add_collection(plain)

    others = [
        Caption(
            _short(thing.label) if route else f"#{thing.id} {_short(thing.label)}",
            outline(thing),
            _style(_INK, "white", 8.5, "bold" if thing.id in passed else "normal"),
        )
        for thing in (_apart(things, ends, passed) if route else things[:_NAMED])
    ]
    for caption in write_captions(axes, captions + others, keep_clear):
        if has_colour and caption in others:
            _outline(axes, caption.outline, "white", 0.9, zorder=2)


def _is_in_view(thing: Instance, floor: Floor) -> bool:
    believed = thing.is_on_the_map and not is_background(thing.label)
    return believed and on_storey(thing, floor.height) and thing.ymin < floor.height + CUT_M


def _apart(things: list[Instance], ends: list[Instance], passed: set[int]) -> list[Instance]:
    """The first of the large things that lie neither over nor under an earlier one, and those passed."""

    def shape(thing: Instance) -> shapely.Geometry:
        return shapely.MultiPoint(footprint(thing)).convex_hull.buffer(0.05)

    taken, chosen = [shape(end) for end in ends], []
    for thing in things:
        own = shape(thing)
        shared = shapely.area(shapely.intersection(taken, own)) / np.minimum(shapely.area(taken), own.area)
        stands_out = own.area > _LEAST_M2 and not (shared > _MOST_SHARED).any()
        if thing not in ends and (thing.id in passed or stands_out):
            taken.append(own)
            chosen.append(thing)
        if len(chosen) == _NAMED_WITH_ROUTE:
            break
    return chosen


def _outline(axes: Axes, corners: np.ndarray, colour: str, width: float, zorder: float) -> None:
    casing = [withStroke(linewidth=width + 1.2, foreground=(0, 0, 0, 0.35) if colour == "white" else "white")]
    axes.add_patch(
        Polygon(
            corners, fill=False, ec=colour, lw=width, joinstyle="round", path_effects=casing, zorder=zorder
        )
    )


def _style(ink: str, paper: str, size: float, weight: str) -> dict[str, Any]:
    plate = {"boxstyle": "round,pad=0.22", "facecolor": paper, "edgecolor": (0, 0, 0, 0.25), "linewidth": 0.5}
    return {"color": ink, "size": size, "weight": weight, "bbox": plate, "zorder": 5}
