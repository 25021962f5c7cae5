"""A room's floor, ceiling, walls, doors and windows.

Surfaces are cut finely enough to carry soft shadows. The front door and the windows are shut, so they stand
on the wall's face and need no hole.
"""

from __future__ import annotations

import numpy as np

from navmind.scenes.building.plan import DOOR_HEIGHT_M, HALF_WALL_M, HousePlan, Wall, without
from navmind.scenes.building.rooms import WET_ROOMS
from navmind.scenes.shapes import (
    Colour,
    Piece,
    Shape,
    Span,
    ball,
    box,
    cuts,
    disc,
    flat,
    mosaic,
    panel,
    piece,
    wide,
)
from navmind.scenes.style import BRASS, CHARCOAL, FABRICS, WHITE, WOODS, Style, blend, tint

CASING_M = 0.08
_TILES = ((222, 218, 208), (178, 184, 188), (198, 150, 116), (204, 214, 216), (136, 140, 146))
_CORE_HEIGHT_M = 0.9
WINDOW_TOP_M = 2.15


def build_shell(plan: HousePlan, number: int, style: Style, boards: Colour) -> list[Piece]:
    room = plan.rooms[number]
    width, depth = room.box.size
    x, z = room.box.centre
    floor = floor_sheet(room.kind, style, boards, width, depth)
    # Two floors meet without sharing vertices. An underlay shows in the hairline between them.
    underlay, frames = [], []
    for doorway in plan.doorways:
        if doorway.rooms[1] == number:
            pose = (doorway.centre[0], 0, doorway.centre[1], doorway.yaw_deg)
            underlay.append(panel(wide(doorway.width), (-0.1, 0.1), -0.01, boards).tipped(-90).at(*pose))
            frames.append(door_frame(doorway.width).at(*pose))
    walls = plan.walls(number)
    feature_wall = style.pick(walls) if room.kind not in WET_ROOMS and style.chance(0.35) else None
    dado = 1.2 if room.kind in ("bathroom", "en suite") else 0.9 if style.chance(0.2) else 0
    paints = [
        blend(style.paint, style.fabric, 0.55) if wall is feature_wall else style.paint for wall in walls
    ]
    return [
        piece("floor", floor.tipped(-90).at(x, 0, z), *underlay),
        piece("ceiling", ceiling_sheet(width, depth).tipped(90).at(x, plan.height, z)),
        *(wall.put(wall_piece(style, wall, plan.height, paint, dado)) for wall, paint in zip(walls, paints)),
        *frames,
    ]


def floor_sheet(room_kind: str, style: Style, boards: Colour, width: float, depth: float) -> Shape:
    """Tiles, carpet or planks, centred on the origin and facing +Z."""
    if room_kind in WET_ROOMS:
        return _tiles(style, width, depth)
    if room_kind in ("bedroom", "child's room") and style.chance(0.4):
        carpet = blend(style.fabric, (205, 196, 180), 0.75)
        return mosaic(cuts(wide(width), 0.25), cuts(wide(depth), 0.25), carpet)
    return _planks(style, boards, width, depth)


def ceiling_sheet(width: float, depth: float) -> Shape:
    return mosaic(_graded(width, 0.7), _graded(depth, 0.7), WHITE)


def door_frame(width: float, half_wall: float = HALF_WALL_M) -> Piece:
    """The lining and the casing of an open doorway, centred on the middle of its wall."""
    half, through = width / 2, wide(2 * half_wall + 0.05)
    top = DOOR_HEIGHT_M - 0.02
    return piece(
        "door frame",
        box((-half - CASING_M, -half), (0, top), through, WHITE),
        box((half, half + CASING_M), (0, top), through, WHITE),
        box(wide(width + 2 * CASING_M), (top, top + CASING_M), through, WHITE),
    )


def _graded(length: float, step: float, *fixed: float) -> np.ndarray:
    """Cuts that crowd towards the ends, where corners darken."""
    return cuts(wide(length), step, *wide(length - 0.6), *fixed)


def _planks(style: Style, boards: Colour, width: float, depth: float) -> Shape:
    if depth > width:
        return _planks(style, boards, depth, width).tipped(-90).at(yaw_deg=90).tipped(90)
    xs, ys = cuts(wide(width), 0.36), cuts(wide(depth), 0.15)
    rows = np.arange(len(ys) - 1)
    plank = (np.arange(len(xs) - 1)[:, None] + style.rng.integers(4, size=len(rows))) // 4
    shade = style.rng.uniform(0.88, 1.08, (plank.max() + 1, len(rows)))[plank, rows]
    return mosaic(xs, ys, shade[..., None] * boards)


def _tiles(style: Style, width: float, depth: float) -> Shape:
    colour, size = style.pick(_TILES), style.between(0.36, 0.5)
    xs, ys = cuts(wide(width), size), cuts(wide(depth), size)
    shade = style.rng.uniform(0.95, 1.03, (len(xs) - 1, len(ys) - 1))
    if style.chance(0.3):
        shade *= 1 - 0.35 * (np.indices(shade.shape).sum(axis=0) % 2)
    grouted = np.full((2 * len(xs) - 3, 2 * len(ys) - 3), 0.8)
    grouted[::2, ::2] = shade
    xs, ys = (np.sort(np.concatenate([edges, edges[1:-1] + 0.014])) for edges in (xs, ys))
    return mosaic(xs, ys, grouted[..., None] * colour)


def wall_piece(
    style: Style,
    wall: Wall,
    height: float,
    paint: Colour,
    dado: float,
    half_wall: float = HALF_WALL_M,
    overrun: float = HALF_WALL_M,
) -> Piece:
    # The face runs on into the next wall, the floor and the ceiling, so that no corner has a crack.
    length = wall.length + 2 * overrun
    openings = [(low - 0.02, high + 0.02) for low, high in wall.doorways]
    xs = _graded(length, 0.45, *(end for opening in openings for end in opening))
    ys = cuts((0, height + 0.02), 0.5, 0.3, dado, DOOR_HEIGHT_M, height - 0.25)
    x, y = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2, indexing="ij")
    solid = np.ones(x.shape, bool)
    for low, high in openings:
        solid &= (x < low) | (x > high) | (y > DOOR_HEIGHT_M)
    colours = np.where(y[..., None] < dado, blend(WHITE, style.fabric, 0.4), paint)
    if dado > 1:
        colours = colours * np.where(y < dado, style.rng.uniform(0.94, 1.04, x.shape), 1)[..., None]
    parts = [mosaic(xs, ys, colours, solid)]
    casings = [(low - CASING_M, high + CASING_M) for low, high in wall.doorways]
    # At each corner one skirting board butts against the other.
    for run in without((-wall.length / 2 + 0.015, wall.length / 2), casings):
        parts.append(box(run, (-0.005, 0.1), (0, 0.015), WHITE))
        if dado:
            parts.append(box(run, (dado - 0.02, dado + 0.02), (0, 0.004), WHITE))
    for run in without((-wall.length / 2, wall.length / 2 + overrun), openings):
        parts.append(_core(run, (-half_wall, -0.005)))
    for low, high in wall.outside:
        parts.append(_core((low, high), (-2 * half_wall, -half_wall)))
        facade = panel((-high, -low), (0, height), 2 * half_wall, tint(WHITE, 0.85))
        parts.append(facade.at(yaw_deg=180))
    return piece("wall", *parts)


def _core(x: Span, z: Span) -> Shape:
    """A dark sheet hidden inside the wall, which draws the wall in a plan view with the top cut off."""
    return panel(x, (-z[1], -z[0]), _CORE_HEIGHT_M, CHARCOAL).tipped(-90).glowing()


def front_door(style: Style) -> Piece:
    colour = style.pick((*WOODS[1:3], *FABRICS[:4]))
    parts = [
        box(wide(0.92), (0, 2.05), (-0.01, 0.025), colour),
        box((-0.54, -0.46), (0, 2.05), (-0.01, 0.04), WHITE),
        box((0.46, 0.54), (0, 2.05), (-0.01, 0.04), WHITE),
        box(wide(1.08), (2.05, 2.13), (0, 0.04), WHITE),
        ball(0.035, BRASS).at(0.39, 1.0, 0.055),
    ]
    for x in (-0.18, 0.18):
        parts += [panel(wide(0.26, x), y, 0.03, tint(colour, 0.78)) for y in ((0.2, 0.8), (0.92, 1.4))]
        parts.append(panel(wide(0.26, x), (1.52, 1.88), 0.03, (226, 238, 246), (176, 210, 242)).glowing())
    return piece("door", *parts)


def window(style: Style, width: float, sill: float) -> Piece:
    x, y = wide(width), (sill, WINDOW_TOP_M)
    parts = [
        *(shape.glowing() for shape in _view(style, x, y)),
        box(wide(width + 0.16), (sill - 0.04, sill), (0, 0.07), WHITE),
        box(wide(width + 0.12), (y[1], y[1] + 0.06), (0, 0.045), WHITE),
        *(box(wide(0.06, side * (width / 2 + 0.03)), y, (0, 0.045), WHITE) for side in (-1, 1)),
    ]
    panes = max(1, round(width / 0.62))
    parts += [box(wide(0.04, x[0] + width * i / panes), y, (0, 0.04), WHITE) for i in range(1, panes)]
    parts.append(box(x, wide(0.03, sill + 0.62 * (y[1] - sill)), (0.002, 0.035), WHITE))
    return piece("window", *parts)


def _view(style: Style, x: Span, y: Span) -> list[Shape]:
    """Sky, a cloud, a hill, a lawn and trees, in layers far enough apart for a depth buffer."""
    width, height = x[1] - x[0], y[1] - y[0]
    horizon = y[0] + 0.27 * height
    peak = style.between(x[0] + 0.2 * width, x[1] - 0.2 * width)
    cloud = style.between(x[0] + 0.25, x[1] - 0.25)
    layers = [
        panel(x, (horizon, y[1]), 0.007, (232, 243, 250), (140, 190, 243)),
        panel(x, (y[0], horizon), 0.007, (124, 174, 92), (170, 204, 124)),
        flat([(x[0], horizon), (x[1], horizon), (peak, horizon + 0.14 * height)], 0.011, (160, 192, 176)),
        disc(0, 0, 0.011, 0.045, (252, 253, 255)).stretched(x=4).at(cloud, y[1] - 0.2 * height),
    ]
    trees = max(1, int(width / 0.55))
    for tree in range(trees):
        radius = style.between(0.09, 0.14) * min(height, 1)
        middle = x[0] + width * (tree + style.between(0.3, 0.7)) / trees
        green = tint((82, 140, 78), style.between(0.85, 1.2))
        layers.append(panel(wide(0.025, middle), (horizon - 0.1, horizon + 0.05), 0.015, (110, 86, 62)))
        layers.append(disc(middle, horizon + radius, 0.019, radius, green))
    return layers
