"""Fit out one room: its door and windows, then furniture, then curtains, pictures and lamps."""

from __future__ import annotations

from navmind.scenes.building.plan import FRONT_DOOR_WALL_M, HousePlan, Wall
from navmind.scenes.building.rooms import HALLS, WET_ROOMS
from navmind.scenes.building.shell import CASING_M, WINDOW_TOP_M, front_door, window
from navmind.scenes.furniture import decor
from navmind.scenes.furniture.placement import Group, Space, keep_clear
from navmind.scenes.furniture.recipes import add_furniture
from navmind.scenes.shapes import wide
from navmind.scenes.style import Style

_ATTEMPTS = 6
_DOOR_CLEARANCE_M = 0.8


def furnish(plan: HousePlan, number: int, style: Style) -> Group | None:
    """All that a room holds, or ``None`` if what makes it that kind of room will not fit."""
    kind, walls = plan.rooms[number].kind, plan.walls(number)
    for _ in range(_ATTEMPTS):
        space = Space(plan.interior(number), walls, plan.height, style.rng)
        for wall in walls:
            for low, high in wall.doorways:
                passage = keep_clear((low - CASING_M, high + CASING_M), (0, _DOOR_CLEARANCE_M), (0, 2.2))
                space.fix([wall.put(passage)])
        if kind == "entrance":
            _add_front_door(space, style)
        windows = _add_windows(space, style, kind)
        if add_furniture(space, style, kind):
            if kind not in (*HALLS, *WET_ROOMS):
                for wall, x, width in windows:
                    _add_curtains(space, style, wall, x, width)
            for _ in range(0 if kind == "laundry" else 1 if kind in WET_ROOMS else 2):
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
    small = kind in (*HALLS, *WET_ROOMS)
    sill = 1.28 if kind in WET_ROOMS else 1.0
    wanted = 1 if small else 2 if kind == "living room" else style.pick((1, 1, 2))
    added: list[tuple[Wall, float, float]] = []
    for wall, low, high in _outer_stretches(space, style, 1.2):
        if len(added) == wanted:
            break
        width = min(style.between(0.75, 1.15) if small else style.between(1.2, 1.9), high - low - 0.5)
        margin = min(width / 2 + 0.5, (high - low) / 2)
        x = style.between(low + margin, high - margin)
        light = keep_clear(wide(width), (0.07, 0.7), (sill + 0.25, WINDOW_TOP_M))
        if space.exactly([wall.put(one, x) for one in (window(style, width, sill), light)]):
            added.append((wall, x, width))
    return added


def _add_curtains(space: Space, style: Style, wall: Wall, x: float, width: float) -> None:
    """Hang curtains down to the skirting board if there is room, or else to the sill."""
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
