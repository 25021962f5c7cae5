"""Procedural houses: plan the rooms, furnish them, build the shell and bake the light."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmind.core.errors import InputError
from navmind.core.seeds import stream
from navmind.scenes.assembly import assemble
from navmind.scenes.building.plan import HousePlan, plan_house
from navmind.scenes.building.rooms import ROOM_LIMITS
from navmind.scenes.building.shell import build_shell, door_frame
from navmind.scenes.furniture.furnishing import furnish
from navmind.scenes.library import FurnitureLibrary
from navmind.scenes.mesh import SceneMesh
from navmind.scenes.refurnishing import refurnish
from navmind.scenes.shapes import Piece
from navmind.scenes.style import WOODS, pick, room_style


@dataclass(frozen=True)
class House:
    plan: HousePlan
    contents: list[list[Piece]]
    """Each room's pieces, its floor and walls included, in the world frame."""


def build_house(
    seed: int, index: int = 0, rooms: tuple[int, int] = ROOM_LIMITS, library: FurnitureLibrary | None = None
) -> SceneMesh:
    """The seed's ``index``-th house. ``rooms`` bounds the number of rooms, not counting halls.

    A library changes how the furniture looks, and not where it stands.
    """
    house = design_house(seed, index, rooms)
    if library is not None:
        house = House(house.plan, refurnish(house.contents, library, (seed, index)))
    return house_mesh(house)


def room_count(seed: int, index: int, rooms: tuple[int, int]) -> int:
    """Known without building the house."""
    return _begin(seed, index, rooms)[0]


def _begin(seed: int, index: int, rooms: tuple[int, int]) -> tuple[int, np.random.Generator]:
    if not ROOM_LIMITS[0] <= rooms[0] <= rooms[1] <= ROOM_LIMITS[1]:
        raise InputError(
            f"rooms: give a lowest and a highest count from {ROOM_LIMITS[0]} to {ROOM_LIMITS[1]}, "
            f"not {rooms[0]} and {rooms[1]}."
        )
    rng = stream("house", seed, index)
    return int(rng.integers(*rooms, endpoint=True)), rng


def design_house(seed: int, index: int = 0, rooms: tuple[int, int] = ROOM_LIMITS) -> House:
    count, rng = _begin(seed, index, rooms)
    while True:
        house = _fit_out(rng, plan_house(rng, count))
        if house is not None:
            return house


def house_mesh(house: House) -> SceneMesh:
    interiors = [house.plan.interior(number) for number in range(len(house.contents))]
    return assemble(house.contents, interiors, house.plan.height)


def _fit_out(rng: np.random.Generator, plan: HousePlan) -> House | None:
    boards = pick(rng, WOODS[:-1])
    contents = []
    for number in range(len(plan.rooms)):
        style = room_style(rng)
        furniture = furnish(plan, number, style)
        if furniture is None:
            return None
        frames = [
            door_frame(doorway.width).at(doorway.centre[0], 0, doorway.centre[1], doorway.yaw_deg)
            for doorway in plan.doorways
            if doorway.rooms[1] == number
        ]
        contents.append([*build_shell(plan, number, style, boards), *frames, *furniture])
    return House(plan, contents)
