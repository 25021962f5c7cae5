"""Small and hanging objects: lamps, plants, pictures, rugs, curtains."""

from __future__ import annotations

import math

import numpy as np

from navmind.scenes.shapes import (
    Piece,
    Shape,
    Span,
    ball,
    box,
    cuts,
    cylinder,
    disc,
    flat,
    join,
    lathe,
    mosaic,
    panel,
    piece,
    rod,
    soft_box,
    wide,
)
from navmind.scenes.style import ACCENTS, BLACK, CREAM, FABRICS, GLASS, LAMPLIGHT, WHITE, Style, blend, tint

_LEAF = (72, 132, 66)


def _lampshade(radius: float, y: Span) -> Shape:
    shade = lathe([(0, y[0]), (radius, y[0]), (0.62 * radius, y[1]), (0, y[1])], LAMPLIGHT).glowing()
    shade.points[shade.points[:, 1] > y[0], 6:9] = (236, 206, 150)
    return shade


def table_lamp(style: Style) -> Piece:
    base = lathe([(0.05, 0), (0.08, 0.09), (0.02, 0.2), (0.012, 0.28)], style.accent, 8)
    return piece("table lamp", base, _lampshade(0.14, (0.27, 0.47)))


def floor_lamp(style: Style) -> Piece:
    top = style.between(1.5, 1.7)
    stand = lathe([(0.16, 0), (0.16, 0.02), (0.016, 0.028), (0.016, top - 0.28)], style.metal)
    return piece("floor lamp", stand, _lampshade(0.19, (top - 0.29, top))).at(z=0.19)


def ceiling_lamp(style: Style, pendant: bool) -> Piece:
    """A dome or a pendant that hangs from y = 0."""
    if not pendant:
        dome = lathe([(0, -0.12), (0.13, -0.095), (0.2, -0.03)], LAMPLIGHT, 12).glowing()
        return piece("ceiling lamp", dome, cylinder(0.215, (-0.03, 0), style.metal, 12))
    shade = lathe([(0.24, -0.44), (0.18, -0.3), (0.012, -0.22), (0.012, -0.03), (0.06, 0)], style.metal, 12)
    return piece("ceiling lamp", shade, lathe([(0, -0.48), (0.24, -0.44)], LAMPLIGHT, 12).glowing())


def plant(style: Style, height: float) -> Piece:
    """A plant centred on its pot, which fills most of its footprint."""
    radius, rim = min(0.2, 0.2 * height), min(0.46, 0.4 * height)
    pot = style.pick(((184, 106, 72), WHITE, (84, 88, 96)))
    parts = [
        lathe([(0.75 * radius, 0), (radius, rim), (0.85 * radius, rim)], pot),
        lathe([(0.85 * radius, rim), (0, rim - 0.01)], (66, 48, 36)),
    ]
    if style.chance(0.5):
        parts.append(rod((0, rim - 0.02, 0), (0, height - radius, 0), radius / 14, (98, 74, 50)))
        for i in range(7):
            clump = ball(radius * style.between(0.5, 0.7), tint(_LEAF, style.between(0.75, 1.3)), 6)
            parts.append(clump.at(z=0.55 * radius).at(0, height - radius * (0.6 + 0.24 * i), 0, 137 * i))
    else:
        for i in range(13):
            length = (height - rim) * style.between(0.55, 1)
            profile = [(0, 0), (0.3 * radius, 0.6 * length), (0, length)]
            leaf = lathe(profile, tint(_LEAF, style.between(0.7, 1.35)), 4).stretched(z=0.2)
            lean_deg = math.degrees(math.asin(radius * style.between(0.2, 1) / length))
            parts.append(leaf.tipped(lean_deg).at(z=0.25 * radius).at(0, rim - 0.01, 0, 137 * i))
    return piece("plant", *parts)


def floor_plant(style: Style) -> Piece:
    upright = plant(style, style.between(1.15, 1.55))
    return upright.at(z=-upright.shape.bounds[0, 2])


def vase(style: Style) -> Piece:
    parts = [lathe([(0.04, 0), (0.075, 0.09), (0.03, 0.2), (0.04, 0.23), (0, 0.21)], style.pick(ACCENTS), 8)]
    petals = style.pick(ACCENTS[:2] + ACCENTS[4:5])
    for i in range(3):
        top = style.between(0.33, 0.42)
        flower = join(rod((0, 0.2, 0), (0, top, 0.06), 0.004, _LEAF), ball(0.035, petals, 5).at(0, top, 0.06))
        parts.append(flower.at(yaw_deg=120 * i))
    return piece("vase", *parts)


def books(style: Style) -> Piece:
    stack = []
    for i in range(style.pick((2, 3))):
        cover = box(wide(0.22 - 0.02 * i), (0.03 * i, 0.03 * (i + 1)), wide(0.16), style.pick(ACCENTS))
        stack.append(cover.at(yaw_deg=14 * i + style.between(-6, 6)))
    return piece("book", *stack)


def fruit_bowl(style: Style) -> Piece:
    bowl = lathe([(0.06, 0), (0.15, 0.07), (0.135, 0.07), (0, 0.03)], style.pick((WHITE, style.accent)))
    fruit = ((214, 58, 44), (240, 160, 40), (150, 190, 60))
    return piece(
        "bowl", bowl, *(ball(0.042, c, 6).at(0, 0.08, 0.052).at(yaw_deg=120 * i) for i, c in enumerate(fruit))
    )


def ornament(style: Style) -> Piece:
    """An object for a table top, at most 0.3 m across."""
    return style.pick((vase, books, table_lamp, lambda style: plant(style, style.between(0.35, 0.5))))(style)


def cushion(style: Style) -> Piece:
    pad = soft_box(wide(0.36), (0, 0.34), wide(0.12), style.pick((style.accent, CREAM)), 0.05)
    return piece("cushion", pad.tipped(-16))


def landscape(style: Style, x: Span, y: Span, z: float) -> list[Shape]:
    width, height = x[1] - x[0], y[1] - y[0]
    shore, land = y[0] + 0.28 * height, style.pick(FABRICS)
    parts = [
        panel(x, (shore, y[1]), z, (246, 214, 160), style.pick(((110, 160, 210), (222, 130, 104)))),
        panel(x, (y[0], shore), z, (48, 96, 132), (110, 160, 184)),
        disc(
            x[0] + width * style.between(0.2, 0.8),
            y[0] + 0.76 * height,
            z + 0.003,
            min(width, height) / 10,
            CREAM,
        ),
    ]
    for i, (start, end) in enumerate(((0.3, 1), (0, 0.6))):
        left, right = x[0] + start * width, x[0] + end * width
        peak = ((left + right) / 2, shore + height * style.between(0.2, 0.45))
        parts.append(
            flat([(left, shore), (right, shore), peak], z + 0.006 + 0.003 * i, tint(land, 1.2 - 0.4 * i))
        )
    return parts


def picture(style: Style, middle_y: float = 1.55, widest: float = 1.0) -> Piece:
    width, height = style.between(0.45, widest), style.between(0.45, 0.7)
    x, y = wide(width - 0.15), wide(height - 0.15, middle_y)
    parts = [
        box(wide(width), wide(height, middle_y), (-0.012, 0.012), style.pick((BLACK, style.wood))),
        panel(wide(width - 0.06), wide(height - 0.06, middle_y), 0.015, WHITE),
    ]
    motif = style.rng.random()
    if motif < 0.5:
        parts += landscape(style, x, y, 0.018)
    elif motif < 0.75:
        xs, ys = cuts(x, 0.2), cuts(y, 0.2)
        colours = np.array(ACCENTS)[style.rng.integers(len(ACCENTS), size=(len(xs) - 1, len(ys) - 1))]
        parts.append(mosaic(xs, ys, colours).at(z=0.018))
    else:
        radius = (min(width, height) - 0.2) / 3
        for i in range(3):
            centre = (style.between(low + radius, high - radius) for low, high in (x, y))
            parts.append(disc(next(centre), next(centre), 0.018 + 0.003 * i, radius, style.pick(ACCENTS), 16))
    return piece("picture", *parts)


def mirror(style: Style, width: float, y: Span) -> Piece:
    inner, glass = wide(width - 0.07), (y[0] + 0.035, y[1] - 0.035)
    left, rise = inner[0] + 0.15 * width, 0.4 * width
    gleam = [
        (left, glass[1] - 0.16 - rise),
        (left + rise, glass[1] - 0.16),
        (left + rise, glass[1] - 0.08),
        (left, glass[1] - 0.08 - rise),
    ]
    return piece(
        "mirror",
        box(wide(width), y, (-0.012, 0.012), style.pick((style.wood, style.metal))),
        panel(inner, glass, 0.016, tint(GLASS, 0.85), tint(GLASS, 1.15)),
        flat(gleam, 0.02, WHITE),
    )


def clock(style: Style) -> Piece:
    face = join(
        cylinder(0.17, (-0.012, 0.02), style.pick((BLACK, style.wood)), 16).tipped(90),
        disc(0, 0, 0.024, 0.145, WHITE, 16),
        panel(wide(0.016), (0, 0.125), 0.028, BLACK),
        flat([(0, -0.012), (0.085, -0.045), (0, 0.012)], 0.032, BLACK),
    )
    return piece("clock", face.at(y=1.95))


def rug(style: Style, width: float, depth: float, label: str = "rug") -> Piece:
    """A rug centred on the origin."""
    border = min(0.1, depth / 8)
    xs, ys = (
        cuts(wide(side), 0.22, *wide(side - 2 * border), *wide(side - 3 * border)) for side in (width, depth)
    )
    i, j = np.indices((len(xs) - 1, len(ys) - 1))
    ring = np.minimum(np.minimum(i, i[::-1]), np.minimum(j, j[:, ::-1]))
    pattern = style.pick((ring, i, i + j, 0 * i)) % 2
    main = blend(style.pick((style.accent, *FABRICS)), CREAM, 0.2)
    shades = np.array([tint(main, 0.7), CREAM, main, blend(main, CREAM, 0.3)])
    pile = mosaic(xs, ys, shades[np.where(ring < 2, ring, 2 + pattern)])
    return piece(label, pile.tipped(-90).at(y=0.012))


def curtain(style: Style, y: Span) -> Piece:
    """One drape, drawn back into folds."""
    colour = blend(style.fabric, CREAM, 0.35)
    folds = [
        cylinder(0.036, y, tint(colour, 1 - 0.14 * (i % 2)), 6).at(
            x=0.064 * (i - 2), z=0.04 + 0.005 * (i % 2)
        )
        for i in range(5)
    ]
    return piece("curtain", *folds)


def trash_can(style: Style) -> Piece:
    profile = [(0.13, 0), (0.15, 0.48), (0.156, 0.48), (0.15, 0.52), (0, 0.55)]
    return piece("trash can", lathe(profile, style.pick(((186, 191, 197), (72, 74, 80))))).at(z=0.16)
