"""Build a ProcTHOR house as a mesh that both simulators can load.

Lights are ignored, as are materials but for wall colours: each room gets our own floor and one ceiling lamp.
Children are set down on their parent's stand-in, so their heights can differ from the file's.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import shapely

from navmind.core.errors import InputError
from navmind.core.files import validated
from navmind.core.seeds import stream
from navmind.scenes.assembly import assemble
from navmind.scenes.library import FurnitureLibrary
from navmind.scenes.mesh import SceneMesh
from navmind.scenes.procthor.floor_plan import HALF_WALL_M, floor_plan
from navmind.scenes.procthor.schema import MAX_PARTS, Asset, House, HouseObject, read_assets
from navmind.scenes.procthor.sources import ProcthorHouse
from navmind.scenes.procthor.stand_ins import stand_in
from navmind.scenes.procthor.structure import build_structure
from navmind.scenes.resting import rested
from navmind.scenes.shapes import Piece
from navmind.scenes.style import WOODS, pick, room_style

_HUNG_ABOVE_M = 0.3
_SHUT = ("refrigerator", "microwave", "safe")
"""What is inside these stays there, unseen."""


@dataclass(frozen=True)
class _Entry:
    item: HouseObject
    asset: Asset
    room: int
    host: int | None
    """The index of the entry that carries it."""


def build_procthor(
    house: ProcthorHouse, assets: Path, seed: int, library: FurnitureLibrary | None = None
) -> SceneMesh:
    """Build a house with the sizes in the ``assets`` database. The seed only chooses colours and models."""
    described, database = validated(House, house.read(), house.place), read_assets(assets)
    plan = floor_plan(described, house.place)
    entries: list[_Entry] = []
    outlines = [room.outline for room in plan.rooms]
    # Children join the queue, so that each comes after its parent.
    queue: list[tuple[str, HouseObject, int | None]] = [
        (f"objects.{i}", one, None) for i, one in enumerate(described.objects)
    ]
    for index, (where, item, host) in enumerate(queue):
        if item.asset_id not in database:
            raise InputError(f"{house.place}: {where}.assetId: {item.asset_id!r} is not in {assets}")
        if len(entries) == MAX_PARTS:
            raise InputError(f"{house.place}: objects: a house holds at most {MAX_PARTS}, children included")
        nearest = int(shapely.distance(outlines, shapely.Point(item.position.point)).argmin())
        number = nearest if host is None else entries[host].room
        entries.append(_Entry(item, database[item.asset_id], number, host))
        queue += [(f"{where}.children.{i}", child, index) for i, child in enumerate(item.children or [])]

    rng = stream("procthor", seed, house.id)
    boards, styles = pick(rng, WOODS[:-1]), [room_style(rng) for _ in plan.rooms]
    contents = [build_structure(plan, room, style, boards) for room, style in zip(plan.rooms, styles)]

    # Copies of an asset share a stream, so that a table's chairs match.
    looks = [(seed, house.id, entry.room, entry.asset.asset_id) for entry in entries]
    upright = [
        Piece(entry.asset.label, stand_in(entry.asset, replace(styles[entry.room], rng=stream(*look))))
        for entry, look in zip(entries, looks)
    ]
    if library is not None:
        upright = library.swap(upright, looks)
    placed: list[Piece] = []
    for entry, made in zip(entries, upright):
        placed.append(_placed(made, entry.item, None if entry.host is None else placed[entry.host]))
        contents[entry.room].append(placed[-1])
    return assemble(contents, [room.box for room in plan.rooms], plan.height)


def _placed(made: Piece, item: HouseObject, host: Piece | None) -> Piece:
    shape = made.shape
    if host is None and item.position.y - shape.size[1] / 2 > _HUNG_ABOVE_M:
        shape = shape.at(z=HALF_WALL_M)  # it hangs on a wall, which we have thickened
    x, z = item.position.point
    made = replace(made, shape=shape.turned(item.rotation.matrix).at(x, item.position.y, z))
    if host is None or made.shape.bounds[0, 1] < host.shape.bounds[0, 1] + 0.05:
        return made  # a chair is its table's child, but stands on the floor
    if host.label in _SHUT and item.position.y < host.shape.bounds[1, 1]:
        return made
    return rested(made, host)
