"""Fittings for bathrooms and laundries."""

from __future__ import annotations

from navmind.scenes.furniture import decor
from navmind.scenes.furniture.joinery import cupboard, legs
from navmind.scenes.furniture.kitchen import tap
from navmind.scenes.furniture.placement import Group, with_access
from navmind.scenes.shapes import (
    Piece,
    Shape,
    box,
    cuts,
    cylinder,
    disc,
    join,
    lathe,
    mosaic,
    panel,
    piece,
    rod,
    soft_box,
    wide,
)
from navmind.scenes.style import ACCENTS, BLACK, CHARCOAL, GLASS, STEEL, WHITE, Style, blend, tint


def toilet(style: Style) -> Group:
    bowl = lathe([(0.14, 0), (0.12, 0.18), (0.185, 0.36), (0.19, 0.43)], tint(WHITE, 0.96), 12)
    seat = lathe([(0.2, 0.43), (0.2, 0.46), (0.125, 0.46)], style.pick((WHITE, WHITE, style.wood)), 12)
    water = lathe([(0.125, 0.46), (0.07, 0.33), (0, 0.33)], tint(GLASS, 0.9), 12)
    body = piece(
        "toilet",
        join(bowl, seat, water).stretched(z=1.25).at(z=0.44),
        box(wide(0.22), (0, 0.42), (0.02, 0.3), tint(WHITE, 0.94)),
        soft_box(wide(0.4), (0.41, 0.8), (0, 0.19), WHITE, 0.025),
        soft_box(wide(0.43), (0.79, 0.83), (0, 0.205), WHITE, 0.012),
        cylinder(0.025, (0.83, 0.838), STEEL, 8).at(z=0.1),
    )
    roll = piece("toilet paper", cylinder(0.05, (0.83, 0.93), WHITE, 8).at(0.13, 0, 0.1))
    return with_access(body, roll)


def basin() -> Shape:
    bowl = lathe([(0.11, 0), (0.18, 0.12), (0.165, 0.12)], WHITE, 12)
    hollow = lathe([(0.165, 0.12), (0.1, 0.03), (0, 0.02)], blend(WHITE, GLASS), 12)
    return join(bowl, hollow).stretched(x=1.25).at(z=0.28)


def washstand(style: Style) -> Group:
    width = style.between(0.66, 0.95)
    unit = piece(
        "bathroom cabinet",
        cupboard((width, 0.78, 0.48), (2, 1), style.pick((style.wood, style.fabric)), STEEL),
    )
    sink = piece("sink", basin(), tap(0.2).at(z=0.07))
    soap = piece(
        "soap dispenser",
        lathe([(0.03, 0), (0.03, 0.1), (0.01, 0.12), (0.012, 0.16), (0, 0.16)], style.accent, 6),
    )
    glass = decor.mirror(style, width - 0.1, (1.24, 1.92))
    return with_access(unit, sink.at(y=0.78), soap.at(width / 2 - 0.06, 0.78, 0.12), glass)


def bathtub(style: Style) -> Group:
    length = style.between(1.55, 1.75)
    outside = lathe([(0.3, 0), (0.36, 0.52), (0.38, 0.54), (0.38, 0.58), (0.32, 0.58)], WHITE, 20)
    hollow = lathe([(0.32, 0.58), (0.29, 0.36)], tint(WHITE, 0.88), 20)
    tub = join(outside, hollow, lathe([(0.29, 0.36), (0, 0.36)], (168, 210, 226), 20))
    # Pushing the two halves apart turns the round tub into a long one.
    tub.points[:, 0] += (length / 2 - 0.38) * ((tub.points[:, 0] > 0.01) * 1.0 - (tub.points[:, 0] < -0.01))
    body = piece("bathtub", tub.at(z=0.38), tap(0.14).at(0, 0.58, 0.03))
    return with_access(body, decor.rug(style, 0.8, 0.5, "bath mat").at(z=1.06).if_it_fits())


def shower(style: Style) -> Group:
    """A cubicle with a glass door, frosted up to the shoulder."""
    xs, ys = cuts(wide(0.84), 0.17), cuts((0.06, 2.05), 0.17)
    shades = style.rng.uniform(0.85, 1.1, (len(xs) - 1, len(ys) - 1, 1))
    return with_access(
        piece(
            "shower",
            box(wide(0.9), (0, 0.06), (0, 0.9), WHITE),
            mosaic(xs, ys, shades * blend(style.fabric, GLASS)).at(z=0.005),
            legs(wide(0.88), (0.01, 0.89), 2.02, STEEL, 0.03),
            *(box(wide(0.012, x), (0.06, 1.35), (0.04, 0.86), GLASS) for x in (-0.425, 0.425)),
            box(wide(0.82), (0.06, 1.35), (0.868, 0.88), GLASS),
            box(wide(0.02, 0.32), (0.95, 1.25), (0.88, 0.9), CHARCOAL),
            box(wide(0.88), (2.02, 2.05), (0.86, 0.89), STEEL),
            *(box(wide(0.03, x), (2.02, 2.05), (0.01, 0.86), STEEL) for x in (-0.425, 0.425)),
            rod((0, 1.05, 0.035), (0, 1.95, 0.035), 0.012, CHARCOAL),
            rod((0, 1.95, 0.035), (0, 1.97, 0.32), 0.01, CHARCOAL),
            lathe([(0, 1.9), (0.11, 1.9), (0, 1.96)], CHARCOAL).at(z=0.32),
        )
    )


def towel(style: Style) -> Piece:
    colour = style.pick(ACCENTS)
    return piece(
        "towel",
        box(wide(0.6), (1.33, 1.35), (-0.012, 0.03), STEEL),
        soft_box(wide(0.42), (0.72, 1.365), (0, 0.045), colour, 0.015),
        panel(wide(0.39), (0.8, 0.85), 0.049, WHITE),
    )


def _front_loader(label: str, porthole: tuple[float, float, float]) -> Piece:
    return piece(
        label,
        soft_box(wide(0.6), (0, 0.86), (0, 0.58), WHITE, 0.015),
        cylinder(0.21, (0.58, 0.605), STEEL, 16).tipped(90).at(y=0.4),
        disc(0, 0.4, 0.609, 0.16, porthole, 16),
        panel((0.08, 0.25), (0.74, 0.8), 0.584, BLACK),
        disc(-0.04, 0.77, 0.584, 0.035, tint(STEEL, 0.8), 8),
        panel((-0.26, -0.12), (0.73, 0.81), 0.584, STEEL),
    )


def laundry_machines(style: Style) -> Group:
    profile = [(0.06, 0), (0.06, 0.17), (0.022, 0.22), (0.026, 0.26), (0, 0.26)]
    detergent = piece("detergent", lathe(profile, style.pick(ACCENTS[:4]), 8))
    washer = with_access(_front_loader("washing machine", (52, 76, 104)), detergent.at(0.1, 0.86, 0.2))
    return [*washer, *with_access(_front_loader("dryer", CHARCOAL).at(0.63))]


def laundry_basket(style: Style) -> Piece:
    radii = [0.17 + 0.008 * band for band in range(7)]
    weave = [
        lathe(
            [(radii[i], 0.09 * i), (radii[i + 1], 0.09 * (i + 1))], tint((204, 172, 120), 1 - 0.14 * (i % 2))
        )
        for i in range(6)
    ]
    heap = lathe([(radii[-1], 0.54), (0.13, 0.6), (0, 0.62)], style.accent)
    return piece("laundry basket", *weave, heap).at(z=0.22)
