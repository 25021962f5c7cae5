"""Furniture for entrances, halls and store rooms."""

from __future__ import annotations

from navmind.scenes.furniture import decor
from navmind.scenes.furniture.joinery import cupboard, legs, open_shelves, table
from navmind.scenes.furniture.placement import Group, with_access
from navmind.scenes.shapes import Piece, box, lathe, piece, rod, soft_box, wide
from navmind.scenes.style import ACCENTS, FABRICS, WHITE, Style


def console_table(style: Style) -> Group:
    width = style.between(0.85, 1.2)
    body = piece("console table", table(width, 0.32, 0.8, style.wood, style.pick((style.wood, style.metal))))
    above = decor.mirror(style, 0.6, (1.3, 1.95)) if style.chance(0.5) else decor.picture(style, 1.68, width)
    return with_access(body, decor.ornament(style).at(width / 2 - 0.2, 0.8, 0.16), above.if_it_fits())


def shoe_cabinet(style: Style) -> Group:
    body = piece("shoe cabinet", cupboard((0.85, 0.95, 0.32), (1, 3), style.cabinet, style.metal))
    return with_access(body, decor.ornament(style).at(-0.2, 0.95, 0.16))


def bench(style: Style) -> Group:
    width = style.between(0.95, 1.2)
    pad = soft_box(wide(width), (0.42, 0.5), (0, 0.38), style.fabric, 0.025)
    return with_access(piece("bench", pad, legs(wide(width - 0.06), (0.03, 0.35), 0.43, style.wood)))


def coat_rack(style: Style) -> Piece:
    coat = lathe([(0, 0.72), (0.16, 0.72), (0.14, 1.42), (0.03, 1.6), (0, 1.6)], style.pick(FABRICS), 8)
    return piece(
        "coat rack",
        lathe([(0.2, 0), (0.022, 0.028), (0.022, 1.78), (0, 1.8)], style.wood, 8),
        *(rod((0, 1.55, 0.012), (0, 1.7, 0.17), 0.011, style.wood).at(yaw_deg=90 * i) for i in range(4)),
        coat.stretched(z=0.5).at(z=0.11),
        lathe([(0, 1.68), (0.11, 1.68), (0.06, 1.7), (0.055, 1.77), (0, 1.78)], style.accent, 8).at(0.1),
    ).at(z=0.2)


def storage_shelf(style: Style) -> Group:
    levels = [0.1, 0.52, 0.94, 1.36, 1.78]
    boxes = [
        box(wide(0.3, x), (level, level + style.between(0.16, 0.3)), (0.04, 0.34), style.pick(ACCENTS))
        for level in levels[:-1]
        for x in (-0.19, 0.19)
        if style.chance(0.8)
    ]
    return with_access(piece("shelf", open_shelves(0.84, 0.38, levels, WHITE), *boxes))
