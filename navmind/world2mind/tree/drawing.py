"""Pictures of the tree and the route map, seen from above: +X to the right and +Z down."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Patch, Polygon
from matplotlib.transforms import Bbox

from navmind.core.geometry import Point, advance
from navmind.core.records import Pose
from navmind.reporting.map_drawing import as_png
from navmind.world2mind.tree.hierarchy import Node, Tree
from navmind.world2mind.tree.route_map import Cell, RouteMap

_MAX_DRAWN, _MAX_NAMED, _MAX_VIEWS = 500, 120, 12
_ARROW_M = 0.5
_CELL_COLOURS = {Cell.UNSEEN: "0.82", Cell.BLOCKED: "0.3", Cell.PASSABLE: "white"}
_TRACK = "tab:blue"
_NAME_OFFSETS_PT = (0, 10, -10)


def _plan() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(10, 9), dpi=110)
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    axes.set(aspect="equal", xlabel="x (m)", ylabel="z (m)")
    return figure, axes


def _largest(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: -node.footprint.area)[:_MAX_DRAWN]


def _name(axes: Axes, nodes: list[Node]) -> None:
    """Each in turn, but for those that find no room beside the names before them."""
    axes.apply_aspect()
    taken: list[Bbox] = []
    for node in nodes[:_MAX_NAMED]:
        name = axes.annotate(
            f"{node.instance.label[:24]}#{node.instance.id}",
            node.box.centre,
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            size=7.5,
            parse_math=False,
            bbox={"color": "white", "alpha": 0.7, "pad": 0.4, "linewidth": 0},
        )
        for offset in _NAME_OFFSETS_PT:
            name.set_position((0, offset))
            if not (extent := name.get_window_extent()).count_overlaps(taken):
                taken.append(extent)
                break
        else:
            name.remove()


def _draw_track(axes: Axes, track: list[Point], alpha: float) -> list[Line2D]:
    if not track:
        return []
    return [
        *axes.plot(*np.transpose(track), color=_TRACK, linewidth=1.2, alpha=alpha, label="camera's track"),
        *axes.plot(*track[0], "o", color=_TRACK, markersize=9, label="start"),
        *axes.plot(*track[-1], "s", color="tab:red", markersize=6, label="end"),
    ]


def _legend(axes: Axes, keys: Sequence[Artist]) -> None:
    axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(keys), frameon=False)


def _draw_views(axes: Axes, views: Mapping[int, Pose]) -> None:
    for number, pose in views.items():
        ahead = advance(pose.point, pose.yaw, _ARROW_M)
        axes.update_datalim([pose.point, ahead])
        axes.annotate("", ahead, pose.point, arrowprops={"arrowstyle": "-|>", "color": _TRACK})
        axes.annotate(f"view#{number}", pose.point, (5, 5), textcoords="offset points", size=8, color=_TRACK)


def draw_tree(tree: Tree, views: Mapping[int, Pose] | None = None) -> bytes:
    """As PNG. A category has one colour, and each of a few ``views`` is an arrow."""
    figure, axes = _plan()
    scene, nodes = tree.scene, _largest(tree.nodes)
    if scene.walls:
        axes.plot(*np.transpose(scene.walls), "s", color="0.55", markersize=3)
    labels = sorted({node.instance.label for node in nodes})
    for node in nodes:
        colour = colormaps["tab10"](labels.index(node.instance.label) % 10)
        centre, major, minor, angle_deg = node.ellipse
        axes.add_patch(Ellipse(centre, 2 * major, 2 * minor, angle=90 - angle_deg, color=colour, alpha=0.3))
        axes.add_patch(Polygon(node.box.corners, fill=False, edgecolor=colour))
        axes.plot(*node.box.centre, ".", color=colour, markersize=3)
        for parent in tree.graph.predecessors(node):
            axes.plot(*zip(parent.box.centre, node.box.centre), ":", color="0.3", linewidth=0.8)
    keys = [
        Patch(color="0.5", alpha=0.3, label="ellipse"),
        Patch(fill=False, edgecolor="0.5", label="box"),
        Line2D([], [], linestyle=":", color="0.3", label="to its parent"),
    ]
    _legend(axes, [*keys, *_draw_track(axes, [pose.point for pose in scene.track], 0.35)])
    if views and len(views) <= _MAX_VIEWS:
        _draw_views(axes, views)
    axes.autoscale()
    axes.invert_yaxis()
    _name(axes, nodes)
    return as_png(figure)


def draw_routes(routes: RouteMap, tree: Tree) -> bytes:
    """As PNG, with the names of the tree's top nodes."""
    figure, axes = _plan()
    (x, z), side_m = routes.origin, routes.cell_m * len(routes.cells)
    palette = ListedColormap([_CELL_COLOURS[cell] for cell in Cell])
    axes.imshow(routes.cells, palette, vmin=0, vmax=len(Cell) - 1, extent=(x, x + side_m, z + side_m, z))
    keys = [Patch(facecolor=_CELL_COLOURS[cell], edgecolor="0.3", label=cell.name.lower()) for cell in Cell]
    _legend(axes, [*keys, *_draw_track(axes, routes.track, 0.9)])
    _name(axes, _largest(tree.roots))
    return as_png(figure)
