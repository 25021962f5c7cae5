"""What goes into each kind of room, and in which order."""

from __future__ import annotations

from collections.abc import Callable

from navmind.scenes.building.openings import WINDOW_TOP_M, front_door, window
from navmind.scenes.building.plan import FRONT_DOOR_WALL_M, HousePlan, Wall
from navmind.scenes.building.rooms import HALLS
from navmind.scenes.building.shell import CASING_M
from navmind.scenes.furniture import bathroom, bedroom, decor, hall, kitchen, living
from navmind.scenes.furniture.placement import Group, Space, keep_clear
from navmind.scenes.shapes import Piece, wide
from navmind.scenes.style import Style

_ATTEMPTS = 12
_DOOR_CLEARANCE_M = 0.8
_HIGH_SILLS = ("kitchen", "bathroom", "en suite", "laundry")


def furnish(plan: HousePlan, number: int, style: Style) -> Group | None:
    """All that a room holds, or ``None`` if what makes it that kind of room will not fit."""
    kind, walls = plan.rooms[number].kind, plan.walls(number)
    for _ in range(_ATTEMPTS):
        space = Space(plan.interior(number), walls, plan.height, style.rng)
        for wall in walls:
            for low, high in wall.doorways:
                space.fix(
                    [
                        wall.put(
                            keep_clear((low - CASING_M, high + CASING_M), (0, _DOOR_CLEARANCE_M), (0, 2.2))
                        )
                    ]
                )
        if kind == "entrance":
            _add_front_door(space, style)
        windows = _add_windows(space, style, kind)
        if _RECIPES[kind](space, style):
            if kind not in (*HALLS, *_HIGH_SILLS):
                for wall, x, width in windows:
                    _add_curtains(space, style, wall, x, width)
            for _ in range(0 if kind == "laundry" else 1 if kind in _HIGH_SILLS else 3):
                space.against_wall(
                    [decor.picture(style), keep_clear(wide(1.3), (0, 0.4), (1.2, 1.9))], "middle"
                )
            return [*space.pieces, *_ceiling_lamps(space, style, kind)]
    return None


def _outer_stretches(space: Space, style: Style, shortest: float) -> list[tuple[Wall, float, float]]:
    found = [
        (wall, low, high) for wall in space.walls for low, high in wall.outside if high - low >= shortest
    ]
    return [found[i] for i in style.rng.permutation(len(found))]


def _add_front_door(space: Space, style: Style) -> None:
    wall, low, high = _outer_stretches(space, style, FRONT_DOOR_WALL_M)[0]
    mat = decor.rug(style, 0.85, 0.5, "doormat").at(z=0.36)
    group = [front_door(style), mat, keep_clear(wide(1.1), (0, _DOOR_CLEARANCE_M))]
    x = style.between(low + 0.7, high - 0.7)
    space.fix([wall.put(member, x) for member in group])


def _add_windows(space: Space, style: Style, kind: str) -> list[tuple[Wall, float, float]]:
    small = kind in (*HALLS, *_HIGH_SILLS[1:])
    sill = 1.28 if kind in _HIGH_SILLS else 1.0
    wanted = 1 if small else 2 if kind == "living room" else style.pick((1, 1, 2))
    added: list[tuple[Wall, float, float]] = []
    for wall, low, high in _outer_stretches(space, style, 1.2):
        width = min(style.between(0.7, 0.95) if small else style.between(1.2, 1.9), high - low - 0.5)
        margin = min(width / 2 + 0.5, (high - low) / 2)
        x = style.between(low + margin, high - margin)
        light = keep_clear(wide(width), (0.07, 0.7), (sill + 0.25, WINDOW_TOP_M))
        if len(added) < wanted and space.exactly(
            [wall.put(one, x) for one in (window(style, width, sill), light)]
        ):
            added.append((wall, x, width))
    return added


def _add_curtains(space: Space, style: Style, wall: Wall, x: float, width: float) -> None:
    """Down to the skirting board if there is room, or else to the sill."""
    for hem in (0.12, 0.94):
        drape = decor.curtain(style, (hem, WINDOW_TOP_M + 0.14))
        if space.exactly([wall.put(drape, x + side * (width / 2 + 0.25)) for side in (-1, 1)]):
            return


def _ceiling_lamps(space: Space, style: Style, kind: str) -> Group:
    lamp = decor.ceiling_lamp(style, pendant=kind in ("dining room", "living room", "library"))
    (x, z), (width, depth) = space.interior.centre, space.interior.size
    shifts = (0.0,) if max(width, depth) < 5 else (-0.22, 0.22)
    along_x, along_z = (width, 0.0) if width > depth else (0.0, depth)
    return [lamp.at(x + shift * along_x, space.height, z + shift * along_z) for shift in shifts]


def _extras(space: Space, style: Style, *choices: tuple[Callable[[Style], Group | Piece], float]) -> bool:
    """Try each, with its probability: a lone piece in a corner, a group anywhere along a wall."""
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
        (living.sideboard, 0.5),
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
    space.in_the_open(
        kitchen.island(style) if style.chance(0.45) else living.dining_set(style, style.pick((1, 2)))
    )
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
        (living.armchair, 0.4),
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
        (living.armchair, 0.5),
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


_RECIPES: dict[str, Callable[[Space, Style], bool]] = {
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
