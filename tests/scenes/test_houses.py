"""Procedural houses are homes: complete, sensibly furnished, walkable and cleanly drawn."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

from navmind.core.embodiment import Agent, Camera
from navmind.core.geometry import Box, advance
from navmind.core.labels import canonical, is_background, longest_plausible_side_m
from navmind.core.records import Pose
from navmind.core.seeds import stream
from navmind.generation.config import GenerateConfig
from navmind.scenes import shapes
from navmind.scenes.building.plan import plan_house
from navmind.scenes.building.rooms import DAYLIT, HALLS
from navmind.scenes.house import build_house, design_house
from navmind.sim.base import NOTHING
from navmind.sim.embedded import walkable_floors
from navmind.sim.rasteriser import Rasteriser

ROOM_COUNTS = (4, 6, 9, 12)
SHELL = ("floor", "ceiling", "wall")
GREY = (128, 128, 128)


@pytest.fixture(scope="module")
def houses():
    settings = [(7, count, (count, count)) for count in ROOM_COUNTS]
    return [(design_house(*one)[0], build_house(*one)) for one in settings]


@pytest.fixture(scope="module", params=range(len(ROOM_COUNTS)), ids=lambda i: f"{ROOM_COUNTS[i]} rooms")
def house(request, houses):
    return houses[request.param]


@pytest.fixture(scope="module")
def free_space(house):
    floors = walkable_floors(house[1], Agent())
    floor = max(floors, key=lambda floor: shapely.Polygon(floor.outline).area)
    assert floor.height == pytest.approx(0, abs=0.015)
    return shapely.Polygon(floor.outline, floor.holes)


def named(mesh, *labels, room=None):
    return [thing for thing in mesh.objects if thing.label in labels and room in (None, thing.room)]


def footprint(box):
    return shapely.box(box.xmin, box.zmin, box.xmax, box.zmax)


def furniture(mesh):
    return [thing for thing in mesh.objects if not is_background(thing.label)]


def test_a_seed_and_an_index_fix_the_house():
    first, again, other_index, other_seed = (
        build_house(seed, index, (4, 4)) for seed, index in ((1, 0), (1, 0), (1, 1), (2, 0))
    )
    for field in ("vertices", "colours", "faces", "face_objects"):
        assert np.array_equal(getattr(first, field), getattr(again, field))
    assert first.objects == again.objects
    assert other_index.objects != first.objects != other_seed.objects


@pytest.mark.parametrize("rooms", [(3, 5), (4, 13), (8, 6)])
def test_impossible_room_counts_are_refused(rooms):
    with pytest.raises(ValueError, match="from 4 to 12"):
        GenerateConfig(out="unused", rooms=rooms)


@pytest.mark.parametrize("count", range(4, 13))
def test_plans_have_their_rooms_and_join_them_all(count):
    plan = plan_house(stream("plans", count), count)
    kinds = [room.kind for room in plan.rooms if room.kind not in HALLS]
    assert len(kinds) == count
    assert {"living room", "kitchen", "bedroom", "bathroom"} <= set(kinds)
    assert 55 <= sum(room.box.area for room in plan.rooms) <= 230
    assert not any(a.box.overlap(b.box) for a, b in combinations(plan.rooms, 2))

    graph = nx.Graph(doorway.rooms for doorway in plan.doorways)
    assert len(graph) == len(plan.rooms)
    assert nx.is_connected(graph)
    assert len(nx.cycle_basis(graph)) <= 1
    assert all(graph.degree[number] > 1 for number, room in enumerate(plan.rooms) if room.kind == "hall")
    assert all(0.85 <= doorway.width <= 1.3 for doorway in plan.doorways)


def test_houses_hold_many_kinds_of_thing_under_labels_that_mapping_accepts(houses):
    things = [thing for _, mesh in houses for thing in furniture(mesh)]
    assert len({thing.label for thing in things}) >= 50
    assert [thing.label for thing in things if canonical(thing.label) != thing.label] == []
    assert [thing for thing in things if max(thing.box.size) > longest_plausible_side_m(thing.label)] == []


def test_each_room_holds_what_makes_it_that_kind(house):
    plan, mesh = house
    needs = {
        "living room": {"sofa", "tv", "coffee table"},
        "kitchen": {"stove", "sink", "refrigerator", "counter"},
        "dining room": {"dining table", "chair"},
        "bedroom": {"bed", "pillow", "nightstand"},
        "bathroom": {"toilet", "sink", "mirror"},
        "office": {"desk", "office chair"},
        "laundry": {"washing machine"},
    }
    for number, room in enumerate(plan.rooms):
        labels = Counter(thing.label for thing in mesh.objects if thing.room == str(number))
        assert needs.get(room.kind, set()) | {"ceiling lamp"} <= set(labels)
        assert [labels[part] for part in SHELL] == [1, 1, 4]
        assert labels["door"] == (room.kind == "entrance")
        assert labels["window"] or labels["door"] or room.kind not in DAYLIT
    assert len(named(mesh, "door frame")) == len(plan.doorways)
    assert len(mesh.faces) < 60_000


def test_things_keep_their_company(house):
    _, mesh = house
    for label, host in (("chair", "dining table"), ("office chair", "desk"), ("nightstand", "bed")):
        for thing in named(mesh, label):
            assert min(thing.box.gap(other.box) for other in named(mesh, host, room=thing.room)) < 0.05
    for label, host in (
        ("pillow", "bed"),
        ("plate", "dining table"),
        ("tv", "tv stand"),
        ("microwave", "counter"),
    ):
        for thing in named(mesh, label):
            (under,) = (one for one in named(mesh, host) if one.box.distance(thing.box.centre) == 0)
            assert 0.4 < thing.ymin <= under.ymax + 0.001


def test_the_sofa_faces_the_television(house):
    _, mesh = house
    (sofa,), (tv,) = named(mesh, "sofa"), named(mesh, "tv")
    corners = mesh.vertices[mesh.faces[mesh.face_objects == sofa.id]].reshape(-1, 3)
    backrest = corners[corners[:, 1] > 0.7].mean(axis=0)[::2]
    facing, to_tv = sofa.box.centre - backrest, np.subtract(tv.box.centre, sofa.box.centre)
    assert facing @ to_tv / np.linalg.norm(facing) / np.linalg.norm(to_tv) > 0.99


def test_furniture_stays_in_its_room_and_out_of_other_furniture(house):
    plan, mesh = house
    # One of these lies in, or is pushed under, the other, so only their boxes meet.
    nested = {("bed", "pillow"), ("cushion", "sofa"), ("armchair", "cushion"), ("desk", "office chair")}
    nested |= {("chair", "dining table"), ("chair", "plate")}
    for thing in furniture(mesh):
        assert thing.box.overlap(plan.interior(int(thing.room))) == pytest.approx(thing.box.area, abs=1e-3)
    for a, b in combinations([*furniture(mesh), *named(mesh, "window", "door", "door frame", "curtain")], 2):
        if min(a.ymax, b.ymax) - max(a.ymin, b.ymin) > 0.02 and a.box.overlap(b.box) > 0.002:
            assert tuple(sorted((a.label, b.label))) in nested


def test_nothing_on_the_floor_is_low_enough_to_climb(house):
    _, mesh = house
    assert [thing for thing in mesh.objects if thing.ymin < 0.2 and 0.03 < thing.ymax < 0.45] == []


def test_a_wide_walkway_passes_through_every_doorway(house, free_space):
    plan, _ = house
    walkway = max(shapely.get_parts(free_space.buffer(-0.17)), key=lambda part: part.area)
    for doorway in plan.doorways:
        ends = [advance(doorway.centre, doorway.yaw_deg, step) for step in (-0.5, 0.5)]
        assert walkway.contains(shapely.LineString(ends))


def test_the_agent_can_come_close_to_all_furniture(house, free_space):
    plan, mesh = house
    for thing in furniture(mesh):
        in_its_room = free_space & footprint(plan.interior(int(thing.room)))
        assert in_its_room.distance(footprint(thing.box)) < (0.5 if thing.ymin < 0.05 else 1.0), thing


def test_boxes_fit_their_triangles(house):
    _, mesh = house
    for thing in mesh.objects:
        corners = mesh.vertices[mesh.faces[mesh.face_objects == thing.id]].reshape(-1, 3)
        low, high = corners.min(axis=0), corners.max(axis=0)
        assert thing.box == pytest.approx(Box(low[0], high[0], low[2], high[2]), abs=1e-3)
        assert (thing.ymin, thing.ymax) == pytest.approx((low[1], high[1]), abs=1e-3)


def test_no_view_from_inside_reaches_the_void(house, free_space):
    plan, mesh = house
    rasteriser, camera = Rasteriser(mesh), Camera(width=120, height=160, hfov_deg=100)
    for spot in [doorway.centre for doorway in plan.doorways] + [room.box.centre for room in plan.rooms]:
        x, z = shapely.shortest_line(free_space, shapely.Point(spot)).coords[0]
        for yaw in (10, 100, 190, 280):
            assert (rasteriser.first_person(camera, Pose(x=x, y=0, z=z, yaw=yaw)).ids != NOTHING).all()


def coplanar_overlaps(mesh):
    """Pairs of ids whose axis-aligned faces share a plane, a direction and some area."""
    triangles = mesh.vertices[mesh.faces].astype(float)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    pairs = []
    for axis in range(3):
        for sign in (1, -1):
            # Undersides below the eye are never seen.
            hidden = (axis, sign) == (1, -1) and triangles[:, 0, 1] < 1.5
            chosen = np.flatnonzero((sign * normals[:, axis] > 0.9999) & ~np.asarray(hidden))
            plane = triangles[chosen, 0, axis].round(3)
            # Sliding the planes apart lets one query serve them all.
            outlines = shapely.polygons(np.delete(triangles[chosen], axis, 2) + 1e5 * plane[:, None, None])
            inner = shapely.buffer(outlines, -0.002, join_style="mitre")
            a, b = shapely.STRtree(inner).query(inner, "intersects")
            pairs += [(chosen[i], chosen[j]) for i, j in zip(a, b) if i < j]
    return pairs


def test_no_two_faces_fight_for_one_plane(houses):
    mesh = houses[-1][1]
    labels = {thing.id: thing.label for thing in mesh.objects}
    fights = {
        tuple(labels[owner] for owner in mesh.face_objects[list(pair)]) for pair in coplanar_overlaps(mesh)
    }
    assert fights == set()


def test_floors_are_darker_under_beds(houses):
    _, mesh = houses[-1]
    for bed in named(mesh, "bed"):
        (floor,) = named(mesh, "floor", room=bed.room)
        corners = np.unique(mesh.faces[mesh.face_objects == floor.id])
        under = KDTree(mesh.vertices[corners, ::2]).query(bed.box.centre, k=40)[1]
        assert mesh.colours[corners[under]].mean() < 0.85 * np.median(mesh.colours[corners].mean(axis=1))


@pytest.mark.parametrize(
    ("solid", "volume"),
    [
        (shapes.box((0, 1), (0, 2), (0, 3), GREY), 6),
        (shapes.soft_box((0, 1), (0, 2), (0, 3), GREY, 0.1), 5.885),
        (shapes.cylinder(1, (0, 2), GREY, 4), 4),
        (shapes.rod((1, 1, 1), (4, 5, 1), 0.5, GREY), 5),
        (shapes.cylinder(1, (0, 2), GREY, 4).stretched(x=3).tipped(40).at(5, 6, 7, 30), 12),
    ],
)
def test_solids_are_closed_and_face_outwards(solid, volume):
    triangles = solid.points[:, shapes.POSITION][solid.faces]
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(volume, abs=0.001)
    outward = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    assert (np.einsum("fi,fvi->fv", outward, solid.points[:, shapes.NORMAL][solid.faces]) > 0).all()
