"""What goes into each kind of room, the most needed first. A recipe fails if those do not fit."""

from __future__ import annotations

from collections.abc import Callable

from navmind.scenes.furniture import bathroom, bedroom, decor, hall, kitchen, living
from navmind.scenes.furniture.placement import Group, Space, keep_clear
from navmind.scenes.shapes import Piece, wide
from navmind.scenes.style import Style


def _extras(space: Space, style: Style, *choices: tuple[Callable[[Style], Group | Piece], float]) -> bool:
    """Try each, with its probability: a lone piece in a corner, a group anywhere along a wall.

    Always true: a room is complete without its extras.
    """
    for build, probability in choices:
        if style.chance(probability):
            made = build(style)
            if isinstance(made, Piece):
                space.against_wall([made], "corner")
            else:
                space.against_wall(made, style.pick(("middle", "corner")))
    return True


def _living_room(space: Space, style: Style) -> bool:
    axes = (space.walls[::2], space.walls[1::2])[:: style.pick((1, -1))]
    return any(
        space.against_wall(living.lounge(style, space.depth_from(walls[0])), "middle", walls)
        for walls in axes
    ) and _extras(
        space,
        style,
        (living.reading_corner, 0.9),
        (living.fireplace, 0.4),
        (living.piano, 0.25),
        (living.bookshelf, 0.8),
        (living.sideboard, 0.7),
        (living.lone_armchair, 0.5),
        (hall.console_table, 0.3),
        (decor.floor_plant, 1),
        (decor.floor_lamp, 0.6),
    )


def _dining_room(space: Space, style: Style) -> bool:
    group = living.dining_set(style, style.pick((2, 3, 3)))
    group += [decor.rug(style, 2.5, 2.0).if_it_fits()] * style.chance(0.5)
    return space.in_the_open(group) and _extras(
        space,
        style,
        (living.sideboard, 1),
        (decor.floor_plant, 0.9),
        (decor.clock, 0.4),
        (decor.floor_lamp, 0.3),
    )


def _kitchen(space: Space, style: Style) -> bool:
    longest = max(kitchen.SHORTEST_RUN_M, min(max(space.interior.size) - 0.9, 3.8))
    run = kitchen.kitchen_run(style, style.between(max(kitchen.SHORTEST_RUN_M, longest - 0.8), longest))
    if not (space.against_wall(run, "corner") and space.against_wall(kitchen.refrigerator(style), "corner")):
        return False
    middle = kitchen.island(style) if style.chance(0.45) else living.dining_set(style, 2)
    if not space.in_the_open(middle):
        space.in_the_open(living.dining_set(style, 1))
    space.against_wall([decor.clock(style)], "middle")
    return _extras(
        space, style, (kitchen.spare_counter, 0.9), (decor.trash_can, 0.9), (hall.storage_shelf, 0.3)
    )


def _bedroom(space: Space, style: Style) -> bool:
    return space.against_wall(bedroom.bed(style, double=True), "middle") and _extras(
        space,
        style,
        (bedroom.wardrobe, 1),
        (bedroom.dresser, 0.9),
        (living.lone_armchair, 0.4),
        (decor.floor_plant, 0.5),
    )


def _childs_room(space: Space, style: Style) -> bool:
    if not space.against_wall(bedroom.bed(style, double=False), "corner"):
        return False
    space.in_the_open([decor.rug(style, 1.5, 1.2)])
    return _extras(
        space,
        style,
        (bedroom.desk, 0.7),
        (bedroom.toy_chest, 1),
        (bedroom.wardrobe, 0.8),
        (living.bookshelf, 0.5),
    )


def _bathroom(space: Space, style: Style) -> bool:
    wash = bathroom.bathtub if space.interior.area > 5.6 and style.chance(0.75) else bathroom.shower
    if not all(space.against_wall(build(style), "corner") for build in (wash, bathroom.washstand)):
        return False
    if not space.against_wall(bathroom.toilet(style)):
        return False
    space.against_wall([bathroom.towel(style), keep_clear(wide(0.6), (0, 0.4), (0.7, 1.4))], "middle")
    return _extras(space, style, (bathroom.laundry_basket, 0.4))


def _office(space: Space, style: Style) -> bool:
    if not space.against_wall(bedroom.desk(style), "middle"):
        return False
    space.in_the_open([decor.rug(style, 1.7, 1.3)])
    return _extras(
        space,
        style,
        (living.bookshelf, 1),
        (bedroom.filing_cabinet, 0.9),
        (living.lone_armchair, 0.5),
        (decor.floor_plant, 0.7),
        (decor.trash_can, 0.6),
        (decor.clock, 0.4),
    )


def _library(space: Space, style: Style) -> bool:
    if not all(
        space.against_wall(build(style), "middle") for build in (living.bookshelf, living.reading_corner)
    ):
        return False
    space.in_the_open([decor.rug(style, 2.2, 1.7)])
    return _extras(
        space,
        style,
        (living.piano, 0.7),
        (living.bookshelf, 1),
        (living.fireplace, 0.4),
        (living.bookshelf, 1),
        (living.lone_armchair, 0.8),
        (decor.floor_plant, 0.8),
    )


def _laundry(space: Space, style: Style) -> bool:
    return space.against_wall(bathroom.laundry_machines(style), "corner") and _extras(
        space, style, (hall.storage_shelf, 1), (bathroom.laundry_basket, 1)
    )


def _entrance(space: Space, style: Style) -> bool:
    return _extras(
        space,
        style,
        (hall.shoe_cabinet, 0.7),
        (hall.bench, 0.7),
        (hall.coat_rack, 1),
        (decor.floor_plant, 0.4),
    )


def _hall(space: Space, style: Style) -> bool:
    if style.chance(0.6):
        space.in_the_open([decor.rug(style, max(space.interior.size) - 1.4, 0.7)])
    return _extras(space, style, (hall.console_table, 0.8), (decor.floor_plant, 0.6))


RECIPES: dict[str, Callable[[Space, Style], bool]] = {
    "entrance": _entrance,
    "hall": _hall,
    "living room": _living_room,
    "dining room": _dining_room,
    "kitchen": _kitchen,
    "bedroom": _bedroom,
    "child's room": _childs_room,
    "bathroom": _bathroom,
    "en suite": _bathroom,
    "office": _office,
    "library": _library,
    "laundry": _laundry,
}
