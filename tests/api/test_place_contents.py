"""What a place saw: its colours, its picture, its export, and edits to its objects."""

import base64
import io
import json
import os
import shutil
import subprocess
import sys
import zlib
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from PIL import Image

import navmind
from navmind import InputError, NoRoute
from navmind.api.picture import place_axes
from navmind.api.top_view import WALL, top_view
from navmind.cli.main import main
from navmind.core.axes import point_to
from navmind.core.records import Pose
from navmind.serving.preview import Preview, levelled
from navmind.world2mind.perception.sources import Perception
from navmind.world2mind.perception.table import SIGLIP
from navmind.world2mind.reconstruction import colour_fusion
from navmind.world2mind.reconstruction.colour_fusion import ColourFusion
from navmind.world2mind.reconstruction.colours import MAX_POINTS
from tests.support.box_world import FLAT, PAINT, Recorded, camera, rotation, tour
from tests.support.paths import FIXTURES

pytestmark = pytest.mark.slow

V1 = FIXTURES / "v1" / "place.json"
BED, SOFA = (9, 0.6, 5.4), (0.45, 0.8, 4.6)  # on their tops
BASE_INSTALL = """
import sys, navmind.cli.main, navmind.core.extras
navmind.core.extras.has_extra = lambda extra: False
status = navmind.cli.main.main()
sys.exit("torch was imported" if "torch" in sys.modules else status)
"""
# The axis that is said to be up, and the turn of the world.
WORLDS = {
    "square": ("y", np.eye(3)),
    "turned": ("y", rotation("y", 26)),
    "z up": ("z", rotation("y", 26)),
    "z up, unsaid": ("y", rotation("yx", 26, 90)),
    "upside down": ("y", rotation("yx", 26, 180)),
}


def map_tour(frames, up="y"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Perception, "open", lambda *_: (frames, frames))
        return navmind.Place(navmind.load_planner("world2mind")._planner.map_tour(SimpleNamespace(up=up)))


def load(path):
    return navmind.load_planner("world2mind").load(path)


@pytest.fixture(scope="module")
def flat():
    overhead = [("ceiling", 0, 10, 2.6, 2.7, 0, 6), ("wall", 9.0, 10, 1.4, 2.0, 2.2, 3.8)]
    cameras = [*tour(), *(camera(6.5, 3, 90, pitch) for pitch in (20, 40))]
    return Recorded(cameras, [*FLAT, *overhead, ("wall", 0, 1.2, 0, 2.6, 0, 1.2)]).painted()


@pytest.fixture(scope="module")
def place(flat):
    return map_tour(flat)


@pytest.fixture
def home(place, tmp_path):
    place.save(tmp_path / "home.json")
    return tmp_path / "home.json"


@pytest.fixture(scope="module", params=WORLDS)
def world(request, flat, tmp_path_factory):
    """A saved place, and a function from the flat's own points to those of its user."""
    up, turn = WORLDS[request.param]
    map_tour(flat.turned(turn), up).save(path := tmp_path_factory.mktemp("world") / "home.json")
    return SimpleNamespace(place=load(path), up=up, turn=turn, at=lambda point: point_to(up, turn @ point))


def near(colours, colour, tolerance=12):
    return (abs(colours[..., :3].astype(int) - colour) <= tolerance).all(axis=-1)


def pixels_of(png, colour):
    """As (right, down)."""
    return np.argwhere(near(np.asarray(Image.open(io.BytesIO(png))), colour))[:, ::-1]


def edited(path, change):
    memory = json.loads(path.read_text())
    change(memory)
    path.write_text(json.dumps(memory))
    return path


def labels(place):
    return {thing.id: thing.label for thing in place.objects}


def test_the_top_view_shows_colour_and_walls_but_nothing_overhead_or_unknown(place):
    memory = place._tour.state()
    assert near(memory.cloud.unpack()[1], PAINT["ceiling"]).sum() > 1000
    image, view = top_view(memory.scene, memory.scene.floor, memory.cloud)

    def at(x, z):
        column, row = view.to_pixels((x, z)).astype(int)
        return image[row, column]

    assert near(at(*BED[::2]), PAINT["bed"]) and near(at(*SOFA[::2]), PAINT["sofa"])
    assert near(at(5, 3), WALL) and not near(image, PAINT["ceiling"], 60).any()
    assert near(at(9.0, 3), PAINT["floor"]), "the floor was seen under what hangs there"
    assert at(0.5, 0.5)[3] == 0, "this corner is walled off"


def test_the_picture_is_never_mirrored(world):
    png = world.place.picture(world.place.route("the sofa", "the dresser"))
    sofa, bed, goal = (
        np.median(pixels_of(png, c), axis=0) for c in (PAINT["sofa"], PAINT["bed"], (194, 65, 12))
    )
    # From the sofa towards the bed, the route lies to the left.
    (right, down), (goal_right, goal_down) = bed - sofa, goal - sofa
    assert right * goal_down - down * goal_right < -0.15 * (right**2 + down**2)


def test_colours_and_outlines_lie_at_the_users_coordinates(world):
    tour, route = world.place._tour, world.place.route("the sofa", "the bed")
    figure = place_axes(tour, route).figure
    (axes,), flip = figure.axes, 1 if world.place.up == "y" else -1
    figure.canvas.draw()
    image = np.asarray(figure.canvas.buffer_rgba())
    x, y, z = world.at((9.7, 0.6, 5.55))
    column, row = axes.transData.transform((x, flip * (z if flip == 1 else y))).astype(int)
    assert near(image[-row, column], PAINT["bed"])
    (right, down), side = axes.patches[0].get_xy().T, np.ptp(axes.patches[0].get_xy(), axis=0)
    area = abs(right[:-1] @ down[1:] - right[1:] @ down[:-1]) / 2
    assert area == pytest.approx(2 * 1.6, rel=0.15) and side == pytest.approx(route.goal.bbox.size, abs=0.02)


def test_names_do_not_overlap_in_a_crowd(home):
    def crowd(memory):
        (book,) = (thing for thing in memory["scene"]["instances"] if thing["label"] == "book")
        memory["scene"]["instances"] += [book | {"id": 100 + n, "label": rf"$\nope{n}$"} for n in range(40)]

    tour = load(edited(home, crowd))._tour
    figure = place_axes(tour, None).figure
    figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in figure.axes[0].texts]
    assert 10 < len(boxes) < 40 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_version_1_memory_is_drawn_with_walls_and_exported(tmp_path):
    old = load(V1)
    png = old.picture(old.route("the sofa", "the refrigerator"))
    assert len(pixels_of(png, WALL)) > 20_000 and len(pixels_of(png, (194, 65, 12))) > 1000
    old.export(tmp_path / "old.glb")
    parts = trimesh.load(tmp_path / "old.glb").geometry
    assert set(parts) == {"cloud", *(f"#{id} {label}" for id, label in labels(old).items())}


def ply_vertices(path):
    header, _, body = path.read_bytes().partition(b"end_header\n")
    vertices = np.frombuffer(body, [("point", "<f4", 3), ("colour", "u1", 3), ("instance", "<i4")])
    return header.decode("ascii").splitlines(), vertices


def test_an_export_is_in_the_frame_of_the_users_poses(world, tmp_path):
    (id,) = (id for id, label in labels(world.place).items() if label == "bed")
    corners = np.array([world.at((x, y, z)) for x in (8, 10) for y in (0, 0.6) for z in (4.2, 5.8)])
    bounds = pytest.approx(np.array([corners.min(axis=0), corners.max(axis=0)]), abs=0.2)

    def extent(points):
        return np.array([points.min(axis=0), points.max(axis=0)])

    world.place.export(tmp_path / "home.PLY")
    cloud, (header, vertices) = trimesh.load(tmp_path / "home.PLY"), ply_vertices(tmp_path / "home.PLY")
    assert extent(cloud.vertices[near(cloud.colors, PAINT["bed"], 2) & (vertices["instance"] < 0)]) == bounds
    assert extent(cloud.vertices[vertices["instance"] == id]) == bounds
    assert f"comment instance {id} bed" in header

    world.place.export(tmp_path / "home.glb")
    parts = trimesh.load(tmp_path / "home.glb").geometry
    assert extent(parts["cloud"].vertices[near(parts["cloud"].colors, (2, 183, 202), 2)]) == bounds  # linear
    assert parts[f"#{id} bed"].bounds == bounds

    (listed,) = (thing for thing in world.place.objects if thing.id == id)
    assert listed.bbox == world.place.route("the sofa", "the bed").goal.bbox


def test_the_servers_poses_lie_on_the_floor_that_was_found(world):
    cameras = np.array([camera(2.5, 3, 90), camera(2.5, 3, 0)])
    cameras[:, :3] = world.turn @ cameras[:, :3]
    recording = SimpleNamespace(up=world.up, track=lambda: SimpleNamespace(camera_to_world=cameras))
    stated = Preview(b"", [Pose(x=2.5, y=0, z=3, yaw=90)], [0])
    (pose,) = levelled(stated, recording, world.place._tour).poses
    ahead = np.sin(np.radians(pose.yaw)), 0, np.cos(np.radians(pose.yaw))
    here = np.array([pose.x, pose.y, pose.z])
    assert point_to(world.place.up, here) == pytest.approx(world.at((2.5, 0, 3)), abs=0.05)
    assert point_to(world.place.up, here + ahead) == pytest.approx(world.at((3.5, 0, 3)), abs=0.05)
    assert world.place.upside_down == (world.turn[1, 1] < -0.5)


def test_a_label_cannot_break_a_ply_header(home, tmp_path):
    edited(home, lambda memory: memory["scene"]["instances"][0].update(label="é\nend_header\nelement face 9"))
    load(home).export(tmp_path / "home.ply")
    assert len(trimesh.load(tmp_path / "home.ply").vertices) == len(ply_vertices(tmp_path / "home.ply")[1])
    with pytest.raises(InputError, match=r"must end in \.ply or \.glb"):
        load(home).export(tmp_path / "home.obj")


def test_a_weak_instance_is_not_listed_drawn_or_exported(place, home, tmp_path):
    def add(memory):
        things = memory["scene"]["instances"]
        things.append(things[0] | {"id": 99, "label": "piano", "score": 0.01})

    weak = load(edited(home, add))
    for name, one in ("weak.ply", weak), ("place.ply", place):
        one.export(tmp_path / name)
    assert weak.objects == place.objects and weak.picture() == place.picture()
    assert (tmp_path / "weak.ply").read_bytes() == (tmp_path / "place.ply").read_bytes()
    assert labels(weak.renamed("#99", "piano"))[99] == "piano"


def test_few_images_are_decoded_and_they_reach_the_end_of_a_long_tour(flat, monkeypatch):
    monkeypatch.setattr(colour_fusion, "MAX_IMAGES", 20)
    monkeypatch.setattr(colour_fusion, "MAX_POINTS", 5000)

    def decoded(step_m):
        fusion, numbers, pose = ColourFusion(200), [], flat[0].camera_to_world
        for number in range(200):
            moved = pose + np.outer((number * step_m, 0, 0, 0), (0, 0, 0, 1))
            rgb = lambda number=number: numbers.append(number) or flat[0].rgb()  # noqa: E731
            fusion(replace(flat[0], camera_to_world=moved, rgb=rgb))
        return numbers, fusion.cloud()

    assert len(decoded(0)[0]) <= 3, "a camera that stands still shows nothing new"
    numbers, cloud = decoded(0.4)
    assert len(numbers) <= 20 and numbers[-1] > 180
    assert 1000 < cloud.count <= 5000 and np.ptp(cloud.unpack()[0][:, 0]) > 72


def test_a_tour_whose_images_cannot_be_decoded_still_plans(flat, place, caplog):
    def fail():
        raise InputError("video.mp4: frame 0 cannot be decoded")

    grey = map_tour(flat.changed(lambda frame: replace(frame, rgb=fail)))
    assert caplog.text.count("cannot be decoded") == 1
    assert grey.route("the sofa", "the bed") == place.route("the sofa", "the bed")
    assert len(pixels_of(grey.picture(), WALL)) > 10_000


def packed(data):
    return base64.b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (lambda cloud: {"data": cloud["data"][:-400]}, "damaged"),
        (lambda cloud: {"data": "é" + cloud["data"]}, "damaged"),
        (lambda cloud: {"count": cloud["count"] - 1}, "does not hold"),
        (lambda cloud: {"count": 1, "data": packed(bytes(50_000_000))}, "does not hold 1 points"),
        (lambda cloud: {"count": 2, "data": packed(b"\xff" * 18)}, "off the grid"),
        (lambda cloud: {"count": MAX_POINTS + 1}, "less than or equal to 1000000"),
        (lambda cloud: {"data": "A" * 14_000_000}, "at most 13500000 characters"),
        (lambda cloud: {"origin": [1e300, 0, 0]}, "10000 m from the origin"),
        (lambda cloud: {"voxel_m": 0}, "voxel_m"),
    ],
)
def test_a_damaged_cloud_is_refused(home, changes, cause):
    edited(home, lambda memory: memory["cloud"].update(changes(memory["cloud"])))
    with pytest.raises(InputError, match=f"home.json: cloud.*{cause}") as fault:
        load(home)
    assert len(str(fault.value)) < 400


def test_an_edit_gives_a_new_place_that_routes_by_the_new_name(place):
    before = labels(place)
    changed = place.renamed("the dresser", "The Piano").without("the book")
    assert (
        changed.route("the sofa", "the piano").goal.bbox == place.route("the sofa", "the dresser").goal.bbox
    )
    for gone in ("the dresser", "the book"):
        with pytest.raises(NoRoute, match="nothing on the map fits"):
            changed.route("the sofa", gone)
    expected = {id: name.replace("dresser", "piano") for id, name in before.items() if name != "book"}
    assert labels(changed) == expected and labels(place) == before


def test_a_thing_that_routes_pass_over_can_be_renamed_back(place):
    (id,) = (id for id, label in labels(place).items() if label == "bed")
    assert place.renamed("the bed", "rug").renamed(f"#{id}", "bed").map == place.map
    assert place.without(id).objects == place.without(str(id)).objects == place.without("the bed").objects


@pytest.mark.parametrize("label", ["Anna’s chest", "desk 2", "床", r"<b>$x^$ chest"])
def test_a_new_label_is_found_as_it_was_typed(place, label):
    changed = place.renamed("the dresser", label)
    route = changed.route("the sofa", label)
    assert route.goal.bbox == place.route("the sofa", "the dresser").goal.bbox


@pytest.mark.parametrize(
    ("thing", "label", "cause"),
    [
        ("the armchair", "throne", "fits 2 things"),
        ("an armchair", "throne", "fits 2 things"),
        ("the unicorn", "horse", "nothing on the map fits"),
        ("#999", "horse", "no object #999"),
        (None, "horse", "by its number"),
        ("the bed", "bed in the corner", "would not find"),
        ("the bed", " ", "not a label"),
        ("the bed", "wall", "delete it"),
        ("the bed", "\x1b[2J", "one line of text"),
        ("the bed", "x" * 61, "at most 60"),
    ],
)
def test_a_wrong_edit_is_refused(place, thing, label, cause):
    with pytest.raises(InputError, match=cause):
        place.renamed(thing, label)


def plan(*flags):
    return main(["plan", *map(str, flags)])


def test_the_command_edits_lists_and_exports_a_saved_place(place, home, tmp_path, capsys):
    (link := tmp_path / "link.json").symlink_to(home)
    edits = ["--rename", "the bed", "futon", "--rename", "the sofa", "bench", "--delete", "the book"]
    assert plan("--place", link, *edits, "--list-objects", "--export", tmp_path / "home.glb") == 0
    now = labels(load(home))
    assert link.is_symlink() and sorted(now.values()) == ["armchair", "armchair", "bench", "dresser", "futon"]
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert {int(row[0][1:]): row[-1] for row in rows} == now
    assert [float(cell) for row in rows if "futon" in row for cell in row[1:3]] == pytest.approx(
        [9, 5], abs=0.1
    )
    assert len(trimesh.load(tmp_path / "home.glb").geometry) == 1 + len(now)

    saved = home.read_bytes()
    assert plan("--place", home, "--delete", "the futon", "--save-place", tmp_path / "other.json") == 0
    assert home.read_bytes() == saved and len(load(tmp_path / "other.json").objects) == len(now) - 1


def test_an_edit_that_fails_leaves_the_file_as_it_was(tmp_path, monkeypatch, capsys):
    home = Path(shutil.copy(V1, tmp_path))
    assert plan("--place", home, "--rename", "the sofa", "bench", "--delete", "the unicorn") == 2

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert (
        plan("--place", home, "--delete", "the sofa") != 0 and "the disk is full" in capsys.readouterr().err
    )
    assert home.read_bytes() == V1.read_bytes() and list(tmp_path.iterdir()) == [home]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--place p --rename a", "a thing and its new label"),
        ("--video v --delete a", "Give --place"),
        ("--place p --export home.obj", "must end in .ply or .glb"),
        ("--place p.ply --export p.ply", "would be overwritten"),
        ("--video v --model m --list-objects", "no objects to list"),
    ],
)
def test_a_wrong_command_is_refused_at_once(flags, cause, capsys):
    assert plan(*flags.split()) == 2 and cause in capsys.readouterr().err


@pytest.fixture
def from_pixels(home):
    """The flat as if it had been recognised from pixels: only the dresser looks like the first feature."""

    def recognise(memory):
        memory["scene"].update(encoder=SIGLIP, perception="recorded depth, a network")
        for thing in memory["scene"]["instances"]:
            values = bytes([127, 0] if thing["label"] == "dresser" else [0, 127])
            embedding = {"values": base64.b64encode(values).decode(), "log_total": 10}
            thing.update(score=0.9, views=5, label_scores={thing["label"]: 0.9}, embedding=embedding)

    return edited(home, recognise)


def test_a_place_from_pixels_needs_torch_only_for_new_words(from_pixels, tmp_path):
    def without_torch(*flags):
        command = [sys.executable, "-c", BASE_INSTALL, "plan", "--place", from_pixels, *flags]
        return subprocess.run(command, capture_output=True, text=True)

    files = ["--picture", tmp_path / "route.png", "--export", tmp_path / "home.ply"]
    known = without_torch("--rename", "the bed", "futon", "--from", "the couch", "--to", "the futon", *files)
    assert known.returncode == 0 and "to the futon" in known.stdout, known.stderr
    assert "World2Mind (recorded depth, a network)" in known.stderr
    new = without_torch("--from", "the sofa", "--to", "the harpsichord")
    assert new.returncode == 2 and "'the harpsichord': a word outside" in new.stderr
    assert "needs the 'world2mind' extra" in new.stderr and "Traceback" not in new.stderr


def harpsichords(texts):
    return np.array([[float("harpsichord" in text), 0] for text in texts])


def test_a_new_word_is_matched_against_the_stored_embeddings(from_pixels, place, monkeypatch):
    monkeypatch.setattr(Perception, "embed_texts", lambda self, model, texts: harpsichords(texts))
    loaded, dresser = load(from_pixels), place.route("the sofa", "the dresser").goal.bbox
    assert loaded.route("the sofa", "the harpsichord").goal.bbox == dresser
    with pytest.raises(NoRoute, match="nothing on the map fits 'the toilet'"):
        loaded.route("the sofa", "the toilet")
    with pytest.raises(InputError, match=r"may be #\d+, the dresser"):
        loaded.without("the harpsichord")


def test_a_saved_place_says_which_settings_it_cannot_use(home, capsys):
    assert plan("--place", home, "--list-objects", "--categories", "harp") == 0
    assert "--categories is not used" in capsys.readouterr().err


def test_a_place_of_another_encoder_takes_the_flag_that_it_asks_for(from_pixels, monkeypatch, capsys):
    edited(from_pixels, lambda memory: memory["scene"].update(encoder="my/siglip"))
    encoder = SimpleNamespace(texts=harpsichords)
    monkeypatch.setattr(Perception, "_encoder", lambda self, model: encoder)
    asked = ["--place", from_pixels, "--from", "the sofa", "--to", "the harpsichord"]
    assert plan(*asked) == 2 and "Give --mask-model 'my/siglip'" in capsys.readouterr().err
    assert plan(*asked, "--mask-model", "my/siglip") == 0


@pytest.fixture
def from_the_head(home):
    """The flat as if the head had named it, which gives chances and no embeddings."""

    def name(memory):
        for thing in memory["scene"]["instances"]:
            thing.update(score=0.9, label_scores={thing["label"]: 0.9})

    return edited(home, name)


@pytest.mark.parametrize("memory", ["home", "from_pixels", "from_the_head"])
def test_an_armchair_is_the_nearest_one_and_no_edit_guesses(memory, request):
    place = load(request.getfixturevalue(memory))
    for x in (1.0, 3.8):
        goal = place.route(Pose(x=x, y=0, z=1.5, yaw=0), "an armchair").goal
        assert abs(goal.bbox.centre[0] - x) < 1.2
    for words in ("the armchair", "armchair", "an armchair"):
        with pytest.raises(InputError, match="fits 2 things"):
            place.without(words)
    assert len(place.without("the armchair nearest the sofa").objects) == len(place.objects) - 1
