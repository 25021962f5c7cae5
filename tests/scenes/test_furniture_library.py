"""A Sweet Home 3D library's models stand the right way, keep their colours, and are credited."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from navmind.core.errors import InputError
from navmind.scenes import library as library_module
from navmind.scenes.house import build_house
from navmind.scenes.library import FurnitureLibrary
from navmind.scenes.mesh import Credit
from navmind.scenes.procthor.build import build_procthor
from navmind.scenes.procthor.sources import split_procthor
from navmind.scenes.shapes import POSITION, RGB, box, piece
from navmind.scenes.sweethome import catalogue
from navmind.scenes.sweethome.catalogue import CATALOGUE, read_catalogue
from navmind.scenes.sweethome.models import load_model
from tests.scenes.test_procthor import SIZES, corners, one, tiny_house, written, xyz

DEBIAN = Path("/usr/share/sweethome3d/furniture")
GREY = (128, 128, 128)
MATERIALS = "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\nnewmtl print\nKd 1 1 1\nmap_Kd -s 1 1 1 print.png\n"


def solids(*parts):
    """An OBJ file of (material, low corner, high corner) boxes."""
    lines = ["mtllib paint.mtl"]
    for number, (material, low, high) in enumerate(parts):
        solid = trimesh.creation.box(bounds=[low, high])
        lines += [f"v {x} {y} {z}" for x, y, z in solid.vertices]
        lines += [f"usemtl {material}", *(f"f {a} {b} {c}" for a, b, c in solid.faces + 1 + 8 * number)]
    return "\n".join(lines) + "\n"


# Drawn Z-up with its head at +Y, as Blender would. The mattress is 0.3 of its height.
BED = solids(("red", (0, 0, 0), (16, 19, 3)), ("blue", (0, 19, 0), (16, 20, 10)))
STAND_UP = "1 0 0 0 0 1 0 -1 0"
CUBE = solids(("red", (0, 0, 0), (1, 1, 1)))


def write_library(path, *models, **changes):
    """Each model is (name, OBJ text, size in centimetres, rotation)."""
    texture = io.BytesIO()
    Image.fromarray(np.array([[(0, 255, 0)], [(255, 0, 0)]], np.uint8)).save(texture, "png")
    lines = ["# A comment", "name=Test pieces", "license=CC BY \xa9 2020"]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("pieces/paint.mtl", MATERIALS)
        archive.writestr("pieces/print.png", texture.getvalue())
        for number, (name, text, size, rotation) in enumerate(models, start=1):
            archive.writestr(f"pieces/m{number}.obj", text)
            values = {"name": name, "model": f"/pieces/m{number}.obj", "creator": "Zo\\u00eb"}
            values |= dict(zip(("width", "height", "depth"), size)) | {"modelRotation": rotation} | changes
            lines += [f"{key}#{number}={value}" for key, value in values.items() if value]
        archive.writestr(CATALOGUE, "\r\n".join(lines).encode("latin-1"))
    return path


def loaded(tmp_path, text, size=(100, 100, 100), rotation=None):
    return load_model(read_catalogue(write_library(tmp_path / "a.sh3f", ("Bed", text, size, rotation)))[0])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    models = [("Bed", BED, (160, 100, 200), STAND_UP), ("Fork lift", CUBE, (160, 100, 200), None)]
    return FurnitureLibrary([write_library(tmp_path_factory.mktemp("library") / "a.sh3f", *models)])


def test_a_model_is_stood_up_sized_and_painted(tmp_path):
    bed = loaded(tmp_path, BED, (160, 100, 200), STAND_UP)
    assert bed.size == pytest.approx((1.6, 1, 2))
    headboard = bed.points[bed.points[:, 1] > 0.4]
    assert headboard[:, 2].max() == pytest.approx(-0.9)
    assert set(headboard[:, RGB].argmax(axis=1)) == {2}
    assert set(bed.points[bed.points[:, 2] > 0, RGB].argmax(axis=1)) == {0}


def test_a_texture_is_sampled_the_right_way_up(tmp_path):
    lines = ["mtllib paint.mtl", "usemtl print"]
    for row in range(9):
        lines += [f"v {x} {row} {row}\nvt {x / 8} {row / 8}" for x in (0, 1)]
    lines += ["f " + " ".join(f"{i}/{i}" for i in (k, k + 1, k + 3, k + 2)) for k in range(1, 16, 2)]
    points = loaded(tmp_path, "\n".join(lines)).points
    assert set(points[points[:, 1] > 0.2, RGB].argmax(axis=1)) == {1}
    assert set(points[points[:, 1] < -0.2, RGB].argmax(axis=1)) == {0}


@pytest.mark.parametrize(("reversed_faces", "faces"), [(0, 12), (12, 12), (5, 24)])
def test_every_face_shows_from_outside_however_it_was_wound(tmp_path, reversed_faces, faces):
    lines = CUBE.splitlines()
    for index in range(len(lines) - reversed_faces, len(lines)):
        lines[index] = "f " + " ".join(lines[index].split()[:0:-1])
    cube = loaded(tmp_path, "\n".join(lines))
    assert (np.linalg.det(cube.points[:, POSITION][cube.faces]) > 0).sum() == 12
    assert len(cube.faces) == faces


def test_models_replace_our_shapes_in_place_and_are_credited(library):
    plain, furnished = (build_house(3, rooms=(4, 4), library=choice) for choice in (None, library))
    assert plain.credits == ()
    assert furnished.credits == (
        Credit(model="Bed (m1)", creator="Zoë", licence="CC BY © 2020", library="Test pieces"),
    )
    assert [thing.label for thing in furnished.objects] == [thing.label for thing in plain.objects]
    for ours, theirs in zip(plain.objects, furnished.objects):
        assert theirs.box == pytest.approx(ours.box, abs=1e-3)

    bed = one(furnished, "bed")
    heads = [corners(mesh, bed) for mesh in (plain, furnished)]
    assert len(heads[1]) < 150
    ours, theirs = (points[points[:, 1] > 0.9 * bed.ymax].mean(axis=0) for points in heads)
    assert theirs[::2] == pytest.approx(ours[::2], abs=0.3)
    heights = [thing.ymin for thing in furnished.objects if thing.label == "pillow"]
    assert heights == pytest.approx([0.3 * bed.ymax] * 2, abs=1e-3)


def test_procthor_houses_take_models_too(tmp_path, library):
    listed = [
        {"assetId": name, "objectType": kind, "boundingBox": xyz(*size)}
        for name, (kind, *size) in SIZES.items()
    ]
    (house,), _ = split_procthor([written(tmp_path / "house.json", tiny_house())])
    mesh = build_procthor(house, written(tmp_path / "assets.json", {"all": listed}), 0, library)
    assert [credit.model for credit in mesh.credits] == ["Bed (m1)"]
    points = corners(mesh, one(mesh, "bed"))
    assert points[points[:, 1] > 0.9, 0].min() > -0.2
    assert one(mesh, "pillow").ymin == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize(
    ("size", "swapped"), [((1.4, 0.9, 2), True), ((0.8, 1, 2.2), False), ((0.4, 0.25, 0.5), False)]
)
def test_a_model_is_neither_distorted_nor_made_a_toy(library, size, swapped):
    (result,) = library.swap([piece("bed", box(*((0, side) for side in size), GREY))], [0])
    assert (result.credit is not None) == swapped


def test_the_budget_goes_to_the_largest_and_splits_no_set(library, monkeypatch):
    monkeypatch.setattr(library_module, "TRIANGLE_BUDGET", 70)
    small, large = (piece("bed", box((0, width), (0, 1), (0, 2), GREY)) for width in (1.4, 1.8))
    swapped = library.swap([small, small, large], [0, 0, 0])
    assert [result.credit is not None for result in swapped] == [False, False, True]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"width": "wide"}, "entry 1: width: .*valid number"),
        ({"modelRotation": "1 0 0"}, "entry 1: modelRotation: .*at least 9"),
        ({"model": "/gone.obj"}, "entry 1: model: the library holds no gone.obj"),
        ({"name": "Fork lift"}, "no OBJ model has the name of a kind of furniture"),
    ],
)
def test_a_fault_in_a_catalogue_is_located(tmp_path, changes, message):
    path = write_library(tmp_path / "bad.sh3f", ("Bed", BED, (160, 100, 200), None), **changes)
    with pytest.raises(InputError, match=f"bad.sh3f: .*{message}"):
        FurnitureLibrary([path])


def test_other_files_are_refused(tmp_path):
    (tmp_path / "text.sh3f").write_text("hello")
    zipfile.ZipFile(tmp_path / "home.sh3d", "w").close()
    for name, cause in (
        ("text.sh3f", "not a zip"),
        ("home.sh3d", CATALOGUE),
        ("absent.sh3f", "No such file"),
    ):
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            FurnitureLibrary([tmp_path / name])


@pytest.mark.parametrize(
    "text",
    ["nothing here\n", "v 0 0 0\nv 1 0 0\nv 1 1 0\nf 1 2 3\n", CUBE + "f 1 2 99\n"],
    ids=["empty", "flat", "bad index"],
)
def test_a_damaged_model_is_named(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.sh3f: pieces/m1\.obj: the model"):
        loaded(tmp_path, text)


def test_an_oversized_member_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_MEMBER_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        loaded(tmp_path, CUBE)


@pytest.mark.skipif(not DEBIAN.is_dir(), reason="Debian's sweethome3d-furniture is not installed")
def test_debians_models_furnish_a_house_and_seats_face_as_ours_do():
    library = FurnitureLibrary(sorted(DEBIAN.glob("*.sh3f")))
    plain, furnished = (build_house(3, rooms=(4, 4), library=choice) for choice in (None, library))
    assert len(furnished.credits) >= 12
    assert len(furnished.faces) < 600_000
    for label in ("sofa", "bed", "toilet"):
        thing = one(furnished, label)
        assert len(corners(furnished, thing)) != len(corners(plain, thing))
        ours, theirs = (
            points[points[:, 1] > 0.85 * thing.ymax].mean(axis=0)[::2] - thing.box.centre
            for points in (corners(plain, thing), corners(furnished, thing))
        )
        assert ours @ theirs > 0.8 * np.linalg.norm(ours) * np.linalg.norm(theirs), label
