"""Floors, ceilings, walls, doors and windows for ProcTHOR's rooms, which need not be rectangles."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import shapely
from shapely.geometry.polygon import orient

from navmind.core.floor import box_shape
from navmind.core.geometry import Box, Point, advance, bearing_deg
from navmind.scenes.building.plan import Wall
from navmind.scenes.building.shell import (
    CASING_M,
    WINDOW_TOP_M,
    ceiling_sheet,
    door_frame,
    floor_sheet,
    front_door,
    wall_piece,
    window,
)
from navmind.scenes.furniture.decor import ceiling_lamp
from navmind.scenes.procthor.floor_plan import HALF_WALL_M, FloorPlan, Opening, Room
from navmind.scenes.shapes import POSITION, RGB, Colour, Piece, Shape, Span, join, panel, piece, wide
from navmind.scenes.style import WHITE, Style, blend

_OVERRUN_M = 0.001  # closes the crack at a corner; more would show where the corner juts out


def build_structure(plan: FloorPlan, room: Room, style: Style, boards: Colour) -> list[Piece]:
    (x, z), (width, depth) = room.box.centre, room.box.size
    floor = floor_sheet(room.kind, style, boards, width, depth).tipped(-90).at(x, 0, z)
    ceiling = ceiling_sheet(width, depth).tipped(90).at(x, plan.height, z)
    # ProcTHOR's paints are meant to be lit brightly, and some are nearly black.
    paint = style.paint if room.paint is None else blend(room.paint, WHITE, 0.35)
    dado = 1.2 if room.kind == "bathroom" else 0
    lamp = shapely.centroid(max(map(box_shape, _rectangles(room.outline)), key=shapely.area))
    return [
        piece("floor", _cut_out(floor, room.outline, 90)),
        piece("ceiling", _cut_out(ceiling, room.outline, -90)),
        *(
            wall.put(wall_piece(style, wall, plan.height, paint, dado, HALF_WALL_M, _OVERRUN_M))
            for wall in _walls(plan, room)
        ),
        *(_fitting(opening, style) for opening in plan.openings if opening.room_id == room.id),
        ceiling_lamp(style, pendant=room.kind == "living room").at(lamp.x, plan.height, lamp.y),
    ]


def _rectangles(outline: shapely.Polygon) -> list[Box]:
    """Strips along Z that tile an outline whose sides follow the axes."""
    xs = np.unique(shapely.get_coordinates(outline)[:, 0])
    _, near, _, far = outline.bounds
    strips = shapely.get_parts(shapely.intersection(outline, shapely.box(xs[:-1], near, xs[1:], far)))
    return [Box(*bounds[[0, 2, 1, 3]]) for bounds in shapely.bounds(strips[shapely.area(strips) > 0])]


def _cut_out(sheet: Shape, outline: shapely.Polygon, back_deg: float) -> Shape:
    """The part of a level mosaic that lies within the outline. ``back_deg`` is 90 if its back is down."""
    parts = []
    level, colour = sheet.bounds[0, 1], sheet.points[:, RGB].mean(axis=0)
    for box in _rectangles(outline):
        points = sheet.points.copy()
        points[:, 0], points[:, 2] = points[:, 0].clip(*box[:2]), points[:, 2].clip(*box[2:])
        extents = np.ptp(points[:, POSITION][sheet.faces], axis=1)
        parts.append(Shape(points, sheet.faces).only((extents[:, ::2] > 1e-6).all(axis=1)))
        # Strips meet without sharing vertices. A backing shows in the hairline between them.
        (x, z), (width, depth) = box.centre, box.size
        for across, along, centre in ((width, 0.02, (x, box.zmax)), (0.02, depth, (box.xmax, z))):
            backing = panel(wide(across), wide(along), -0.005, colour).tipped(-back_deg)
            parts.append(backing.at(centre[0], level, centre[1]))
    return join(*parts)


def _walls(plan: FloorPlan, room: Room) -> Iterator[Wall]:
    """A wall for each straight stretch along which the room's air meets masonry."""
    for air in shapely.get_parts(room.outline.difference(plan.masonry)):
        corners = list(orient(air.simplify(1e-4)).exterior.coords)
        yield from filter(None, (_wall(plan, start, end) for start, end in zip(corners, corners[1:])))


def _wall(plan: FloorPlan, start: Point, end: Point) -> Wall | None:
    """The wall along one side of a room's air, or ``None`` at an open passage."""
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    inward_deg = round(bearing_deg(start, end) - 90) % 360

    def behind(depth: float) -> shapely.LineString:
        return shapely.LineString([advance(corner, inward_deg, -depth) for corner in (start, end)])

    def span(line: shapely.LineString) -> Span:
        """Where a parallel line lies along this side, from its middle."""
        along = (shapely.get_coordinates(line) - middle) @ advance((0, 0), inward_deg + 90, 1)
        return float(along.min()), float(along.max())

    if not plan.masonry.contains(behind(HALF_WALL_M / 2).centroid):
        return None
    axis = behind(HALF_WALL_M)
    doorways = [
        wide(opening.width - 2 * CASING_M, span(shapely.Point(opening.centre))[0])
        for opening in plan.openings
        if opening.kind == "doorway"
        and (opening.inward_deg - inward_deg) % 180 == 0
        and axis.distance(shapely.Point(opening.centre)) < HALF_WALL_M
    ]
    outdoors = shapely.get_parts(behind(2 * HALF_WALL_M).difference(plan.outline))
    outside = [span(line) for line in outdoors if line.length]
    return Wall(middle, inward_deg, math.dist(start, end), doorways, outside)


def _fitting(opening: Opening, style: Style) -> Piece:
    bottom, top = opening.heights
    x, z = advance(opening.centre, opening.inward_deg, HALF_WALL_M)
    if opening.kind == "doorway":
        x, z = opening.centre
        fitting = door_frame(opening.width - 2 * CASING_M, HALF_WALL_M)
    elif opening.kind == "window":
        glazed = window(style, max(opening.width - 0.16, 0.5), WINDOW_TOP_M - max(top - bottom - 0.1, 0.3))
        size = (opening.width, top - bottom, glazed.shape.size[2])
        fitting = piece("window", glazed.shape.fitted(size).at(0, (bottom + top) / 2, size[2] / 2))
    else:
        leaf = front_door(style).shape
        if opening.width > 1.5:
            leaf = leaf.at(x=-leaf.size[0] / 2)
            leaf = join(leaf, Shape(leaf.points, leaf.faces[:, ::-1]).stretched(x=-1))
        fitting = piece("door", leaf.stretched(opening.width / leaf.size[0], top / leaf.size[1]))
    return fitting.at(x, 0, z, opening.inward_deg)
