"""Procedural houses: plan the rooms, furnish them, build the shell and bake the light."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from navmind.core.errors import InputError
from navmind.core.seeds import stream
from navmind.scenes.building.plan import HousePlan, plan_house
from navmind.scenes.building.rooms import ROOM_LIMITS
from navmind.scenes.building.shading import bake
from navmind.scenes.building.shell import build_shell, door_frame
from navmind.scenes.furniture.furnishing import furnish
from navmind.scenes.mesh import SceneMesh, boxed_object
from navmind.scenes.shapes import POSITION, Piece, join
from navmind.scenes.style import WOODS, pick, room_style


@dataclass(frozen=True)
class House:
    plan: HousePlan
    contents: list[list[Piece]]
    """Each room's pieces, its floor and walls included, in the world frame."""


def build_house(seed: int, index: int = 0, rooms: tuple[int, int] = ROOM_LIMITS) -> SceneMesh:
    """The seed's ``index``-th house. ``rooms`` bounds the number of rooms, not counting halls."""
    return house_mesh(design_house(seed, index, rooms))


def design_house(seed: int, index: int = 0, rooms: tuple[int, int] = ROOM_LIMITS) -> House:
    if not ROOM_LIMITS[0] <= rooms[0] <= rooms[1] <= ROOM_LIMITS[1]:
        raise InputError(
            f"rooms: give a lowest and a highest count from {ROOM_LIMITS[0]} to {ROOM_LIMITS[1]}, "
            f"not {rooms[0]} and {rooms[1]}."
        )
    rng = stream("house", seed, index)
    count = int(rng.integers(*rooms, endpoint=True))
    while True:
        house = _fit_out(rng, plan_house(rng, count))
        if house is not None:
            return house


def house_mesh(house: House) -> SceneMesh:
    plan = house.plan
    placed = [(str(number), piece) for number, pieces in enumerate(house.contents) for piece in pieces]
    whole = join(*(piece.shape for _, piece in placed))
    ids = np.arange(1, len(placed) + 1, dtype=np.int32)
    return SceneMesh(
        vertices=whole.points[:, POSITION].astype(np.float32),
        colours=np.concatenate(
            [bake(pieces, plan.interior(number), plan.height) for number, pieces in enumerate(house.contents)]
        ),
        faces=whole.faces.astype(np.int32),
        face_objects=ids.repeat([len(piece.shape.faces) for _, piece in placed]),
        objects=[
            boxed_object(number, piece.label, room, piece.shape.bounds.astype(np.float32))
            for number, (room, piece) in zip(ids.tolist(), placed)
        ],
    )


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
