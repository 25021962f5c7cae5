"""The front door and the windows. Both are shut, so they stand on the wall's face and need no hole."""

from __future__ import annotations

from navmind.scenes.shapes import Piece, Shape, Span, ball, box, disc, flat, panel, piece, wide
from navmind.scenes.style import BRASS, FABRICS, WHITE, WOODS, Style, tint

WINDOW_TOP_M = 2.15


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
