"""Kitchen units and appliances."""

from __future__ import annotations

from navmind.scenes.furniture import decor
from navmind.scenes.furniture.joinery import fronts
from navmind.scenes.furniture.placement import Group, keep_clear, moved, with_access
from navmind.scenes.shapes import (
    Piece,
    Shape,
    ball,
    box,
    cylinder,
    disc,
    join,
    lathe,
    panel,
    piece,
    rod,
    soft_box,
    wide,
)
from navmind.scenes.style import BLACK, CHARCOAL, STEEL, WHITE, Style, tint

COUNTER_M = 0.9
_DEPTH_M = 0.62
_UNIT_M = 0.6
_SINK_M = 0.8
SHORTEST_RUN_M = 2 * _UNIT_M + _SINK_M + 0.4


def _carcass(style: Style, width: float) -> Shape:
    worktop = tint(WHITE, 0.95) if sum(style.cabinet) < 480 else CHARCOAL
    return join(
        box(wide(width), (0, 0.1), (0, 0.52), tint(style.cabinet, 0.45)),
        box(wide(width), (0.1, 0.86), (0, 0.58), style.cabinet),
        box(wide(width), (0.86, COUNTER_M), (0, _DEPTH_M), worktop),
    )


def base_unit(style: Style, width: float) -> Shape:
    grid = (1, 3) if width < 0.7 and style.chance(0.5) else (max(1, round(width / 0.45)), 1)
    return join(
        _carcass(style, width), fronts(wide(width), (0.11, 0.85), 0.58, grid, style.cabinet, style.metal)
    )


def _wall_cabinet(style: Style, width: float) -> Piece:
    doors = fronts(
        wide(width), (1.52, 2.2), 0.32, (max(1, round(width / 0.42)), 1), style.cabinet, style.metal
    )
    return piece("wall cabinet", box(wide(width), (1.52, 2.2), (0, 0.32), style.cabinet), doors).if_it_fits()


def tap(height: float) -> Shape:
    return join(
        cylinder(0.016, (0, height), STEEL, 6),
        rod((0, height - 0.01, 0), (0, height + 0.02, 0.14), 0.011, STEEL),
        box(wide(0.14), (0.03, 0.05), wide(0.02), STEEL),
    )


def _sink_unit(style: Style) -> Group:
    basin = lathe([(0.36, 0), (0.36, 0.025), (0.32, 0.025)], tint(STEEL, 1.15), 4)
    water = lathe([(0.32, 0.025), (0.27, 0.005), (0, 0.005)], tint(STEEL, 0.68), 4)
    bowl = join(basin, water).at(yaw_deg=45).stretched(x=1.25, z=0.8).at(z=0.36)
    sink = piece("sink", bowl, tap(0.25).at(z=0.11))
    return [piece("kitchen cabinet", base_unit(style, _SINK_M)), sink.at(y=COUNTER_M)]


def _stove(style: Style) -> Group:
    body = style.pick((STEEL, WHITE))
    hobs = [(x, z) for x in (-0.14, 0.14) for z in (0.18, 0.44)]
    stove = piece(
        "stove",
        box(wide(_UNIT_M), (0, 0.88), (0, 0.59), body),
        box(wide(_UNIT_M), (0.88, COUNTER_M), (0, 0.6), BLACK),
        *(disc(x, -z, COUNTER_M + 0.004, 0.09, (110, 110, 116)).tipped(-90) for x, z in hobs),
        panel(wide(0.48), (0.24, 0.62), 0.594, BLACK, CHARCOAL),
        box(wide(0.48), (0.67, 0.695), (0.59, _DEPTH_M), CHARCOAL),
        *(disc(x, 0.8, 0.594, 0.024, BLACK, 8) for x in (-0.21, -0.07, 0.07, 0.21)),
    )
    canopy = lathe([(0, 1.6), (0.42, 1.6), (0.42, 1.65), (0.17, 1.85), (0.17, 2.2), (0, 2.2)], STEEL, 4)
    hood = piece("range hood", canopy.at(yaw_deg=45).stretched(z=0.8).at(z=0.24))
    return [stove, hood.if_it_fits(), pot(style).at(0.14, COUNTER_M + 0.004, 0.44)]


def pot(style: Style) -> Piece:
    lid = ball(0.018, BLACK, 5).at(y=0.15)
    return piece("pot", lathe([(0.1, 0), (0.105, 0.12), (0, 0.14)], style.accent), lid)


def _dishwasher(style: Style) -> Group:
    door = panel(wide(_UNIT_M - 0.02), (0.11, 0.73), 0.585, tint(STEEL, 0.9), tint(STEEL, 1.1))
    controls = panel(wide(_UNIT_M - 0.02), (0.74, 0.85), 0.585, CHARCOAL)
    handle = box(wide(0.44), (0.66, 0.685), (0.58, 0.61), CHARCOAL)
    return [
        piece("dishwasher", _carcass(style, _UNIT_M), door, controls, handle),
        _wall_cabinet(style, _UNIT_M),
    ]


def microwave(style: Style) -> Piece:
    return piece(
        "microwave",
        box(wide(0.46), (0, 0.27), wide(0.32), style.pick((WHITE, STEEL))),
        panel((-0.2, 0.1), (0.035, 0.235), 0.164, BLACK, CHARCOAL),
        *(disc(0.165, y, 0.164, 0.025, CHARCOAL, 8) for y in (0.08, 0.18)),
    )


def kettle(style: Style) -> Piece:
    return piece(
        "kettle",
        lathe([(0.085, 0), (0.08, 0.1), (0.055, 0.19), (0, 0.21)], style.pick((STEEL, style.accent)), 8),
        rod((0.06, 0.1, 0), (0.13, 0.18, 0), 0.012, STEEL),
        rod((-0.05, 0.19, 0), (-0.125, 0.16, 0), 0.011, BLACK),
        rod((-0.125, 0.16, 0), (-0.085, 0.04, 0), 0.009, BLACK),
    )


def toaster(style: Style) -> Piece:
    slots = [box(wide(0.19), (0.17, 0.184), wide(0.025, z), BLACK) for z in (-0.03, 0.03)]
    return piece("toaster", soft_box(wide(0.27), (0, 0.18), wide(0.17), style.accent, 0.025), *slots)


def _counter(style: Style, width: float, item: Piece) -> Group:
    counter = piece("counter", base_unit(style, width))
    return [counter, item.at(0, COUNTER_M, 0.3).if_it_fits(), _wall_cabinet(style, width)]


def kitchen_run(style: Style, length: float) -> Group:
    """A sink, a stove and worktops in a row, at least ``SHORTEST_RUN_M`` long."""
    units = [(_SINK_M, _sink_unit(style))]
    if length > SHORTEST_RUN_M + _UNIT_M + 0.1:
        units.append((_UNIT_M, _dishwasher(style)))
    spare = length - _UNIT_M - sum(width for width, _ in units)
    middle, end = 0.4 * spare, 0.6 * spare
    units += [
        (middle, _counter(style, middle, style.pick((kettle, toaster))(style))),
        (_UNIT_M, _stove(style)),
        (end, _counter(style, end, microwave(style))),
    ]
    group, left = [keep_clear(wide(length - 0.2), (_DEPTH_M, _DEPTH_M + 0.75))], -length / 2
    for width, unit in units[:: style.pick((1, -1))]:
        group += moved(unit, left + width / 2)
        left += width
    return group


def spare_counter(style: Style) -> Group:
    return with_access(*_counter(style, style.between(0.9, 1.4), decor.fruit_bowl(style)))


def refrigerator(style: Style) -> Group:
    width, height = style.between(0.68, 0.85), style.between(1.72, 1.9)
    colour, split = style.pick((WHITE, STEEL)), style.pick((0.68, 1.25))
    parts = [box(wide(width - 0.01), (0, height - 0.005), (0, 0.62), tint(colour, 0.8))]
    for y, handle in (((0.05, split - 0.01), split - 0.24), ((split + 0.01, height), split + 0.24)):
        parts.append(soft_box(wide(width), y, (0.62, 0.68), colour, 0.015))
        parts.append(box(wide(0.025, 0.08 - width / 2), wide(0.32, handle), (0.68, 0.71), CHARCOAL))
    parts.append(panel(wide(0.12, 0.12), (1.42, 1.58), 0.684, style.accent))
    return with_access(piece("refrigerator", *parts))


def stool(style: Style) -> Piece:
    stand = lathe([(0.18, 0), (0.025, 0.028), (0.025, 0.62)], style.metal)
    return piece("stool", stand, cylinder(0.19, (0.62, 0.68), style.accent))


def island(style: Style) -> Group:
    """An island centred on the origin, with stools along one side."""
    body = piece("kitchen island", base_unit(style, 1.3)).at(z=-0.2)
    return [
        body,
        decor.fruit_bowl(style).at(0.2, COUNTER_M, 0.1),
        stool(style).at(-0.23, 0, -0.41),
        stool(style).at(0.23, 0, -0.41),
    ]
