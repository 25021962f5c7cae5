"""Our own shapes in place of AI2-THOR's models, which exist only inside its Unity build.

Each is drawn at any size, since it is stretched to its asset's. Long objects lie along Z, as the assets do.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from navmind.scenes.furniture import bathroom, bedroom, decor, hall, kitchen, living
from navmind.scenes.furniture.joinery import cupboard, legs, open_shelves, table
from navmind.scenes.furniture.placement import Group
from navmind.scenes.procthor.schema import Asset
from navmind.scenes.shapes import (
    POSITION,
    Colour,
    Piece,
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

_WALL_TV_DEPTH_M = 0.13
_OURS: dict[str, Callable[[Style], Piece | Group]] = {
    "sofa": living.sofa,
    "armchair": living.armchair,
    "chair": living.chair,
    "stool": kitchen.stool,
    "footstool": hall.bench,
    "ottoman": hall.bench,
    "coffee table": living.coffee_table,
    "side table": living.side_table,
    "tv stand": living.television,
    "dresser": bedroom.dresser,
    "desk": bedroom.desk,
    "safe": bedroom.filing_cabinet,
    "laptop": bedroom.laptop,
    "desktop": bedroom.monitor,
    "desk lamp": decor.table_lamp,
    "teddy bear": lambda style: bedroom.toy_chest(style)[1],
    "refrigerator": kitchen.refrigerator,
    "microwave": kitchen.microwave,
    "kettle": kitchen.kettle,
    "toaster": lambda style: kitchen.toaster(style).at(yaw_deg=90),
    "pot": kitchen.pot,
    "toilet": bathroom.toilet,
    "towel": bathroom.towel,
    "hand towel": bathroom.towel,
    "washing machine": bathroom.laundry_machines,
    "dryer": lambda style: bathroom.laundry_machines(style)[-2],
    "laundry basket": bathroom.laundry_basket,
    "floor lamp": decor.floor_lamp,
    "plant": lambda style: decor.plant(style, 0.7),
    "vase": decor.vase,
    "room decor": decor.vase,
    "book": lambda style: decor.books(style).at(yaw_deg=90),
    "picture": decor.picture,
    "trash can": decor.trash_can,
}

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


def stand_in(asset: Asset, style: Style) -> Shape:
    """A shape that faces +Z and fills the asset's bounding box about the origin."""
    if asset.label in _OURS:
        made = _OURS[asset.label](style)
        shape = (made if isinstance(made, Piece) else made[0]).shape
    elif asset.label in _MADE_TO_MEASURE:
        shape = _MADE_TO_MEASURE[asset.label](style, asset)
    else:
        shape = _prop(asset.label, style)
    return shape.fitted(asset.size)


def _bed(style: Style, asset: Asset) -> Shape:
    """A bed, with posts if it is tall: stretched to a bunk's height it would be a block."""
    bed = bedroom.bed(style, double=asset.size[0] > 1.25)[0].shape
    (left, _, back), (right, _, front) = bed.bounds
    height = asset.size[1]
    if height < 1.4:
        return bed
    rails = [box(wide(0.04, x), (height - 0.06, height), (back, front), style.wood) for x in (left, right)]
    return join(
        bed, legs((left - 0.03, right + 0.03), (back - 0.01, front + 0.01), height, style.wood), *rails
    )


def _counter(style: Style, asset: Asset) -> Shape:
    """A straight, L or C counter, with its arms forward. The L's arm is on Unity's +X, so on our -X."""
    width, _, depth = asset.size
    sides = {"Countertop_L": (-1,), "Countertop_C": (-1, 1)}.get(asset.asset_id.rpartition("_")[0], ())
    back = kitchen.base_unit(style, width)
    reach = back.size[2]
    if depth < reach + 0.1:
        return back
    arm = kitchen.base_unit(style, depth - reach)
    return join(back, *(arm.at(side * width / 2, 0, (depth + reach) / 2, -90 * side) for side in sides))


def _sink(style: Style, asset: Asset) -> Shape:
    """A sink without its tap, which is an object of its own."""
    if asset.size[1] < 0.5:
        return bathroom.basin()
    return join(cupboard((0.6, 0.78, 0.48), (2, 1), style.wood, STEEL), bathroom.basin().at(y=0.78))


def _faucet(style: Style, asset: Asset) -> Shape:
    width, height, _ = asset.size
    handles = [cylinder(0.025, (0, 0.05), STEEL, 6).at(side * width / 2) for side in (-1, 1)]
    return join(kitchen.tap(height), *handles)


def _television(style: Style, asset: Asset) -> Shape:
    stand, tv = (member.shape for member in living.television(style))
    if asset.size[2] > _WALL_TV_DEPTH_M:
        return tv
    return tv.only(tv.points[:, POSITION][tv.faces, 1].max(axis=1) > stand.size[1] + 0.101)


def _shelves(style: Style, asset: Asset) -> Shape:
    width, height, depth = asset.size
    levels = np.linspace(0.08, max(height, 0.2), max(2, round(height / 0.4) + 1)).tolist()
    return open_shelves(max(width, 0.1), max(depth, 0.1), levels, style.pick((style.wood, WHITE)))


def _table(style: Style, asset: Asset) -> Shape:
    width, height, depth = np.maximum(asset.size, 0.2)
    return table(width, depth, height, style.wood, style.pick((style.wood, WHITE)))


_MADE_TO_MEASURE: dict[str, Callable[[Style, Asset], Shape]] = {
    "bed": _bed,
    "counter": _counter,
    "sink": _sink,
    "faucet": _faucet,
    "tv": _television,
    "shelf": _shelves,
    "cart": _shelves,
    "dining table": _table,
}


def _prop(label: str, style: Style) -> Shape:
    """A simple shape for a small object that our own houses lack. An unknown kind is a padded block."""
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
