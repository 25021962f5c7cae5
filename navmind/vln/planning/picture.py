"""A place from above, with a route on it."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon, Rectangle

from navmind.core.axes import Up
from navmind.mapping.drawing import as_png, map_figure
from navmind.vln.planning.mind import Knowledge
from navmind.vln.planning.user_frame import box_on_floor, on_floor
from navmind.vln.route import Route

_ROUTE, _START, _FLOOR = "#c2410c", "#15803d", "#eef1f5"


def draw_place(knowledge: Knowledge, route: Route | None) -> bytes:
    """As PNG. The route is in the user's frame, and so are the axes."""
    figure, axes = map_figure(knowledge.map, plain=route is not None)
    up, floor = knowledge.memory.up, knowledge.floor
    if floor:
        for ring, colour in [(floor.outline, _FLOOR), *((hole, "white") for hole in floor.holes)]:
            axes.add_patch(Polygon(ring, facecolor=colour, edgecolor="0.75", linewidth=0.6, zorder=0))
    axes.plot(*np.reshape(knowledge.memory.track, (-1, 2)).T, color="#9db4d6", linewidth=0.8, zorder=0.5)
    if route:
        _draw_route(axes, route, up)
    if knowledge.frame.is_upside_down:  # or it would be seen from below, with left and right exchanged
        axes.invert_yaxis()
    if up == "z":  # the same view, since y is -z
        axes.set_ylabel("y (m)")
        axes.yaxis.set_major_formatter(lambda z, _: f"{0.0 - z:g}")
    return as_png(figure)


def _draw_route(axes: Axes, route: Route, up: Up) -> None:
    way = [route.origin, *(point for step in route.steps for point in (*step.via, step.waypoint))]
    axes.plot(*zip(*(on_floor(up, point) for point in way)), color=_ROUTE, linewidth=2.5, zorder=4)
    for number, stop in enumerate([route.origin, *route.waypoints]):
        disc = {"boxstyle": "circle", "facecolor": _ROUTE if number else _START, "edgecolor": "white"}
        name, point = str(number or "S"), on_floor(up, stop)
        axes.text(*point, name, color="white", weight="bold", ha="center", va="center", bbox=disc, zorder=5)
    goal = box_on_floor(up, route.goal.bbox)
    axes.add_patch(Rectangle((goal.xmin, goal.zmin), *goal.size, fill=False, color=_ROUTE, linewidth=2.5))
    axes.set_title(f"From {route.start.label[:40]} to {route.goal.label[:40]}", parse_math=False)
