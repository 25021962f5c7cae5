import math

import networkx as nx
import numpy as np
import pytest
import shapely
import yaml
from scipy.optimize import minimize

from navmind.cli.main import main
from navmind.core.floor import Floor
from navmind.core.records import Pose
from navmind.world2mind.reconstruction.scene import Instance, Scene
from navmind.world2mind.tree.drawing import draw_routes, draw_tree
from navmind.world2mind.tree.footprints import Rectangle, enclosing_ellipse, enclosing_rectangle
from navmind.world2mind.tree.hierarchy import build_tree
from navmind.world2mind.tree.route_map import Cell, route_map, route_text
from navmind.world2mind.tree.text import tree_yaml
from tests.support.scripted_model import ROOM


def reach(points, x, z, major, minor, angle):
    """1 on the ellipse, and less inside it."""
    dx, dz = (np.array(points) - (x, z)).T
    sin, cos = math.sin(angle), math.cos(angle)
    return ((dx * sin + dz * cos) / major) ** 2 + ((dx * cos - dz * sin) / minor) ** 2


def thing(id, label, centre, length, width, ymin, ymax, yaw=0):
    outline = Rectangle(centre, length, width, yaw).corners
    (xmin, zmin), (xmax, zmax) = np.min(outline, axis=0), np.max(outline, axis=0)
    bounds = {"xmin": xmin, "xmax": xmax, "ymin": ymin, "ymax": ymax, "zmin": zmin, "zmax": zmax}
    return Instance(id=id, label=label, outline=outline, **bounds)


@pytest.mark.parametrize("seed", range(12))
def test_the_ellipse_holds_the_outline_and_no_smaller_one_does(seed):
    rng = np.random.default_rng(seed)
    cloud = rng.normal(size=(rng.integers(3, 60), 2)) @ rng.normal(size=(2, 2)) + rng.uniform(-900, 900, 2)
    outline = shapely.get_coordinates(shapely.multipoints(cloud).convex_hull)
    centre, major, minor, angle_deg = enclosing_ellipse(outline.tolist())
    ours = [*centre, major, minor, math.radians(angle_deg)]
    assert reach(cloud, *ours).max() == pytest.approx(1, abs=1e-6)
    holds = {"type": "ineq", "fun": lambda e: 1 - reach(outline, *e)}
    best = minimize(lambda e: e[2] * e[3], np.multiply(ours, [1, 1, 1.2, 1.2, 1]), constraints=holds)
    assert major * minor == pytest.approx(best.fun, rel=2e-3)


@pytest.mark.parametrize("yaw", [0, 30, 90, 135])
@pytest.mark.parametrize("width", [1, 0.001])
def test_a_rectangle_has_its_known_ellipse(yaw, width):
    box = Rectangle((3, -2), 2, width, yaw)
    found, ellipse = enclosing_rectangle(box.corners), enclosing_ellipse(box.corners)
    assert [*found.centre, *found[1:]] == pytest.approx([3, -2, 2, width, yaw], abs=1e-6)
    assert [*ellipse.centre, *ellipse[1:]] == pytest.approx([3, -2, 2**0.5, width / 2**0.5, yaw], abs=1e-6)
    assert ellipse.eccentricity == pytest.approx(math.sqrt(1 - width**2 / 4))


@pytest.mark.parametrize(
    ("outline", "expected"),
    [
        ([(1, 2)], (1, 2, 0, 0, 0)),
        ([(1, 2)] * 3, (1, 2, 0, 0, 0)),
        ([(0, 0), (2, 0)], (1, 0, 1, 0, 1)),
        ([(0, 0), (3, 4), (6, 8)], (3, 4, 5, 0, 1)),
    ],
)
def test_a_point_and_a_line_have_ellipses(outline, expected):
    ellipse = enclosing_ellipse(outline)
    assert (*ellipse.centre, *ellipse[1:3], ellipse.eccentricity) == pytest.approx(expected)


@pytest.mark.parametrize("yaw", range(0, 180, 20))
def test_a_box_seen_from_two_sides_keeps_its_angle(yaw):
    assert enclosing_rectangle(Rectangle((0, 0), 2, 0.6, yaw).corners[:3])[1:] == pytest.approx((2, 0.6, yaw))


def test_support_containment_and_nearness():
    things = [
        thing(0, "desk", (0, 0), 3, 0.6, 0, 0.75, yaw=45),
        thing(1, "tray", (0, 0), 0.4, 0.4, 0.75, 1.0),
        thing(2, "cup", (0, 0), 0.1, 0.1, 1.0, 1.1),
        thing(3, "lamp", (0.9, -0.9), 0.1, 0.1, 0.7, 0.9),  # in a corner of the desk's axis-aligned box
        thing(4, "stool", (0.4, 0.4), 0.3, 0.3, 0, 0.45),
        thing(5, "bookshelf", (6, 0), 1, 0.4, 0, 2),
        thing(6, "book", (6, 0), 0.2, 0.1, 1, 1.2),
        thing(7, "bed", (6, 5), 2, 1.6, 0, 1.2),
        thing(8, "pillow", (6, 5), 0.5, 0.3, 0.5, 0.65),
        thing(9, "rug", (6, 5), 4, 3, 0, 0.02),
        thing(10, "vase", (20, 20), 0.2, 0.2, 0, 0.5),
    ]
    tree = build_tree(Scene(instances=things))
    assert nx.is_branching(tree.graph)
    assert {(b.instance.label, how, a.instance.label) for a, b, how in tree.graph.edges(data="relation")} == {
        ("tray", "on", "desk"),
        ("cup", "on", "tray"),
        ("lamp", "near", "desk"),
        ("stool", "near", "desk"),
        ("book", "in", "bookshelf"),
        ("pillow", "on", "bed"),
        ("rug", "near", "bed"),
    }
    assert [node.name for node in tree.around(tree.find("Cups")).nodes] == ["desk#0", "tray#1", "cup#2"]


@pytest.mark.parametrize("label", [None, "no", "a: [b", "$\\frac$"])
def test_an_empty_scene_and_odd_labels_are_written_and_drawn(label):
    tree = build_tree(Scene(instances=[thing(0, label, (0, 0), 0, 0, 0, 0)] if label else []))
    assert [node["name"] for node in yaml.safe_load(tree_yaml(tree))["tree"]] == [f"{label}#0"] * bool(label)
    assert draw_tree(tree)[:4] == draw_routes(route_map(tree, 4), tree)[:4] == b"\x89PNG"


@pytest.fixture(scope="module")
def two_rooms():
    """A thin wall at x = 4 with a gap at its far end, a table, and a corner that was never seen."""
    wall, table, unseen = shapely.box(3.9, -1, 4.1, 4), shapely.box(1, 1, 3, 3), shapely.box(6, -1, 9, 2)
    floor = Floor.from_polygon(shapely.box(0, 0, 8, 6) - wall - table - unseen, 0)
    track = [Pose(x=x, y=0, z=z, yaw=0) for x, z in [(0.5, 0.5), (0.5, 5), (7, 5)]]
    things = [thing(0, "table", (2, 2), 1.8, 1.8, 0, 0.7), thing(1, "lamp", (7, 1), 0.5, 0.5, 2.2, 2.5)]
    return build_tree(Scene(instances=things, floor=floor, track=track))


@pytest.mark.parametrize("size", [8, 13, 32, 64])
def test_no_step_of_the_route_map_passes_through_a_wall(two_rooms, size):
    routes = route_map(two_rooms, size)
    places = routes.locate([(2, 2), (7, 1), (5, 5), (0.6, 4)])
    assert routes.cells.shape == (size, size)
    assert list(routes.cells[places]) == [Cell.BLOCKED, Cell.UNSEEN, Cell.PASSABLE, Cell.PASSABLE]
    grid = nx.grid_2d_graph(size, size).subgraph(map(tuple, np.argwhere(routes.cells == Cell.PASSABLE)))
    steps = (np.array(list(grid.edges))[..., ::-1] + 0.5) * routes.cell_m + routes.origin
    assert shapely.covers(two_rooms.scene.floor.polygon, shapely.linestrings(steps)).all()
    assert nx.has_path(grid, *list(zip(*places))[2:])


def test_the_route_map_in_words_runs_right_with_x_and_down_with_z(two_rooms):
    rows = [line.split() for line in route_text(route_map(two_rooms, 16)).splitlines()[2:]]
    (start_z, start), (end_z, end) = (next(row for row in rows if sign in row[1]) for sign in "SE")
    assert (float(start_z), float(end_z)) == pytest.approx((0.5, 5), abs=0.3)
    assert start.index("S") == 1 and end[1:].startswith("*" * 12 + "E")


@pytest.mark.parametrize("frames", [1, 3])
def test_a_camera_that_only_turns_has_a_route_map(frames):
    track = [Pose(x=1, y=0, z=2, yaw=90 * frame) for frame in range(frames)]
    rows = route_text(route_map(build_tree(Scene(instances=[], track=track)), 5)).splitlines()[2:]
    assert [row.split()[1] for row in rows] == ["?????", "?????", "??S??", "?????", "?????"]


@pytest.mark.parametrize("size", range(8, 20))
def test_an_outer_wall_is_never_an_opening(size):
    walls = shapely.get_coordinates(shapely.box(0, 0, 8, 3).exterior.segmentize(0.05)).tolist()
    floor = Floor.from_polygon(shapely.box(0.1, 0.1, 7.9, 2.9), 0)
    column = route_map(build_tree(Scene(instances=[], floor=floor, walls=walls)), size).cells[:, size // 2]
    passable = np.flatnonzero(column == Cell.PASSABLE)
    assert column[passable[0] - 1] == column[passable[-1] + 1] == Cell.BLOCKED


def test_one_thing_under_a_general_and_a_special_name_is_found_once():
    seats = [("chair", 0, 0), ("office chair", 0.05, 0), ("chair", 0.5, 0), ("chair", 0, 3)]
    things = [thing(id, label, (x, 0), 0.5, 0.5, y, y + 1) for id, (label, x, y) in enumerate(seats)]
    tree = build_tree(Scene(instances=things))
    assert [node.name for node in tree.find("chairs")] == ["office chair#1", "chair#2", "chair#3"]
    assert [node.name for node in tree.find("chair#0")] == ["chair#0"]


def built(tmp_path, text, *flags):
    (tmp_path / "in.csv").write_text(text)
    code = main(["tree", "--objects", str(tmp_path / "in.csv"), "--out", str(tmp_path / "out"), *flags])
    return code or yaml.safe_load((tmp_path / "out" / "tree.yaml").read_text())


@pytest.mark.parametrize("text", [ROOM, ROOM.replace(",", ";").replace(".", ",").replace(";45;", ";45,0;")])
def test_a_tree_from_a_csv(tmp_path, text):
    sofa, desk = built(tmp_path, text)["tree"][1:]
    assert (sofa["name"], sofa["first_frame"], sofa["box"]["yaw"]) == ("sofa#1", 7, 90)
    assert desk["box"] == {"x": 4, "z": 4, "length": 2, "width": 1, "height": 0.75, "bottom": 0, "yaw": 45}
    assert list(desk["ellipse"].values()) == [4, 4, 1.41, 0.71, 0.87, 45]
    assert {child["name"]: child["relation"] for child in desk["children"]} == {
        "mug#4": "on",
        "office chair#6": "near",
    }
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_all_heights_are_kept_unless_a_storey_is_chosen(tmp_path):
    text = ROOM + "7,bed,-1,1,3,3.5,-1,1,,,,\n"
    assert "bed#7" in [node["name"] for node in built(tmp_path, text)["tree"]]
    assert [node["name"] for node in built(tmp_path, text, "--floor-height", "3")["tree"]] == ["bed#7"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (ROOM.replace("45,2,1", "45,2,"), [], "line 4: width is missing"),
        (ROOM.replace("45,2,1", "45,200,100"), [], "line 4: the footprint spans 212 m"),
        (ROOM.replace("45,2,1", "0.785,2,1"), [], "in degrees"),
        (ROOM.replace("45,2,1", "45,-2,1"), [], "line 4: length"),
        (ROOM.partition("\n")[0], [], "no object"),
        (ROOM + "9,mug,0,1,0,1,0,1\n" * 5000, [], "more than 5000 rows"),
        (ROOM, ["--video", "v.mp4"], "not both"),
        (ROOM, ["--masks-from", "detr"], "--masks-from is for perception"),
        (ROOM, ["--grid", "5000"], "--grid"),
    ],
    ids=lambda value: value if len(value) < 50 and isinstance(value, str) else "",
)
def test_bad_input_names_the_cause(tmp_path, capsys, text, flags, message):
    assert built(tmp_path, text, *flags) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_tree_from_a_recording_has_the_true_landmarks(dataset, tmp_path):
    tour = dataset.tour(dataset.episodes("test_unseen")[0].tour_id)
    flags = ["--video", tour.video, "--poses", tour.video.with_name("poses.csv"), "--out", tmp_path]
    assert main(["tree", *map(str, flags), "--grid", "40"]) == 0
    top = yaml.safe_load((tmp_path / "tree.yaml").read_text())["tree"]
    found = [(node["name"].partition("#")[0], (node["box"]["x"], node["box"]["z"])) for node in top]
    true = [landmark for landmark in tour.map().landmarks if landmark.label != "doorway"]
    hits = [any(label == lm.label and lm.bbox.distance(at) < 0.1 for label, at in found) for lm in true]
    assert np.mean(hits) >= 0.8
    rows = [line.split()[1] for line in (tmp_path / "route_map.txt").read_text().splitlines()[2:]]
    assert {len(rows), *map(len, rows)} == {40} and set("".join(rows)) >= set("?#.*S")
