import base64

import numpy as np
import pytest
import shapely

from navmind import load_planner
from navmind.mapping.regions import ROOM_KINDS
from navmind.planners.memory import read_memory
from navmind.world2mind.reconstruction.scene import Embedding, Sighting
from navmind.world2mind.rooms.scene_rooms import with_rooms
from tests.support import drawn_home
from tests.support.drawn_home import ROOMS, THINGS


def labels_of_things(scene):
    return {name: scene.rooms[int(thing.room)].label for name, thing in zip(THINGS, scene.instances)}


def test_rooms_reach_their_walls_and_hold_their_objects():
    scene = with_rooms(drawn_home.scene())
    assert sorted(room.label for room in scene.rooms) == sorted(ROOMS)
    for room in scene.rooms:
        found, true = shapely.Polygon(room.outline), shapely.box(*ROOMS[room.label])
        assert (found & true).area / (found | true).area > 0.9, room.label
    for thing in scene.instances:
        assert shapely.box(*ROOMS[scene.rooms[int(thing.room)].label]).intersects(
            shapely.Point(thing.box.centre)
        )


@pytest.mark.parametrize("camera_x, room", [(3, "bedroom"), (7, "living room")])
def test_an_object_in_a_wall_is_in_the_room_from_which_it_was_seen(camera_x, room):
    scene = drawn_home.scene(things=THINGS | {"picture": ("picture", 4.98, 5.02, 1, 2, 3.6, 4.2)})
    sightings = (Sighting((camera_x, 3.9), (5, 3.9)),)
    scene.instances[-1] = scene.instances[-1].model_copy(update={"seen_from": sightings})
    scene = with_rooms(scene)
    assert scene.rooms[int(scene.instances[-1].room)].label == room


def test_an_open_plan_space_has_an_area_for_each_use():
    rooms = {name: box for name, box in ROOMS.items() if name != "kitchen"} | {"living room": (5, 0, 10, 9)}
    scene = with_rooms(drawn_home.scene(rooms))
    found = labels_of_things(scene)
    assert (found["sofa"], found["fridge"], found["kitchen sink"]) == ("living room", "kitchen", "kitchen")
    assert sorted(room.label for room in scene.rooms) == sorted(ROOMS)


def test_a_wide_gap_within_a_kitchen_makes_no_second_one():
    things = {name: THINGS[name] for name in ("stove", "fridge")} | {"": ("counter", 6, 8, 0, 0.9, 0.1, 0.7)}
    rooms = {name: ROOMS[name] for name in ("living room", "kitchen")}
    found = [with_rooms(drawn_home.scene(rooms, gap, things)).rooms for gap in ([(8, 5)], [(8, 5), (7.4, 5)])]
    assert [[room.label for room in some] for some in found] == [["kitchen"] * 2, ["kitchen"]]


def test_looks_name_a_room_whose_contents_do_not():
    captions = np.eye(len(ROOM_KINDS))
    looks = base64.b64encode((127 * captions[ROOM_KINDS.index("office")]).astype(np.int8).tobytes()).decode()
    scene = drawn_home.scene({"": (0, 0, 4, 4)}, [], {x: ("box", x, x + 0.3, 0, 1, 1, 2) for x in (1, 2, 3)})
    seen = {"embedding": Embedding(values=looks, log_total=0)}
    scene.instances[:] = [thing.model_copy(update=seen) for thing in scene.instances]
    assert [with_rooms(scene, given).rooms[0].label for given in (None, captions)] == ["room", "office"]


def test_a_place_keeps_its_rooms_and_they_are_its_regions(tmp_path):
    place = drawn_home.place("z")
    rooms = {room.id: room for room in place.rooms}
    assert [(region.id, region.label) for region in place.map.regions] == [
        (i, r.label) for i, r in rooms.items()
    ]
    for region in place.map.regions:
        for landmark in (place.map.landmarks[id] for id in region.landmarks):
            assert (
                shapely.Polygon(rooms[region.id].outline).distance(shapely.Point(landmark.bbox.centre)) < 0.15
            )
    place.save(tmp_path / "home.json")
    assert len(read_memory(tmp_path / "home.json").scene.rooms) == len(ROOMS)
    assert load_planner("world2mind").load(tmp_path / "home.json").rooms == place.rooms
