"""Simple shapes for the small things that ProcTHOR has and our own houses lack.

Each is drawn at any size, since it is stretched to its asset's. Long things lie along Z, as the assets do.
"""

from __future__ import annotations

from collections.abc import Sequence

from navmind.scenes.shapes import (
    Colour,
    Shape,
    Span,
    ball,
    box,
    cylinder,
    disc,
    join,
    lathe,
    panel,
    soft_box,
    wide,
)
from navmind.scenes.style import ACCENTS, BLACK, BRASS, CHARCOAL, CREAM, STEEL, WHITE, WOODS, Style, tint

_BOTTLE = [(0, 0), (1, 0), (1, 0.6), (0.35, 0.78), (0.35, 1), (0, 1)]
_CUP = [(0.75, 0), (1, 1), (0.9, 1), (0.7, 0.1), (0, 0.1)]
_DISH = [(0.5, 0), (1, 1), (0.92, 1), (0.5, 0.3), (0, 0.3)]
_ROLL = [(0, 0), (1, 0), (1, 1), (0, 1)]
_TURNED: dict[str, Sequence[Span]] = {
    **dict.fromkeys(("bottle", "wine bottle", "soap bottle", "spray bottle", "watering can"), _BOTTLE),
    **dict.fromkeys(("cup", "mug"), _CUP),
    **dict.fromkeys(("bowl", "plate", "dog bed", "table top decor"), _DISH),
    **dict.fromkeys(
        ("candle", "toilet paper", "paper towel roll", "cd", "salt shaker", "pepper shaker"), _ROLL
    ),
    **dict.fromkeys(("plunger", "scrub brush"), ((1, 0), (0.8, 0.12), (0.16, 0.2), (0.16, 1), (0, 1))),
    "baseball bat": [(0, 0), (0.6, 0), (0.35, 0.04), (0.4, 0.35), (1, 0.7), (1, 0.98), (0, 1)],
    "statue": [(1, 0), (1, 0.1), (0.4, 0.12), (0.8, 0.65), (0.2, 0.76), (0.5, 0.88), (0, 1)],
    "garbage bag": [(0.7, 0), (1, 0.25), (0.85, 0.6), (0.12, 0.85), (0.3, 1), (0, 0.95)],
    "vacuum cleaner": [(1, 0), (1, 0.1), (0.5, 0.12), (0.55, 0.6), (0.1, 0.65), (0.1, 1), (0, 1)],
}
_ROUND = ("apple", "tomato", "potato", "egg", "lettuce", "bread", "basketball")
_CUTLERY = ("spoon", "fork", "ladle", "spatula", "knife", "butter knife")
_CARDBOARD, _RED = (190, 150, 104), (206, 52, 42)
_COLOURS: dict[str, Colour] = {
    **dict.fromkeys(("plate", "toilet paper", "paper towel roll", "salt shaker", "newspaper"), WHITE),
    **dict.fromkeys(
        ("cell phone", "remote control", "garbage bag", "pepper shaker", "pan"), tint(BLACK, 1.4)
    ),
    **dict.fromkeys((*_CUTLERY, "cd", "key chain", "watch", "aluminum foil"), STEEL),
    **dict.fromkeys(("apple", "tomato", "plunger"), _RED),
    **dict.fromkeys(("box", "potato", "bread"), _CARDBOARD),
    **dict.fromkeys(("egg", "candle"), CREAM),
    "lettuce": (134, 186, 84),
    "basketball": (220, 112, 44),
    "wine bottle": (44, 78, 52),
    "baseball bat": WOODS[0],
    "statue": BRASS,
}
_UNIT = wide(1)


def prop(label: str, style: Style) -> Shape:
    """A kind that is not known here is a padded block."""
    colour = _COLOURS.get(label, style.pick(ACCENTS))
    if label in _TURNED:
        return lathe(_TURNED[label], colour, 12)
    if label in _ROUND:
        return ball(1, colour)
    if label in (*_CUTLERY, "pan", "tennis racket"):
        return join(lathe(_DISH, colour).at(z=1), box(wide(0.3), (0.6, 1), (-1.6, 0.1), colour))
    if label == "alarm clock":
        return join(soft_box(_UNIT, _UNIT, _UNIT, colour, 0.1), disc(0, 0, 0.53, 0.36, WHITE))
    if label == "coffee machine":
        body = [box(_UNIT, y, _UNIT, CHARCOAL) for y in ((0, 0.1), (0.7, 1))]
        jug = cylinder(0.25, (0.1, 0.55), STEEL).at(z=0.2)
        return join(*body, box(_UNIT, (0.1, 0.7), (-0.5, -0.1), CHARCOAL), jug)
    if label == "box":
        return join(box(_UNIT, _UNIT, _UNIT, colour), panel(wide(0.14), _UNIT, 0.51, CREAM).tipped(-90))
    return soft_box(_UNIT, _UNIT, _UNIT, colour, 0.25 if label == "pillow" else 0.08)
