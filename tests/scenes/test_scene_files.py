"""Finding, writing and reading scenes in the HM3D and MP3D layouts."""

import json
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from navmind.core.errors import InputError
from navmind.scenes import shapes, writing
from navmind.scenes.annotations import read_mp3d_objects
from navmind.scenes.conventions import to_linear, to_srgb
from navmind.scenes.house import build_house
from navmind.scenes.layout import find_scenes
from navmind.scenes.mesh import SceneMesh, boxed_object
from navmind.scenes.reading import read_scene
from navmind.scenes.writing import write_hm3d
from tests.support.scan_layouts import FLAT, shown_colour, write_layout


@pytest.fixture(scope="module")
def house():
    return build_house(3, rooms=(4, 4))


@pytest.fixture
def boxes():
    """Object 1 is a large box and a small one, apart. Object 2 is in no room."""
    spans = ((0, 2), (3, 4), (6, 7))
    whole = shapes.join(*(shapes.box(x, (0, 1), (-3, -2), (200, 10 * x[0], 30)) for x in spans))
    vertices = whole.points[:, shapes.POSITION].astype(np.float32)
    objects = [boxed_object(1, "book, open", "4", vertices[:48]), boxed_object(2, "bed", None, vertices[48:])]
    colours = whole.points[:, shapes.RGB].astype(np.uint8)
    return SceneMesh(vertices, colours, whole.faces.astype(np.int32), np.repeat([1, 1, 2], 12), objects)


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def hm3d_scene(root, folder):
    stem = folder.rpartition("-")[2]
    touch(root, *(f"{folder}/{stem}.{suffix}" for suffix in ("basis.glb", "semantic.glb", "semantic.txt")))


def config(path, patterns, annotated=True):
    attributes = {"semantic_descriptor_filename": "X.semantic.txt"} if annotated else {}
    path.write_text(json.dumps({"stages": {"paths": {".glb": patterns}, "default_attributes": attributes}}))
    return path


def test_a_house_survives_the_round_trip(house, tmp_path):
    files = write_hm3d(house, tmp_path, "house-3")
    assert find_scenes([tmp_path]) == [files]
    mesh = read_scene(files)
    assert mesh.objects == house.objects
    for field in ("vertices", "colours", "faces", "face_objects"):
        assert np.array_equal(getattr(mesh, field), getattr(house, field))
        assert getattr(mesh, field).dtype == getattr(house, field).dtype


def test_files_are_z_up_and_annotated_as_hm3d_is(boxes, tmp_path):
    files = write_hm3d(boxes, tmp_path, "a")
    assert trimesh.load(files.stage).bounds.tolist() == [[0, 2, 0], [7, 3, 1]]
    lines = files.annotations.read_text().splitlines()
    assert lines == ["HM3D Semantic Annotations", '1,9E3779,"book, open",4', '2,3C6EF2,"bed",-1']
    assert read_scene(files).objects == boxes.objects


def test_without_stitches_a_box_covers_only_the_largest_part_as_in_habitat(boxes, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "stitches", lambda faces, ids: faces[:0])
    assert read_scene(write_hm3d(boxes, tmp_path, "a")).objects[0].box == (0, 2, -3, -2)


def test_every_colour_byte_survives_linear_storage():
    levels = np.arange(256)
    assert to_linear(levels)[128] == pytest.approx(0.21586, abs=1e-5)
    assert np.array_equal(to_srgb(to_linear(levels).astype(np.float32)), levels)


def test_writers_at_work_together_leave_the_same_bytes(boxes, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: write_hm3d(boxes, tmp_path / "many", f"s{i % 3}"), range(12)))
    write_hm3d(boxes, tmp_path / "one", "s0")
    assert len([path for path in (tmp_path / "many").rglob("*") if path.is_file()]) == 3 * 3 + 1
    for path in (tmp_path / "one").rglob("*.*"):
        assert path.read_bytes() == (tmp_path / "many" / path.relative_to(tmp_path / "one")).read_bytes()


def test_the_writer_refuses_what_habitat_would_misread(boxes, tmp_path):
    with pytest.raises(ValueError, match="only letters"):
        write_hm3d(boxes, tmp_path, "a.b")
    with pytest.raises(ValueError, match="from 1"):
        write_hm3d(replace(boxes, objects=[boxed_object(0, "bed", None, boxes.vertices)]), tmp_path, "a")


def test_a_stage_takes_ids_from_a_semantic_mesh_with_other_triangles(boxes, tmp_path):
    files = write_hm3d(boxes, tmp_path, "a")
    fewer = write_hm3d(
        replace(boxes, faces=boxes.faces[::-2], face_objects=boxes.face_objects[::-2]), tmp_path, "b"
    )
    shutil.copy(fewer.stage, files.stage)
    assert read_scene(files).face_objects.tolist() == [2] * 6 + [1] * 12


def test_colours_that_no_line_lists_are_object_zero(boxes, tmp_path):
    files = write_hm3d(boxes, tmp_path, "a")
    files.annotations.write_text("\n".join(files.annotations.read_text().splitlines()[:2]))
    mesh = read_scene(files)
    assert [(thing.id, thing.label) for thing in mesh.objects] == [(0, "unknown"), (1, "book, open")]
    assert mesh.face_objects.tolist() == [1] * 24 + [0] * 12


@pytest.mark.parametrize("part", ["stage", "semantic_mesh"])
@pytest.mark.parametrize("kept_bytes", [0, 10, 100, -200])
def test_a_damaged_mesh_is_named(boxes, tmp_path, part, kept_bytes):
    files = write_hm3d(boxes, tmp_path, "a")
    path = getattr(files, part)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=f"{path.name}.*--simulator habitat"):
        read_scene(files)


def test_basis_textures_point_to_habitat(boxes, tmp_path):
    files = write_hm3d(boxes, tmp_path, "a")
    tree = json.dumps({"asset": {"version": "2.0"}, "extensionsUsed": ["GOOGLE_texture_basis"]}).encode()
    files.stage.write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(tree), len(tree), b"JSON") + tree)
    with pytest.raises(InputError, match=r"a\.basis\.glb.*GOOGLE_texture_basis.*--simulator habitat"):
        read_scene(files)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,colour\n", "line 1"),
        ('HM3D Semantic Annotations\n1,9E3779,"bed",0\n2,bed\n', "line 3"),
        ('HM3D Semantic Annotations\n1,ABCDEF,"bed",0\n', "none of its colours"),
    ],
)
def test_bad_annotations_are_located(boxes, tmp_path, text, message):
    files = write_hm3d(boxes, tmp_path, "a")
    files.annotations.write_text(text)
    with pytest.raises(InputError, match=message):
        read_scene(files)


def test_an_mp3d_box_holds_its_turned_object(tmp_path):
    path = tmp_path / "X.house"
    path.write_text(
        "ASCII 1.1\nC 0 7 coffee#table 5 table 0\nO 0 -1 0  1 2 3  0.6 0.8 0  -0.8 0.6 0  1 -0.5 0.25 0\n"
    )
    (table,) = read_mp3d_objects(path)
    assert (table.label, table.room, table.ymin, table.ymax) == ("coffee table", None, 2.75, 3.25)
    assert table.box == pytest.approx((0, 2, -3.1, -0.9))
    path.write_text("ASCII 1.1\nO 0 0 9 1 2\n")
    with pytest.raises(InputError, match="line 2"):
        read_mp3d_objects(path)


@pytest.mark.parametrize(("kind", "scene_id", "first_id"), [("hm3d", "00042-Flat", 1), ("mp3d", "Flat", 0)])
def test_the_published_layouts_load(tmp_path, kind, scene_id, first_id):
    (files,) = find_scenes([write_layout(kind, tmp_path)])
    assert (files.id, files.kind, files.config.parent.name) == (scene_id, kind, kind)
    mesh = read_scene(files)
    assert [(found.id, found.label, found.room) for found in mesh.objects] == [
        (id, part.label, str(part.region)) for id, part in enumerate(FLAT, first_id)
    ]
    for index, (found, part) in enumerate(zip(mesh.objects, FLAT)):
        bounds = np.array([part.x, part.z, (-part.y[1], -part.y[0])])
        assert (*found.box[:2], found.ymin, found.ymax, *found.box[2:]) == pytest.approx(bounds.ravel())
        corners = np.unique(mesh.faces[mesh.face_objects == found.id])
        assert mesh.vertices[corners].mean(axis=0) == pytest.approx(bounds.mean(axis=1), abs=1e-4)
        assert set(map(tuple, mesh.colours[corners])) == {shown_colour(index)}


def test_any_level_of_a_download_finds_its_scenes_once(tmp_path, caplog):
    hm3d_scene(tmp_path, "val/00801-B")
    hm3d_scene(tmp_path, "val/00800-A")
    touch(tmp_path, "val/00800-A/A.glb", "val/00802-C/C.basis.glb", "train/00001-D/D.basis.glb")
    touch(tmp_path, "mp3d/E/E.glb", "mp3d/E/E.house", "mp3d/E/E_semantic.ply")
    (tmp_path / "val" / "loop").symlink_to(tmp_path)
    stage = tmp_path / "val/00800-A/A.basis.glb"

    scenes = find_scenes([tmp_path, tmp_path / "val/00802-C", stage.parent, stage])
    assert [(scene.id, scene.kind) for scene in scenes] == [
        ("00800-A", "hm3d"),
        ("00801-B", "hm3d"),
        ("E", "mp3d"),
    ]
    assert [scenes[0].stage.name, scenes[2].stage.name] == ["A.basis.glb", "E.glb"]
    assert caplog.messages == ["Skipped 2 scene(s) without semantic annotations."]
    assert find_scenes([stage]) == find_scenes([stage.parent]) == scenes[:1]


def test_the_config_is_one_that_lists_the_scene_and_names_semantics(tmp_path):
    for folder in ("val/00800-A", "val/00801-B", "val/00802-C"):
        hm3d_scene(tmp_path, folder)
    config(tmp_path / "val/a_plain.scene_dataset_config.json", ["*/*.basis.glb"], annotated=False)
    config(tmp_path / "a_shallow.scene_dataset_config.json", ["*/*.basis.glb"])
    (tmp_path / "val/b_broken.scene_dataset_config.json").write_text("{")
    near = config(tmp_path / "val/c.scene_dataset_config.json", ["00800-A/*.basis.glb"])
    far = config(tmp_path / "all.scene_dataset_config.json", ["val/0080[01]-*/*.basis.glb"])
    assert [scene.config for scene in find_scenes([tmp_path / "val"])] == [near, far, None]


def test_copies_are_one_scene_but_namesakes_are_an_error(tmp_path):
    hm3d_scene(tmp_path, "val/00800-A")
    shutil.copytree(tmp_path / "val", tmp_path / "minival")
    assert len(find_scenes([tmp_path])) == 1
    hm3d_scene(tmp_path, "train/00800-A")
    with pytest.raises(InputError, match="different scenes with one id, 00800-A"):
        find_scenes([tmp_path])


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent", "absent: no such"), ("notes.txt", "not a stage"), ("bare", "1 without annotations")],
)
def test_paths_with_no_scene_are_errors(tmp_path, path, message):
    touch(tmp_path, "notes.txt", "bare/A.basis.glb")
    with pytest.raises(InputError, match=message):
        find_scenes([tmp_path / path])
