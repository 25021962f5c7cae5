"""Our own shapes in place of AI2-THOR's models, which exist only inside its Unity build."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from navmind.scenes.furniture import bathroom, bedroom, decor, hall, kitchen, living
from navmind.scenes.furniture.joinery import cupboard, legs, open_shelves, table
from navmind.scenes.furniture.placement import Group
from navmind.scenes.procthor.props import prop
from navmind.scenes.procthor.schema import Asset
from navmind.scenes.shapes import POSITION, Piece, Shape, box, cylinder, join, wide
from navmind.scenes.style import STEEL, WHITE, Style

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


def stand_in(asset: Asset, style: Style) -> Shape:
    """Facing +Z, and filling the asset's bounding box about the origin."""
    if asset.label in _OURS:
        made = _OURS[asset.label](style)
        shape = (made if isinstance(made, Piece) else made[0]).shape
    elif asset.label in _MADE_TO_MEASURE:
        shape = _MADE_TO_MEASURE[asset.label](style, asset)
    else:
        shape = prop(asset.label, style)
    return shape.fitted(asset.size)


def _bed(style: Style, asset: Asset) -> Shape:
    """Stretched to a bunk's height it would be a block, so a tall one gets posts."""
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
    """Straight, or an L or a C whose arms come forward. The L's arm is on Unity's +X, so on our -X."""
    width, _, depth = asset.size
    sides = {"Countertop_L": (-1,), "Countertop_C": (-1, 1)}.get(asset.asset_id.rpartition("_")[0], ())
    back = kitchen.base_unit(style, width)
    reach = back.size[2]
    if depth < reach + 0.1:
        return back
    arm = kitchen.base_unit(style, depth - reach)
    return join(back, *(arm.at(side * width / 2, 0, (depth + reach) / 2, -90 * side) for side in sides))


def _sink(style: Style, asset: Asset) -> Shape:
    """Without a tap, which is an object of its own."""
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
