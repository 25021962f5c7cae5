"""Finding a scene's rooms, and the room of each of its objects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from navmind.core.geometry import Box, advance, bearing_deg
from navmind.core.records import Room
from navmind.core.storeys import on_storey
from navmind.mapping.cleaning import foreground
from navmind.mapping.doorways import either_side, find_doorways
from navmind.mapping.walls import Walls
from navmind.world2mind.reconstruction.scene import MAX_ROOMS, Instance, Scene
from navmind.world2mind.rooms.areas import find_areas
from navmind.world2mind.rooms.names import among_neighbours, name_room
from navmind.world2mind.rooms.outlines import Spaces, find_spaces

_BEFORE_M, _WIDEST_DOOR_M = 0.2, 1.2


def with_rooms(
    scene: Scene, captions: np.ndarray | None = None, doorways: Sequence[Box] | None = None
) -> Scene:
    """A copy with its rooms. ``captions`` embeds `ROOM_KINDS`, with the model that embedded the objects."""
    if scene.floor is None:
        return scene
    walls, height = Walls(np.reshape(scene.walls, (-1, 2))), scene.floor.height
    doorways = find_doorways(scene.floor, walls) if doorways is None else doorways
    believed = [thing for thing in scene.instances if thing.is_on_the_map and on_storey(thing, height)]
    spaces = find_spaces(scene.floor, walls.points, doorways, [one.box for one in foreground(believed)])
    cells = np.full_like(spaces.cells, -1)
    for space, things in enumerate(_contents(spaces, believed)[:MAX_ROOMS]):
        for area in find_areas(spaces.cells == space, spaces.view, things):
            cells[area] = min(cells.max() + 1, MAX_ROOMS - 1)
    areas = Spaces(spaces.view, cells)
    names, neighbours = _named(areas, doorways, believed, captions)
    # A wide gap within one kind of room is no doorway. It lies between tall furniture, say.
    gaps = [sorted(_sides(areas, box)) for box in doorways if max(box.size) > _WIDEST_DOOR_M]
    if joined := [pair for pair in gaps if len(pair) == 2 and names[pair[0]] == names[pair[1]] != "hall"]:
        links = coo_matrix((np.ones(len(joined)), np.transpose(joined)), (len(names),) * 2)
        areas = Spaces(spaces.view, np.append(connected_components(links)[1], -1)[cells])
        names, neighbours = _named(areas, doorways, believed, captions)
    rooms = [
        Room(id=id, label=among_neighbours(name, [names[n] for n in beside]), outline=areas.outline(id))
        for id, (name, beside) in enumerate(zip(names, neighbours))
    ]
    instances = [
        thing.model_copy(update={"room": str(room)})
        for thing, room in zip(scene.instances, _rooms_of(areas, scene.instances))
    ]
    return scene.model_copy(update={"rooms": rooms, "instances": instances})


def _named(
    areas: Spaces, doorways: Sequence[Box], things: Sequence[Instance], captions: np.ndarray | None
) -> tuple[list[str], list[list[int]]]:
    """Each area's name, and the areas that it has a doorway to."""
    doors = [sides for doorway in doorways if len(sides := _sides(areas, doorway)) == 2]
    neighbours = [[min(door - {id}) for door in doors if id in door] for id in range(areas.cells.max() + 1)]
    names = [
        name_room(inside, captions, _width_m(areas, id), len(neighbours[id]))
        for id, inside in enumerate(_contents(areas, things))
    ]
    return names, neighbours


def _rooms_of(spaces: Spaces, things: Sequence[Instance]) -> list[int]:
    """Each object's space. It may be in a wall, so points just before it in its lines of sight vote too."""
    nearest = ndimage.distance_transform_edt(spaces.cells < 0, return_distances=False, return_indices=True)
    everywhere, rooms = Spaces(spaces.view, spaces.cells[tuple(nearest)]), []
    for thing in things:
        before = [advance(point, bearing_deg(point, eye), _BEFORE_M) for eye, point in thing.seen_from]
        votes = everywhere.at(np.array([*before, thing.box.centre])).tolist()
        rooms.append(Counter(votes).most_common(1)[0][0])
    return rooms


def _contents(spaces: Spaces, things: Sequence[Instance]) -> list[list[Instance]]:
    contents: list[list[Instance]] = [[] for _ in range(spaces.cells.max() + 1)]
    for thing, space in zip(things, _rooms_of(spaces, things) if contents else ()):
        contents[space].append(thing)
    return contents


def _sides(spaces: Spaces, doorway: Box) -> set[int]:
    return set(spaces.at(either_side(doorway)).tolist()) - {-1}


def _width_m(spaces: Spaces, space: int) -> float:
    """The diameter of the largest circle in a space."""
    distances = cv2.distanceTransform((spaces.cells == space).astype(np.uint8), cv2.DIST_L2, 3)
    return 2 * float(distances.max()) / spaces.view.pixels_per_m
