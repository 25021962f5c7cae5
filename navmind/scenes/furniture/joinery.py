"""Legs, drawers and doors, shared by many kinds of furniture."""

from __future__ import annotations

from navmind.scenes.shapes import Colour, Shape, Span, box, join, panel, wide
from navmind.scenes.style import tint


def legs(x: Span, z: Span, height: float, colour: Colour, thickness: float = 0.045) -> Shape:
    """Four legs, just inside the corners."""
    xs = ((x[0], x[0] + thickness), (x[1] - thickness, x[1]))
    zs = ((z[0], z[0] + thickness), (z[1] - thickness, z[1]))
    return join(*(box(leg_x, (0, height), leg_z, colour) for leg_x in xs for leg_z in zs))


def table(width: float, depth: float, height: float, top: Colour, frame: Colour) -> Shape:
    return join(
        box(wide(width), (height - 0.035, height), (0, depth), top),
        box(wide(width - 0.1), (height - 0.09, height - 0.02), (0.05, depth - 0.05), tint(frame, 0.8)),
        legs(wide(width - 0.06), (0.03, depth - 0.03), height - 0.035, frame, 0.05),
    )


def fronts(x: Span, y: Span, z: float, grid: tuple[int, int], colour: Colour, metal: Colour) -> Shape:
    """Columns by rows of doors (if tall) or drawers (if wide) with handles, on a dark ground."""
    columns, rows = grid
    width, height = (x[1] - x[0]) / columns, (y[1] - y[0]) / rows
    parts = [panel(x, y, z + 0.004, tint(colour, 0.5))]
    for column in range(columns):
        for row in range(rows):
            across, up = x[0] + (column + 0.5) * width, y[0] + (row + 0.5) * height
            parts.append(panel(wide(width - 0.018, across), wide(height - 0.018, up), z + 0.008, colour))
            handle_x, handle_y = wide(min(0.16, width / 3), across), wide(0.02, up)
            if height > width:
                within_reach = min(max(1.05, up - height / 2 + 0.12), up + height / 2 - 0.12)
                handle_x = wide(0.018, across + (width / 2 - 0.05) * (-1 if column % 2 else 1))
                handle_y = wide(0.14, within_reach)
            parts.append(box(handle_x, handle_y, (z, z + 0.025), metal))
    return join(*parts)


def cupboard(size: tuple[float, float, float], grid: tuple[int, int], colour: Colour, metal: Colour) -> Shape:
    """A width by height by depth carcass on a plinth, with fronts and a top."""
    width, height, depth = size
    return join(
        box(wide(width - 0.06), (0, 0.07), (0.01, depth - 0.06), tint(colour, 0.55)),
        box(wide(width - 0.02), (0.07, height - 0.03), (0, depth - 0.025), colour),
        box(wide(width), (height - 0.03, height), (0, depth), tint(colour, 1.06)),
        fronts(wide(width - 0.06), (0.09, height - 0.045), depth - 0.025, grid, colour, metal),
    )


def open_shelves(width: float, depth: float, levels: list[float], colour: Colour) -> Shape:
    """Sides, a back, and a board with its top at each level."""
    inner = wide(width - 0.05)
    return join(
        *(
            box(wide(0.025, side * (width - 0.025) / 2), (0, levels[-1]), (0, depth), colour)
            for side in (-1, 1)
        ),
        box(inner, (0, levels[-1] - 0.03), (0, 0.012), tint(colour, 0.55)),
        *(box(inner, (level - 0.03, level), (0.012, depth), colour) for level in levels),
    )
