"""Drawings of the tree and the route map, from above."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Patch, Polygon

from navmind.core.floor import PlanView
from navmind.core.geometry import Point, advance
from navmind.core.records import Pose
from navmind.reporting.captions import Caption, plate, write_captions
from navmind.reporting.top_down import TRACK, draw_image, draw_key, draw_track, map_axes, map_png
from navmind.world2mind.tree.hierarchy import Node, Tree
from navmind.world2mind.tree.route_map import Cell, RouteMap

_MAX_DRAWN, _MAX_NAMED, _MAX_VIEWS = 500, 120, 12
_ARROW_M = 0.4
_CELL_COLOURS = {Cell.UNSEEN: "0.82", Cell.BLOCKED: "0.3", Cell.PASSABLE: "white"}


def _largest(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=lambda node: -node.footprint.area)[:_MAX_DRAWN]


def _ellipse(node: Node) -> Ellipse:
    centre, major, minor, angle_deg = node.ellipse
    return Ellipse(centre, 2 * major, 2 * minor, angle=90 - angle_deg)


def _names(nodes: list[Node]) -> list[Caption]:
    return [
        Caption(f"{node.instance.label[:24]}#{node.instance.id}", np.array([node.box.centre]), plate(6.5))
        for node in nodes[:_MAX_NAMED]
    ]


def _draw_track(axes: Axes, track: list[Point]) -> dict[str, Artist]:
    """Draw the track with its ends, and return their entries in the key."""
    if not track:
        return {}
    return {
        "camera's track": draw_track(axes, track),
        "start": axes.plot(*track[0], "o", color=TRACK, markersize=9)[0],
        "end": axes.plot(*track[-1], "s", color="tab:red", markersize=6)[0],
    }


def _draw_view(axes: Axes, number: int, pose: Pose) -> Caption:
    """Draw a view as an arrow, and return its caption."""
    ahead = advance(pose.point, pose.yaw, _ARROW_M)
    axes.annotate("", ahead, pose.point, arrowprops={"arrowstyle": "-|>", "color": TRACK}, zorder=6)
    return Caption(f"view#{number}", np.array([pose.point, ahead]), plate(7, "bold", TRACK))


def draw_tree(tree: Tree, views: Mapping[int, Pose] | None = None) -> bytes:
    """The tree as PNG. A category has one colour, and each of a few ``views`` is an arrow."""
    scene, nodes = tree.scene, _largest(tree.nodes)
    views = views if views and len(views) <= _MAX_VIEWS else {}
    track = [pose.point for pose in scene.track]
    ellipses = [_ellipse(node) for node in nodes]
    shown = [*scene.walls, *track, *(pose.point for pose in views.values())]
    for node, ellipse in zip(nodes, ellipses):
        shown += [*node.box.corners, *ellipse.get_extents().get_points()]
    axes = map_axes(shown)
    if scene.walls:
        axes.plot(*np.transpose(scene.walls), "s", color="0.55", markersize=3)
    labels = sorted({node.instance.label for node in nodes})
    for node, ellipse in zip(nodes, ellipses):
        colour = colormaps["tab10"](labels.index(node.instance.label) % 10)
        axes.add_patch(ellipse).set(color=colour, alpha=0.3)
        axes.add_patch(Polygon(node.box.corners, fill=False, edgecolor=colour))
        axes.plot(*node.box.centre, ".", color=colour, markersize=3)
        for parent in tree.graph.predecessors(node):
            axes.plot(*zip(parent.box.centre, node.box.centre), ":", color="0.3", linewidth=0.8)
    keys = {
        "ellipse": Patch(color="0.5", alpha=0.3),
        "box": Patch(fill=False, edgecolor="0.5"),
        "to its parent": Line2D([], [], linestyle=":", color="0.3"),
    }
    draw_key(axes, {**keys, **_draw_track(axes, track)})
    write_captions(axes, [_draw_view(axes, *view) for view in views.items()] + _names(nodes))
    return map_png(axes)


def draw_routes(routes: RouteMap, tree: Tree) -> bytes:
    """The route map as PNG, with the names of the tree's top nodes."""
    size = len(routes.cells)
    view = PlanView(origin=routes.origin, pixels_per_m=1 / routes.cell_m, width=size, height=size)
    axes = map_axes(view.to_world([(0, 0), (size, size)]))
    palette = ListedColormap([_CELL_COLOURS[cell] for cell in Cell])
    draw_image(axes, routes.cells, view, cmap=palette, vmin=0, vmax=len(Cell) - 1)
    axes.set_facecolor(_CELL_COLOURS[Cell.UNSEEN])
    keys = {cell.name.lower(): Patch(facecolor=_CELL_COLOURS[cell], edgecolor="0.3") for cell in Cell}
    draw_key(axes, {**keys, **_draw_track(axes, routes.track)})
    write_captions(axes, _names(_largest(tree.roots)))
    return map_png(axes)
