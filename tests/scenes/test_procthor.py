"""ProcTHOR houses arrive unmirrored, walkable and furnished, and damaged ones are named."""

import gzip
import json
import pickle
import shutil

import numpy as np
import pytest
import shapely

from navmind.core.embodiment import Agent, Camera
from navmind.core.errors import InputError
from navmind.core.labels import canonical
from navmind.core.records import Pose
from navmind.scenes.procthor import sources
from navmind.scenes.procthor.build import build_procthor
from navmind.scenes.procthor.schema import plain_label, read_assets
from navmind.scenes.procthor.sources import split_procthor
from navmind.scenes.procthor.stand_ins import stand_in
from navmind.scenes.style import room_style
from navmind.sim.base import NOTHING
from navmind.sim.embedded import walkable_floors
from navmind.sim.rasteriser import Rasteriser

# In Unity's frame. The bedroom is an L, and the kitchen opens into the living room along x = 8.
ROOMS = {
    "Bedroom": [(0, 0), (0, 6), (2, 6), (2, 4), (4, 4), (4, 0)],
    "LivingRoom": [(4, 0), (4, 4), (8, 4), (8, 0)],
    "Kitchen": [(8, 0), (8, 4), (12, 4), (12, 0)],
}
SQUARE = [(-1, -1), (-1, 1), (1, 1), (1, -1)]
SIZES = {
    "Bed_1": ("Bed", 1.4, 1.0, 2.0),
    "Table_1": ("DiningTable", 1.2, 0.8, 0.8),
    "Chair_1": ("Chair", 0.45, 0.9, 0.5),
    "Pillow_1": ("Pillow", 0.4, 0.1, 0.3),
    "Box_1": ("Box", 0.4, 0.2, 0.4),
    "Apple_1": ("Apple", 0.1, 0.1, 0.1),
    "Fridge_1": ("Fridge", 0.8, 1.8, 0.7),
    "Bat_1": ("BaseballBat", 0.1, 1.0, 0.1),
    "Painting_1": ("Painting", 0.8, 0.6, 0.03),
}


def xyz(x, y, z):
    return {"x": x, "y": y, "z": z}


def thing(asset, position, rotation=(0, 0, 0), *children):
    return {"assetId": asset, "position": xyz(*position), "rotation": xyz(*rotation), "children": children}


def hole(wall0, wall1, along, heights):
    return {"wall0": wall0, "wall1": wall1, "holePolygon": [xyz(x, y, 0) for x, y in zip(along, heights)]}


def tiny_house():
    walls = [
        {
            "id": f"{room}|{side}",
            "roomId": room,
            "polygon": [xyz(x, y, z) for y in (0, 2.6) for x, z in ends],
            "empty": ends[0][0] == ends[1][0] == 8,
        }
        for room, corners in ROOMS.items()
        for side, ends in enumerate(zip(corners, corners[1:] + corners[:1]))
    ]
    box = thing("Box_1", (6.3, 0.9, 3), (0, 0, 0), thing("Apple_1", (6.3, 1.05, 3)))
    return {
        "metadata": {"schema": "1.0.0"},
        "rooms": [
            {"id": room, "roomType": room, "floorPolygon": [xyz(x, 0, z) for x, z in corners]}
            for room, corners in ROOMS.items()
        ],
        "walls": walls,
        "doors": [
            hole("Bedroom|4", "LivingRoom|0", (0.5, 1.5), (0, 2.1)),  # its wall runs from z = 4 to 0
            hole("Kitchen|2", "wall|exterior|0", (1, 2), (0, 2.1)),
        ],
        "windows": [hole("LivingRoom|3", "wall|exterior|1", (0.5, 2), (0.9, 2))],
        "objects": [
            thing("Bed_1", (1.05, 0.5, 1), (0, 90, 0), thing("Pillow_1", (0.5, 1.05, 1))),
            thing("Table_1", (6, 0.4, 3), (0, 0, 0), box, thing("Chair_1", (6, 0.45, 2.5))),
            thing("Fridge_1", (11, 0.9, 0.4), (0, 0, 0), thing("Apple_1", (11, 1, 0.4))),
            thing("Bat_1", (10, 0.4, 3), (30, 90, 20)),
            thing("Painting_1", (10, 1.5, 3.985), (0, 180, 0)),
        ],
    }


@pytest.fixture(scope="module")
def assets(tmp_path_factory):
    path = tmp_path_factory.mktemp("procthor") / "asset-database.json"
    listed = {
        kind: [{"assetId": name, "objectType": kind, "boundingBox": xyz(*size)}]
        for name, (kind, *size) in SIZES.items()
    }
    path.write_text(json.dumps(listed))
    return path


def build(path, assets, seed=0):
    (house,), _ = split_procthor([path])
    return build_procthor(house, assets, seed)


def written(path, house):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(house))
    return path


@pytest.fixture(scope="module")
def mesh(assets):
    return build(written(assets.with_name("house.json"), tiny_house()), assets)


def one(mesh, label, room=None):
    (found,) = (thing for thing in mesh.objects if thing.label == label and room in (None, thing.room))
    return found


def corners(mesh, thing):
    return mesh.vertices[mesh.faces[mesh.face_objects == thing.id]].reshape(-1, 3)


def free_space(mesh):
    return max((floor.polygon for floor in walkable_floors(mesh, Agent())), key=shapely.area)


def column(mesh, thing, pose):
    """Where it shows across the picture, from -1 at the left to 1 at the right."""
    ids = Rasteriser(mesh).first_person(Camera(width=100, height=100), pose).ids
    return np.nonzero(ids == thing.id)[1].mean() / 50 - 1


def test_what_is_on_the_right_in_unity_is_on_the_right_here(mesh):
    # Facing +Z in Unity, +X is on the right, and the box has a greater x than its table.
    table = one(mesh, "dining table")
    assert column(mesh, one(mesh, "box"), Pose(x=table.box.centre[0], y=0, z=1, yaw=0)) > 0.1


def test_a_turned_asset_fills_its_box_and_faces_the_right_way(mesh):
    bed = one(mesh, "bed")
    assert (*bed.box, bed.ymin, bed.ymax) == pytest.approx((-2.05, -0.05, 0.3, 1.7, 0, 1), abs=1e-3)
    points = corners(mesh, bed)
    assert points[points[:, 1] > 0.9, 0].min() > -0.2  # the headboard is at the wall


def test_a_tilt_follows_unitys_order_of_turns(mesh):
    # By hand, in Unity: 20° about Z, 30° about X and 90° about Y take +Y to (0.470, 0.814, 0.342).
    points = np.unique(corners(mesh, one(mesh, "baseball bat")), axis=0)
    axis = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][0]
    assert axis * np.sign(axis[1]) == pytest.approx((-0.470, 0.814, 0.342), abs=0.02)


def test_children_rest_on_their_parents(mesh):
    assert one(mesh, "box").ymin == pytest.approx(0.8, abs=1e-3)
    assert one(mesh, "apple", room="1").ymin == pytest.approx(1.0, abs=1e-3)
    assert 0.4 < one(mesh, "pillow").ymin < 0.65  # on the mattress, far below the top of the bed's box
    assert one(mesh, "chair").ymin == 0
    assert one(mesh, "apple", room="2").ymin == pytest.approx(0.95)  # shut in the refrigerator


def test_holes_are_measured_along_their_walls(mesh):
    assert one(mesh, "door frame").box[2:] == pytest.approx((2.5, 3.5), abs=1e-3)
    assert one(mesh, "door", room="2").box[2:] == pytest.approx((2, 3), abs=1e-3)
    window = one(mesh, "window", room="1")
    assert (*window.box[:2], window.ymin, window.ymax) == pytest.approx((-7.5, -6, 0.9, 2), abs=1e-3)


def test_doorways_and_empty_walls_are_open_and_the_rest_is_shut(mesh):
    free = free_space(mesh)
    assert free.contains(shapely.LineString([(-3.5, 3), (-4.5, 3)]))
    assert free.contains(shapely.box(-8.5, 0.5, -7.5, 3.5))
    assert free.contains(shapely.Point(-1, 5))
    for blocked in ((-4, 1), (-12, 2.5), (-3, 5)):
        assert not free.contains(shapely.Point(blocked))


def test_no_view_reaches_the_void_and_the_walls_hide_nothing(mesh):
    rasteriser, seen = Rasteriser(mesh), set()
    for x, z in ((-1, 5), (-3, 2), (-4, 3), (-8, 2), (-11, 2)):
        for yaw in (10, 100, 190, 280):
            pose = Pose(x=x, y=0, z=z, yaw=yaw)
            seen.update(np.unique(rasteriser.first_person(Camera(width=160, height=200), pose).ids))
    assert NOTHING not in seen
    assert {one(mesh, label).id for label in ("picture", "window", "door")} <= seen


def test_the_seed_changes_colours_and_moves_nothing(mesh, assets):
    again, other = (build(assets.with_name("house.json"), assets, seed) for seed in (0, 1))
    assert np.array_equal(again.colours, mesh.colours)
    assert not np.array_equal(other.colours[:100], mesh.colours[:100])
    assert one(other, "bed").box == one(mesh, "bed").box


@pytest.mark.parametrize(
    ("name", "label"),
    [("TVStand", "tv stand"), ("ArmChair", "armchair"), ("CD", "cd"), ("CounterTop", "counter")],
)
def test_labels_are_plain(name, label):
    assert plain_label(name) == label


def test_houses_are_told_from_other_files(tmp_path, assets):
    first = written(tmp_path / "a" / "my house.json", tiny_house())
    written(tmp_path / "a" / "more" / "my house.json", tiny_house() | {"objects": []})
    shutil.copy(assets, tmp_path / "a")
    written(tmp_path / "scans" / "x.scene_dataset_config.json", {"stages": {}})
    (tmp_path / "scans" / "x.glb").touch()

    houses, others = split_procthor([tmp_path / "a", tmp_path / "scans", first, tmp_path / "absent"])
    assert others == [tmp_path / "scans", tmp_path / "absent"]
    assert len(houses) == len({house.id for house in houses}) == 2
    assert all(house.id.startswith("my_house-") for house in houses)
    assert split_procthor([tmp_path]) == (houses, [tmp_path])
    assert pickle.loads(pickle.dumps(houses)) == houses
    moved = shutil.copy(first, tmp_path / "scans")
    assert split_procthor([tmp_path / moved])[0][0].id == houses[0].id


@pytest.mark.parametrize(("name", "pack"), [("train.jsonl.gz", gzip.compress), ("train.jsonl", bytes)])
def test_one_line_loads_whatever_the_others_hold(tmp_path, assets, name, pack):
    line = json.dumps(tiny_house())
    (tmp_path / name).write_bytes(pack(f"{line[:-9]}\n\n{line}\n".encode()))
    (damaged, sound), _ = split_procthor([tmp_path / name])
    assert sound.id.startswith("train-00003-")
    assert one(build_procthor(sound, assets, 0), "bed")
    with pytest.raises(InputError, match=f"{name}, line 1: Invalid JSON"):
        build_procthor(damaged, assets, 0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (gzip.compress(json.dumps(tiny_house()).encode())[:-20], "ended before"),
    ],
    ids=["pointer", "cut short"],
)
def test_a_damaged_archive_is_named(tmp_path, content, message):
    (tmp_path / "val.jsonl.gz").write_bytes(content)
    with pytest.raises(InputError, match=f"val.jsonl.gz: .*{message}"):
        split_procthor([tmp_path])


def test_an_oversized_house_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_HOUSE_BYTES", 1000)
    with pytest.raises(InputError, match=r"big\.json: a house takes at most"):
        split_procthor([written(tmp_path / "big.json", tiny_house())])


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (
            ("objects", 0, "children", 0, "assetId"),
            "Yak",
            r"objects.0.children.0.assetId: 'Yak' is not in .*json",
        ),
        (("objects", 1, "position", "x"), 1e9, "objects.1.position.x: .* 100"),
        (("doors", 0, "wall0"), "nowhere", "doors.0.wall0: no room has a wall 'nowhere'"),
        (("windows", 0, "holePolygon", 1, "x"), 40, "windows.0.holePolygon: it must lie in its wall"),
        (("rooms", 2, "floorPolygon", 0, "x"), 7, "rooms.2.floorPolygon: its sides must run along X or Z"),
        (("rooms", 2, "floorPolygon"), [xyz(50 * x, 0, 50 * z) for x, z in SQUARE], "rooms: .* at most 5000"),
        (("metadata", "schema"), "0.0.1", "metadata.schema: .*1.0.0"),
    ],
)
def test_a_fault_in_a_house_is_located(tmp_path, assets, keys, value, message):
    house = part = tiny_house()
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    with pytest.raises(InputError, match=f"bad.json: {message}"):
        build(written(tmp_path / "bad.json", house), assets)


def test_a_fault_in_the_database_is_located(tmp_path):
    database = written(tmp_path / "assets.json", {"Bed": [{"assetId": "Bed_1", "objectType": "Bed"}]})
    with pytest.raises(InputError, match=r"assets\.json: Bed\.0\.boundingBox: Field required"):
        build(written(tmp_path / "house.json", tiny_house()), database)


@pytest.fixture(scope="module")
def real(shared_data):
    return shared_data / "procthor" / "houses", shared_data / "procthor" / "asset-database.json"


def test_every_kind_of_real_asset_has_a_shape_of_its_size(real):
    style = room_style(np.random.default_rng(0))
    by_height = sorted(read_assets(real[1]).values(), key=lambda asset: asset.size[1])
    for order in (by_height, by_height[::-1]):
        for asset in {asset.label: asset for asset in order}.values():
            shape = stand_in(asset, style)
            assert shape.size == pytest.approx(asset.size), asset
            assert np.isfinite(shape.points).all(), asset
            assert canonical(asset.label) == asset.label


def test_a_real_house_is_not_mirrored(real):
    # The file has the bed at x = 3.0 and the dresser at 5.8. Facing -Z in Unity, +X is on the left.
    mesh = build(real[0] / "house_0.json", real[1])
    bed, dresser = one(mesh, "bed"), one(mesh, "dresser")
    pose = Pose(x=(bed.box.centre[0] + dresser.box.centre[0]) / 2, y=0, z=4, yaw=180)
    assert column(mesh, dresser, pose) < 0 < column(mesh, bed, pose)


@pytest.mark.parametrize("number", [2, 4])
def test_a_real_house_is_connected_and_its_counter_lies_under_its_things(real, number):
    path = real[0] / f"house_{number}.json"
    mesh, described = build(path, real[1]), json.loads(path.read_text())
    free = free_space(mesh)
    for room in described["rooms"]:
        outline = shapely.Polygon([(-corner["x"], corner["z"]) for corner in room["floorPolygon"]])
        assert (free & outline).area > 0.4 * outline.area

    # These counters are an L and a C: with an arm on the wrong side, things would hang in the air.
    tops = corners(mesh, one(mesh, "counter")).reshape(-1, 3, 3)
    worktop = shapely.union_all(shapely.polygons(tops[(tops[:, :, 1] > 0.93).all(axis=1)][:, :, ::2]))
    (counter,) = (thing for thing in described["objects"] if thing["assetId"].startswith("Countertop"))
    assert worktop.area < 0.8 * one(mesh, "counter").box.area
    for child in counter["children"]:
        assert worktop.distance(shapely.Point(-child["position"]["x"], child["position"]["z"])) < 0.05
