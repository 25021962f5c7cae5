"""The furniture of each kind of room: what it must hold, and what it may hold besides."""

from __future__ import annotations

from collections.abc import Callable

from navmind.scenes.furniture import bathroom, bedroom, decor, hall, kitchen, living
from navmind.scenes.furniture.placement import Group, Preference, Space, keep_clear
from navmind.scenes.shapes import Piece, wide
from navmind.scenes.style import Style


def _living_room(space: Space, style: Style) -> bool:
    axes = (space.walls[::2], space.walls[1::2])[:: style.pick((1, -1))]
    return any(
        space.against_wall(living.lounge(style, space.depth_from(walls[0])), "middle", walls)
        for walls in axes
    )


def _dining_room(space: Space, style: Style) -> bool:
    group = living.dining_set(style, style.pick((2, 3, 3)))
    rug = decor.rug(style, 2.5, 2.0).if_it_fits()
    return space.in_the_open([*group, rug] if style.chance(0.5) else group)


def _kitchen(space: Space, style: Style) -> bool:
    longest = max(kitchen.SHORTEST_RUN_M, min(max(space.interior.size) - 0.9, 3.8))
    run = kitchen.kitchen_run(style, style.between(max(kitchen.SHORTEST_RUN_M, longest - 0.8), longest))
    if not (space.against_wall(run, "corner") and space.against_wall(kitchen.refrigerator(style), "corner")):
        return False
    middle = kitchen.island(style) if style.chance(0.45) else living.dining_set(style, 2)
    if not space.in_the_open(middle):
        space.in_the_open(living.dining_set(style, 1))
    space.against_wall([decor.clock(style)], "middle")
    return True


def _bathroom(space: Space, style: Style) -> bool:
    wash = bathroom.bathtub if space.interior.area > 5.6 and style.chance(0.75) else bathroom.shower
    if not all(space.against_wall(build(style), "corner") for build in (wash, bathroom.washstand)):
        return False
    if not space.against_wall(bathroom.toilet(style)):
        return False
    space.against_wall([bathroom.towel(style), keep_clear(wide(0.6), (0, 0.4), (0.7, 1.4))], "middle")
    return True


def _hall(space: Space, style: Style) -> bool:
    if style.chance(0.6):
        space.in_the_open([decor.rug(style, max(space.interior.size) - 1.4, 0.7)])
    return True


def _against_walls(prefer: Preference, *builders: Callable[[Style], Group]) -> Callable[[Space, Style], bool]:
    return lambda space, style: all(space.against_wall(build(style), prefer) for build in builders)


_ESSENTIALS: dict[str, Callable[[Space, Style], bool]] = {
    "hall": _hall,
    "living room": _living_room,
    "dining room": _dining_room,
    "kitchen": _kitchen,
    "bedroom": _against_walls("middle", lambda style: bedroom.bed(style, double=True)),
    "child's room": _against_walls("corner", lambda style: bedroom.bed(style, double=False)),
    "bathroom": _bathroom,
    "en suite": _bathroom,
    "office": _against_walls("middle", bedroom.desk),
    "library": _against_walls("middle", living.bookshelf, living.reading_corner),
    "laundry": _against_walls("corner", bathroom.laundry_machines),
}
_RUGS_M = {"child's room": (1.5, 1.2), "office": (1.7, 1.3), "library": (2.2, 1.7)}
# Each with its probability, the most needed first.
_EXTRAS: dict[str, list[tuple[Callable[[Style], Group | Piece], float]]] = {
    "entrance": [(hall.shoe_cabinet, 0.7), (hall.bench, 0.7), (hall.coat_rack, 1), (decor.floor_plant, 0.4)],
    "hall": [(hall.console_table, 0.8), (decor.floor_plant, 0.6)],
    "living room": [
        (living.reading_corner, 0.9),
        (living.fireplace, 0.4),
        (living.piano, 0.25),
        (living.bookshelf, 0.8),
        (living.sideboard, 0.7),
        (living.lone_armchair, 0.5),
        (hall.console_table, 0.3),
        (decor.floor_plant, 1),
        (decor.floor_lamp, 0.6),
    ],
    "dining room": [
        (living.sideboard, 1),
        (decor.floor_plant, 0.9),
        (decor.clock, 0.4),
        (decor.floor_lamp, 0.3),
    ],
    "kitchen": [(kitchen.spare_counter, 0.9), (decor.trash_can, 0.9), (hall.storage_shelf, 0.3)],
    "bedroom": [
        (bedroom.wardrobe, 1),
        (bedroom.dresser, 0.9),
        (living.lone_armchair, 0.4),
        (decor.floor_plant, 0.5),
    ],
    "child's room": [
        (bedroom.desk, 0.7),
        (bedroom.toy_chest, 1),
        (bedroom.wardrobe, 0.8),
        (living.bookshelf, 0.5),
    ],
    "bathroom": [(bathroom.laundry_basket, 0.4)],
    "en suite": [(bathroom.laundry_basket, 0.4)],
    "office": [
        (living.bookshelf, 1),
        (bedroom.filing_cabinet, 0.9),
        (living.lone_armchair, 0.5),
        (decor.floor_plant, 0.7),
        (decor.trash_can, 0.6),
        (decor.clock, 0.4),
    ],
    "library": [
        (living.piano, 0.7),
        (living.bookshelf, 1),
        (living.fireplace, 0.4),
        (living.bookshelf, 1),
        (living.lone_armchair, 0.8),
        (decor.floor_plant, 0.8),
    ],
    "laundry": [(hall.storage_shelf, 1), (bathroom.laundry_basket, 1)],
}


def add_furniture(space: Space, style: Style, kind: str) -> bool:
    """Place a room's essentials, its rug and its extras. Returns False if the essentials do not fit."""
    if kind in _ESSENTIALS and not _ESSENTIALS[kind](space, style):
        return False
    if kind in _RUGS_M:
        space.in_the_open([decor.rug(style, *_RUGS_M[kind])])
    for build, probability in _EXTRAS[kind]:
        if style.chance(probability):
            made = build(style)
            if isinstance(made, Piece):
                space.against_wall([made], "corner")
            else:
                space.against_wall(made, style.pick(("middle", "corner")))
    return True
