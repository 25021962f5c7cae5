"""Furniture for sleeping, dressing and working."""

from __future__ import annotations

from navmind.scenes.furniture import decor
from navmind.scenes.furniture.joinery import cupboard, fronts, legs
from navmind.scenes.furniture.placement import WALKWAY_M, Group, keep_clear, with_access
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
from navmind.scenes.style import ACCENTS, BLACK, CHARCOAL, CREAM, LAMPLIGHT, STEEL, WHITE, Style, blend, tint


def bed(style: Style, double: bool) -> Group:
    """A bed with its pillows, and a nightstand on each side that one gets in from."""
    width = style.pick((1.5, 1.6, 1.8)) if double else 1.0
    head = style.between(0.95, 1.2)
    duvet = blend(style.fabric, WHITE, 0.2) if double else style.pick(ACCENTS[:-1])
    parts = [
        soft_box(wide(width), (0, head), (0, 0.08), style.pick((style.wood, tint(style.fabric, 0.8))), 0.025),
        legs(wide(width - 0.08), (0.1, 2.04), 0.14, tint(style.wood, 0.7), 0.06),
        box(wide(width - 0.05), (0.14, 0.33), (0.08, 2.07), style.wood),
        soft_box(wide(width - 0.08), (0.32, 0.53), (0.08, 2.04), WHITE),
        soft_box(wide(width - 0.02), (0.28, 0.57), (0.72, 2.09), duvet, 0.05),
        soft_box(wide(width - 0.01), (0.34, 0.585), (0.62, 0.88), CREAM, 0.05),
    ]
    if style.chance(0.6):
        parts.append(soft_box(wide(width), (0.3, 0.585), (1.5, 1.92), style.accent, 0.05))
    group = [piece("bed", *parts), decor.picture(style, 1.7, width).if_it_fits()]
    pillow = piece("pillow", soft_box(wide(0.6), (0, 0.14), wide(0.4), WHITE, 0.06).tipped(14))
    group += [pillow.at(x, 0.56, 0.32) for x in ((-width / 4, width / 4) if double else (0,))]
    stand = piece("nightstand", cupboard((0.45, 0.54, 0.4), (1, 2), style.wood, style.metal))
    lamp = decor.table_lamp(style)
    for side in (-1, 1) if double else (style.pick((-1, 1)),):
        x = side * (width / 2 + 0.255)
        item = lamp if style.chance(0.75) else decor.books(style)
        beside = keep_clear(wide(WALKWAY_M, side * (width + WALKWAY_M) / 2), (0.42, 1.5))
        group += [stand.at(x), item.at(x, 0.54, 0.2), beside]
    if double and style.chance(0.6):
        group.append(decor.rug(style, width + 0.9, 1.6).at(z=1.85).if_it_fits())
    return group


def wardrobe(style: Style) -> Group:
    doors = style.pick((2, 2, 3))
    size = (doors * style.between(0.46, 0.54), style.between(1.9, 2.1), 0.58)
    colour = style.pick((style.wood, style.wood, WHITE))
    return with_access(piece("wardrobe", cupboard(size, (doors, 1), colour, style.metal)))


def dresser(style: Style) -> Group:
    width, height = style.between(0.85, 1.3), style.between(0.8, 0.95)
    grid = (2 if width > 1.1 else 1, style.pick((3, 4)))
    body = piece("dresser", cupboard((width, height, 0.46), grid, style.wood, style.metal))
    above = decor.mirror(style, 0.55, (1.2, 1.9)) if style.chance(0.5) else decor.picture(style, 1.75, 0.8)
    return with_access(body, decor.ornament(style).at(width / 2 - 0.18, height, 0.25), above.if_it_fits())


def toy_chest(style: Style) -> Group:
    colour, fur = style.pick(ACCENTS[:4]), (178, 128, 78)
    chest = piece(
        "toy chest",
        box(wide(0.8), (0, 0.43), (0, 0.42), colour),
        box(wide(0.84), (0.43, 0.48), (0, 0.44), WHITE),
        *(disc(x, 0.22, 0.424, 0.07, CREAM) for x in (-0.24, 0, 0.24)),
    )
    limbs = [
        ball(r, fur, 6).at(side * x, y, z)
        for side in (-1, 1)
        for r, x, y, z in ((0.03, 0.06, 0.32, 0), (0.04, 0.11, 0.15, 0.03), (0.048, 0.07, 0.048, 0.1))
    ]
    snout = ball(0.03, CREAM, 6).at(0, 0.24, 0.065)
    bear = piece("teddy bear", ball(0.1, fur).at(y=0.1), ball(0.075, fur).at(y=0.255), snout, *limbs)
    return with_access(
        chest, bear.at(-0.18, 0.48, 0.18), piece("ball", ball(0.1, ACCENTS[0])).at(0.22, 0.58, 0.2)
    )


def office_chair(style: Style) -> Piece:
    """A swivel chair centred on its column."""
    colour = style.pick((CHARCOAL, style.fabric))
    return piece(
        "office chair",
        *(rod((0, 0.09, 0), (0, 0.02, 0.24), 0.016, BLACK).at(yaw_deg=72 * i) for i in range(5)),
        cylinder(0.025, (0.07, 0.44), STEEL, 6),
        soft_box(wide(0.48), (0.43, 0.51), wide(0.48), colour, 0.03),
        box(wide(0.06), (0.44, 0.7), (-0.27, -0.245), BLACK),
        soft_box(wide(0.44), (0.6, 1.02), (-0.26, -0.19), colour, 0.03),
    )


def laptop(style: Style) -> Piece:
    lid = join(box(wide(0.34), (0, 0.23), (0, 0.008), STEEL), _screen(0.31, (0.015, 0.215), 0.012))
    keys = box(wide(0.3), (0.015, 0.019), (0.03, 0.14), CHARCOAL)
    base = box(wide(0.344), (0, 0.015), (0, 0.24), STEEL)
    return piece("laptop", lid.tipped(-14).at(y=0.012), base, keys)


def monitor(style: Style) -> Piece:
    return piece(
        "monitor",
        box(wide(0.22), (0, 0.015), (0.1, 0.26), BLACK),
        box(wide(0.05), (0.015, 0.2), (0.14, 0.17), BLACK),
        box(wide(0.56), (0.11, 0.45), (0.17, 0.195), BLACK),
        _screen(0.53, (0.125, 0.435), 0.199),
    )


def _computer(style: Style) -> Group:
    """A laptop, or a monitor and a keyboard, on a desk whose top is at y = 0."""
    if style.chance(0.4):
        return [laptop(style).at(z=0.26)]
    return [monitor(style), piece("keyboard", box(wide(0.42), (0, 0.02), (0.36, 0.5), CHARCOAL))]


def _screen(width: float, y: tuple[float, float], z: float) -> Shape:
    return panel(wide(width), y, z, (40, 84, 150), (120, 186, 226)).glowing()


def desk(style: Style) -> Group:
    width, colour = style.between(1.25, 1.55), style.pick((style.wood, WHITE))
    pedestal = (width / 2 - 0.37, width / 2 - 0.02)
    body = piece(
        "desk",
        box(wide(width), (0.715, 0.75), (0, 0.65), style.wood),
        box(wide(0.035, 0.04 - width / 2), (0, 0.715), (0.02, 0.62), colour),
        box(pedestal, (0, 0.715), (0.02, 0.6), colour),
        fronts((pedestal[0] + 0.01, pedestal[1] - 0.01), (0.04, 0.7), 0.6, (1, 3), colour, style.metal),
    )
    lamp = piece(
        "desk lamp",
        cylinder(0.07, (0, 0.02), style.accent, 8),
        rod((0, 0.02, 0), (0, 0.3, -0.06), 0.008, style.metal),
        rod((0, 0.3, -0.06), (0, 0.43, 0.12), 0.007, style.metal),
        lathe([(0.08, 0.33), (0.025, 0.43), (0, 0.44)], style.accent, 8).at(z=0.13),
        lathe([(0, 0.32), (0.08, 0.33)], LAMPLIGHT, 8).at(z=0.13).glowing(),
    )
    return [
        body,
        *with_access(office_chair(style).at(-0.1, 0, 0.76, 180)),
        *(item.at(-0.1, 0.75) for item in _computer(style)),
        lamp.at(0.13 - width / 2, 0.75, 0.18),
        decor.books(style).at(width / 2 - 0.2, 0.75, 0.3),
        decor.picture(style, 1.65).if_it_fits(),
    ]


def filing_cabinet(style: Style) -> Group:
    body = piece("filing cabinet", cupboard((0.5, 1.05, 0.55), (1, 3), style.pick((STEEL, CHARCOAL)), WHITE))
    printer = piece(
        "printer",
        soft_box(wide(0.42), (0, 0.19), (0.08, 0.44), tint(WHITE, 0.92), 0.02),
        panel(wide(0.3), (0.04, 0.1), 0.444, BLACK),
        box(wide(0.22), (0, 0.16), (0, 0.004), WHITE).tipped(-20).at(0, 0.18, 0.14),
    )
    return with_access(body, printer.at(y=1.05))
