"""Furniture for sitting, dining and reading."""

from __future__ import annotations

import numpy as np

from navmind.scenes.furniture import decor
from navmind.scenes.furniture.joinery import cupboard, legs, open_shelves, table
from navmind.scenes.furniture.placement import WALKWAY_M, Group, keep_clear, moved, with_access
from navmind.scenes.shapes import (
    Colour,
    Piece,
    Shape,
    box,
    cylinder,
    flat,
    join,
    lathe,
    mosaic,
    panel,
    piece,
    soft_box,
    wide,
)
from navmind.scenes.style import ACCENTS, BLACK, BRASS, CHARCOAL, CREAM, FABRICS, WHITE, WOODS, Style, tint

_SEAT_DEPTH_M = 0.88


def _upholstered(style: Style, width: float, seats: int, colour: Colour) -> Shape:
    arm, back = style.between(0.13, 0.2), style.between(0.82, 0.92)
    inner, arm_top = width - 2 * arm, style.between(0.58, 0.66)
    parts = [
        legs(wide(width - 0.08), (0.05, 0.8), 0.11, tint(style.wood, 0.7)),
        box(wide(inner + 0.04), (0.1, 0.31), (0.03, 0.84), tint(colour, 0.8)),
        soft_box(wide(width - 0.04), (0.12, back - 0.06), (0, 0.18), tint(colour, 0.9)),
    ]
    for side in (-1, 1):
        parts.append(
            soft_box(wide(arm, side * (width - arm) / 2), (0.09, arm_top), (0.02, 0.86), colour, 0.05)
        )
    for seat in range(seats):
        x = wide(inner / seats, inner * ((seat + 0.5) / seats - 0.5))
        parts.append(soft_box(x, (0.3, 0.47), (0.2, _SEAT_DEPTH_M), tint(colour, 1.12)))
        parts.append(
            soft_box(x, (0, back - 0.45), (0, 0.17), tint(colour, 1.05), 0.06).tipped(-10).at(0, 0.44, 0.17)
        )
    return join(*parts)


def sofa(style: Style) -> Group:
    width = style.between(1.75, 2.3)
    seat = piece("sofa", _upholstered(style, width, 3 if width > 2 else 2, style.fabric))
    return [seat, *(decor.cushion(style).at(side * (width / 2 - 0.42), 0.47, 0.42) for side in (-1, 1))]


def armchair(style: Style) -> Piece:
    return piece("armchair", _upholstered(style, style.between(0.8, 0.92), 1, style.pick(FABRICS)))


def side_table(style: Style) -> Group:
    if style.chance(0.5):
        shape = table(0.44, 0.44, 0.55, style.wood, style.wood)
    else:
        stand = lathe([(0.17, 0), (0.025, 0.028), (0.025, 0.52)], style.metal)
        shape = join(stand, cylinder(0.22, (0.52, 0.55), style.wood, 12)).at(z=0.22)
    return [piece("side table", shape), decor.ornament(style).at(0, 0.55, 0.22)]


def coffee_table(style: Style) -> Group:
    width = style.between(0.95, 1.2)
    if style.chance(0.35):
        top = cylinder(0.28, (0.43, 0.47), style.wood, 16).stretched(x=width / 0.56).at(z=0.28)
        shape = join(top, legs(wide(0.65 * width), (0.11, 0.45), 0.43, style.metal, 0.03))
    else:
        shelf = box(wide(width - 0.1), (0.14, 0.16), (0.05, 0.51), tint(style.wood, 0.7))
        shape = join(table(width, 0.56, 0.47, style.wood, style.pick((style.wood, CHARCOAL))), shelf)
    centrepiece = style.pick((decor.fruit_bowl, decor.vase))(style)
    return [
        piece("coffee table", shape),
        decor.books(style).at(-0.22, 0.47, 0.28),
        centrepiece.at(0.2, 0.47, 0.28),
    ]


def television(style: Style) -> Group:
    width = style.between(1.3, 1.7)
    screen = width - style.between(0.2, 0.35)
    x, y = wide(screen - 0.04), (0.62, 0.58 + screen * 9 / 16)
    shown = (
        decor.landscape(style, x, y, 0.224)
        if style.chance(0.4)
        else [panel(x, y, 0.224, (18, 20, 26), (62, 72, 90))]
    )
    tv = piece(
        "tv",
        box(wide(0.4), (0.5, 0.52), (0.1, 0.3), BLACK),
        box(wide(0.08), (0.52, 0.6), (0.185, 0.215), BLACK),
        box(wide(screen), (0.6, y[1] + 0.02), (0.18, 0.22), BLACK),
        *(shape.glowing() for shape in shown),
    )
    return [
        piece("tv stand", cupboard((width, 0.5, 0.42), (3, style.pick((1, 2))), style.wood, style.metal)),
        tv,
    ]


def lounge(style: Style, room_depth: float) -> Group:
    """A television at the wall, facing a coffee table and a sofa."""
    backs_onto_wall = room_depth < 4.2
    back = room_depth - 0.04 if backs_onto_wall else min(room_depth - 0.9, style.between(3.3, 3.8))
    seating = sofa(style)
    half = seating[0].shape.bounds[1, 0]
    beside = moved(side_table(style), style.pick((-1, 1)) * (half + 0.25), 0, 0.04)
    if style.chance(0.6):
        seating += beside
    seating += moved(coffee_table(style), z=_SEAT_DEPTH_M + WALKWAY_M + 0.02)
    seating.append(keep_clear(wide(1.2), (_SEAT_DEPTH_M, _SEAT_DEPTH_M + WALKWAY_M)))
    seating.append(decor.rug(style, 2 * half + 0.2, 1.9).at(z=1.55))
    if backs_onto_wall:
        seating.append(decor.picture(style, widest=1.3).if_it_fits())
    view = keep_clear(wide(1.4), (0.42, back - 2.06))
    return [*television(style), view, *moved(seating, z=back, yaw_deg=180)]


def lone_armchair(style: Style) -> Group:
    return with_access(armchair(style), decor.cushion(style).at(0, 0.47, 0.42))


def reading_corner(style: Style) -> Group:
    chair = armchair(style)
    beside = side_table(style) if style.chance(0.5) else [decor.floor_lamp(style)]
    return with_access(chair, *moved(beside, style.pick((-1, 1)) * (chair.shape.bounds[1, 0] + 0.24)))


def chair(style: Style) -> Piece:
    wood = style.pick((style.wood, style.wood, WHITE, CHARCOAL))
    parts = [
        legs(wide(0.42), (0, 0.42), 0.43, wood, 0.035),
        box(wide(0.44), (0.43, 0.47), (0, 0.44), style.pick((wood, style.fabric))),
        *(box(wide(0.035, x), (0.47, 0.84), (0, 0.035), wood) for x in (-0.1925, 0.1925)),
        box(wide(0.42), (0.84, 0.92), (0, 0.035), wood),
    ]
    if style.chance(0.5):
        parts += [box(wide(0.04, x), (0.47, 0.84), (0.008, 0.026), wood) for x in (-0.09, 0, 0.09)]
    else:
        parts.append(box(wide(0.35), (0.58, 0.84), (0.004, 0.04), style.fabric))
    return piece("chair", *parts)


def dining_set(style: Style, seats_per_side: int) -> Group:
    """A table centred on the origin, with the chairs pushed in until they nearly touch the table."""
    width, depth = 0.54 * seats_per_side + 0.24, style.between(0.8, 0.95)
    top = table(width, depth, 0.76, style.wood, style.pick((style.wood, WHITE))).at(z=-depth / 2)
    seat = chair(style)
    plate = piece("plate", lathe([(0.07, 0), (0.12, 0.02), (0, 0.008)], WHITE))
    group = [piece("dining table", top), style.pick((decor.vase, decor.fruit_bowl))(style).at(y=0.76)]
    laid = seats_per_side > 1 and style.chance(0.6)
    for yaw_deg in (0, 180):
        for x in 0.54 * (np.arange(seats_per_side) - (seats_per_side - 1) / 2):
            group.append(seat.at(x, 0, -depth / 2 - 0.28).at(yaw_deg=yaw_deg))
            if laid:
                group.append(plate.at(x, 0.76, 0.125 - depth / 2).at(yaw_deg=yaw_deg))
    return group


def sideboard(style: Style) -> Group:
    width, height = style.between(1.2, 1.6), style.between(0.78, 0.88)
    body = piece("sideboard", cupboard((width, height, 0.44), (4, 1), style.wood, style.metal))
    ornaments = [decor.ornament(style).at(side * (width / 2 - 0.22), height, 0.22) for side in (-1, 1)]
    return with_access(body, *ornaments, decor.picture(style, 1.75).if_it_fits())


def _row_of_books(style: Style, width: float, tallest: float) -> Shape:
    """Spines, and the shadow above them."""
    count = int(width * style.between(0.55, 1) / 0.05)
    edges = np.cumsum([0, *style.rng.uniform(0.03, 0.05, count)])
    edges += style.between(0, width - edges[-1]) - width / 2
    spines = np.array(ACCENTS + FABRICS)[style.rng.integers(len(ACCENTS + FABRICS), size=(count, 1))]
    row = mosaic(edges, np.array([0, 1.0]), spines)
    row.points[:, 1] *= style.rng.uniform(0.72, 1, count).repeat(4) * tallest
    return join(
        row.at(z=0.254), box((edges[0], edges[-1]), (0, 0.7 * tallest), (0.06, 0.25), tint(CREAM, 0.6))
    )


def bookshelf(style: Style) -> Group:
    width, levels = style.between(0.85, 1.3), [0.08 + 0.36 * i for i in range(style.pick((4, 6, 6)))]
    rows = [_row_of_books(style, width - 0.07, 0.27).at(y=level) for level in levels[:-1]]
    case = piece("bookshelf", open_shelves(width, 0.32, levels, style.pick((style.wood, WHITE))), *rows)
    plant = decor.plant(style, 0.42).at(0.2, levels[-1], 0.16)
    return with_access(case, plant) if len(levels) == 4 else with_access(case)


def piano(style: Style) -> Group:
    lacquer = style.pick((BLACK, WOODS[2], WOODS[5]))
    sharps = [-0.62 + 0.044 * key for key in range(1, 28) if key % 7 not in (0, 3)]
    body = piece(
        "piano",
        box(wide(1.44), (0, 1.2), (0, 0.34), lacquer),
        box(wide(1.48), (1.2, 1.23), (0, 0.37), tint(lacquer, 1.3)),
        box(wide(1.44), (0.62, 0.72), (0.34, 0.6), lacquer),
        box(wide(1.28), (0.72, 0.74), (0.38, 0.58), WHITE),
        *(box(wide(0.024, x), (0.74, 0.752), (0.38, 0.5), BLACK) for x in sharps),
        *(box(wide(0.07, x), (0, 0.62), (0.5, 0.57), lacquer) for x in (-0.67, 0.67)),
        *(box(wide(0.035, x), (0.04, 0.06), (0.34, 0.43), BRASS) for x in (-0.1, 0, 0.1)),
        *(panel(wide(0.2, x), (0.84, 1.1), 0.345, CREAM) for x in (-0.105, 0.105)),
    )
    pad = soft_box(wide(0.7), (0.43, 0.51), (0.64, 0.98), style.fabric, 0.02)
    stool = piece("piano stool", pad, legs(wide(0.66), (0.66, 0.96), 0.44, lacquer))
    return [body, *with_access(stool)]


def fireplace(style: Style) -> Group:
    stone = style.pick((WHITE, (164, 92, 70), (170, 166, 158)))
    flames = [
        flat(
            [(x - 0.08, 0.14), (x + 0.08, 0.14), (x, top)],
            0.21 + 0.004 * i,
            np.array([(255, 214, 90)] * 2 + [(236, 84, 30)]),
        )
        for i, (x, top) in enumerate(((-0.16, 0.4), (0.15, 0.44), (-0.05, 0.55), (0.05, 0.48)))
    ]
    body = piece(
        "fireplace",
        box(wide(0.8), (0, 0.76), (0, 0.2), (30, 26, 26)),
        *(box(wide(0.26, x), (0, 0.76), (0, 0.34), stone) for x in (-0.53, 0.53)),
        box(wide(1.32), (0.76, 1.06), (0, 0.34), stone),
        box(wide(1.44), (1.06, 1.12), (0, 0.39), style.wood),
        cylinder(0.05, wide(0.56), WOODS[2], 6).tipped(90).at(0, 0.1, 0.27, 90),
        join(*flames).glowing(),
    )
    return with_access(
        body, decor.vase(style).at(0.55, 1.12, 0.2), decor.picture(style, 1.72, 0.8).if_it_fits()
    )
