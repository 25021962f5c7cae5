"""Procedural houses: plan the rooms, furnish them, build the shell and bake the light."""

from __future__ import annotations

import numpy as np

from navmind.core.seeds import stream
from navmind.scenes.assembly import assemble
from navmind.scenes.building.plan import HousePlan, plan_house
from navmind.scenes.building.rooms import ROOM_LIMITS
from navmind.scenes.building.shell import build_shell
from navmind.scenes.furniture.furnishing import furnish
from navmind.scenes.library import FurnitureLibrary
from navmind.scenes.mesh import SceneMesh
from navmind.scenes.shapes import Piece
from navmind.scenes.style import WOODS, pick, room_style


def build_house(
    seed: int, index: int = 0, rooms: tuple[int, int] = ROOM_LIMITS, library: FurnitureLibrary | None = None
) -> SceneMesh:
    """The seed's ``index``-th house. ``rooms`` bounds the number of rooms, not counting halls.

    A library changes how the furniture looks, and not where it stands.
    """
    plan, contents = design_house(seed, index, rooms)
    if library is not None:
        contents = library.refurnish(contents, (seed, index))
    return assemble(contents, [plan.interior(number) for number in range(len(contents))], plan.height)


def room_count(seed: int, index: int, rooms: tuple[int, int]) -> int:
    """The number of rooms in a house, without building it."""
    return _begin(seed, index, rooms)[0]


def _begin(seed: int, index: int, rooms: tuple[int, int]) -> tuple[int, np.random.Generator]:
    rng = stream("house", seed, index)
    return int(rng.integers(*rooms, endpoint=True)), rng


def design_house(seed: int, index: int, rooms: tuple[int, int]) -> tuple[HousePlan, list[list[Piece]]]:
    """A house's plan and each room's pieces, its floor and walls included, in the world frame."""
    count, rng = _begin(seed, index, rooms)
    while True:
        plan = plan_house(rng, count)
        if contents := _fit_out(rng, plan):
            return plan, contents


def _fit_out(rng: np.random.Generator, plan: HousePlan) -> list[list[Piece]] | None:
    boards = pick(rng, WOODS[:-1])
    contents = []
    for number in range(len(plan.rooms)):
        style = room_style(rng)
        furniture = furnish(plan, number, style)
        if furniture is None:
            return None
        contents.append([*build_shell(plan, number, style, boards), *furniture])
    return contents
