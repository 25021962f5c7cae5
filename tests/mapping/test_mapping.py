import math

import numpy as np
import pytest
import shapely

from navmind.core.floor import Floor
from navmind.core.geometry import Box
from navmind.core.labels import canonical, is_background
from navmind.core.records import Step
from navmind.core.storeys import on_storey
from navmind.mapping.chains import ChainFinder
from navmind.mapping.cleaning import tidy
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.descriptions import describe
from navmind.mapping.doorways import find_doorways
from navmind.mapping.regions import affinity, cluster
from navmind.mapping.stops import LANDMARK_COST_M, OBJECT_COST_M, MapStops, make_stop, standing_places
from navmind.mapping.walls import Walls
from tests.support.toy import navigator_in, thing

HOME = [
    thing(1, "floor", (0, 14), (0, 5), (-0.1, 0), room="a"),
    thing(2, "Couch", (0, 2), (0, 1), room="a", first_frame=30),
    thing(3, "coffee_table", (0.5, 1.5), (2, 2.6), (0, 0.45), room="a", first_frame=20),
    thing(4, "book", (1.1, 1.3), (2.2, 2.4), (0.45, 0.5), room="a"),
    thing(5, "bed", (12, 10), (0, 2), (0, 0.55), room="b", first_frame=10),
    thing(6, "pillow", (11.3, 11.9), (0.2, 0.9), (0.5, 0.7), room="b"),
    thing(7, "plant", (9.0, 9.4), (0.3, 0.7), room="a"),
    thing(8, "washbasin", (-5, 20), (0, 9), room="b"),
    thing(9, "chandelier", (1, 2), (1, 2), (2.2, 2.6), room="a"),
    thing(10, "chair", (0, 0), (0, 0), (0, 0), room="a"),
]


def test_the_map_of_a_small_dirty_home():
    cognitive_map, _ = build_map([tidy(t) for t in HOME], 0.0, [Box(9.5, 9.6, 3, 4)], 16)
    assert [(lm.id, lm.label) for lm in cognitive_map.landmarks] == [
        *((0, "bed"), (1, "coffee table"), (2, "sofa"), (3, "doorway"))
    ]
    assert cognitive_map.landmarks[0].bbox == (10, 12, 0, 2)
    assert [tuple(o.model_dump().values()) for o in cognitive_map.objects] == [
        ("pillow", 0, 135, "on", 0.75),
        ("book", 1, 90, "on", 0.2),
        ("plant", 2, 90, "same", 8.2),  # the bed is nearer, but in another room
    ]
    assert [(r.label, r.landmarks) for r in cognitive_map.regions] == [
        ("bedroom", [0, 3]),
        ("living room", [1, 2]),
    ]


def test_the_limit_keeps_the_largest_landmarks():
    cognitive_map, _ = build_map([tidy(t) for t in HOME], 0.0, [], 2)
    assert [lm.label for lm in cognitive_map.landmarks] == ["bed", "sofa"]
    assert "coffee table" in [o.label for o in cognitive_map.objects]


def test_a_storey_holds_only_its_own_things():
    beds = [thing(1, "bed", (0, 2), (0, 2), (0, 0.5)), thing(2, "bed", (0, 2), (0, 2), (3, 3.5))]
    assert [[on_storey(bed, height) for bed in beds] for height in (0, 3)] == [[True, False], [False, True]]


def test_labels():
    assert canonical(" Kitchen#Cabinet_lower ") == "kitchen cabinet"
    assert [is_background(label) for label in ("shower wall", "Carpet", "wall cabinet", "floor lamp")] == [
        *(True, True, False, False)
    ]


@pytest.mark.parametrize(
    ("raw", "name", "background"),
    [
        ("wall / other room", "wall", True),
        ("ceiling /otherroom", "ceiling", True),
        ("steps", "steps", True),
        ("windowframe", "window frame", True),
        ("shelf /w clutter", "shelf", False),
        ("bed frame", "bed", False),
        ("built-in cabinet", "cabinet", False),
        ("=cmd|x", "cmd|x", False),
    ],
)
def test_raw_labels_of_scans(raw, name, background):
    assert (canonical(raw), is_background(raw)) == (name, background)


def test_the_affinity_is_a_gaussian_of_the_median_distance():
    assert affinity([(0, 0), (1, 0), (4, 0)])[0] == pytest.approx([1, math.exp(-1 / 18), math.exp(-16 / 18)])


@pytest.mark.parametrize("count", [3, None])
def test_clusters_follow_the_rooms(count):
    centres = [(x + dx, z + dz) for x, z in [(0, 0), (9, 0), (4, 8)] for dx, dz in [(0, 0), (1, 0), (0, 1)]]
    assert cluster(centres, count) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert cluster(centres[:1], count) == [0]


def described(*things):
    return list(describe(things, things).values())


def at(id, label, x, side=0.5, y=(0, 0.8)):
    return thing(id, label, (x, x + side), (0, side), y)


def test_descriptions_need_a_margin():
    piano = at(1, "piano", 0, side=1)
    assert described(piano, at(2, "chair", 2), at(3, "chair", 4)) == [
        *(["the piano"], ["the chair nearest the piano"], ["the chair farthest from the piano"])
    ]
    assert described(piano, at(2, "chair", 2), at(3, "chair", -1.7))[1:] == [[], []]


def test_a_coffee_table_is_also_a_table():
    assert described(at(1, "table", 0), at(2, "coffee table", 3)) == [[], []]
    assert described(at(1, "pillow", 0), at(2, "pillows", 3)) == [[], []]
    assert described(at(1, "side table", 0), at(2, "coffee table", 3)) == [
        ["the side table"],
        ["the coffee table"],
    ]


def test_descriptions_by_support_and_size():
    lamps = [at(3, "lamp", 0.1, 0.2, (0.8, 1.2)), at(4, "lamp", 5.1, 0.2, (0.8, 1.2))]
    assert described(at(1, "desk", 0, 1), at(2, "dresser", 5, 1), *lamps)[2][0] == "the lamp on the desk"
    assert described(at(1, "desk", 0, 1), at(2, "desk", 5, 1), *lamps)[2] == []
    assert described(at(1, "bed", 0, 2), at(2, "bed", 5, 1.5)) == [["the larger bed"], ["the smaller bed"]]


def test_a_thing_off_the_map_still_makes_a_description_ambiguous():
    lamp = at(1, "lamp", 0)
    assert describe([lamp], [lamp, at(2, "ceiling lamp", 3, y=(2.2, 2.7))]) == {1: []}


def scanned(space):
    return Walls(shapely.get_coordinates(shapely.segmentize(space.boundary, 0.02)))


@pytest.mark.parametrize("angle_deg", [0, 30])
def test_doorways_are_gaps_in_walls_and_not_corridors_or_gaps_between_furniture(angle_deg):
    rooms = [
        shapely.box(0, 0, 4, 4),
        shapely.box(4.15, -3, 5.45, 8),
        shapely.box(5.6, 0, 9, 2),
        shapely.box(5.6, 2.15, 9, 5),
    ]
    doors = [shapely.box(4, 0.2, 4.15, 1.1), shapely.box(5.45, 1, 5.6, 1.8), shapely.box(5.45, 2.4, 5.6, 3.6)]
    furniture = shapely.box(1, 1.5, 3.3, 2.3)
    space, furniture, *doors = (
        shapely.affinity.rotate(shape, angle_deg, (0, 0))
        for shape in (shapely.union_all(rooms + doors), furniture, *doors)
    )
    found = find_doorways(Floor.from_polygon((space - furniture).buffer(-0.1), 0), scanned(space))
    assert len(found) == 3
    for door in doors:
        assert min(math.dist(box.centre, door.centroid.coords[0]) for box in found) < 0.12


def test_standing_places_stay_on_the_near_side_of_a_wall():
    space = shapely.box(0, 0, 8, 6) - shapely.box(4, -1, 4.1, 5)
    wardrobe = Box(3.5, 4.0, 2, 3)
    navigator = navigator_in((space - shapely.box(3.5, 2, 4, 3)).buffer(-0.1))
    assert navigator.snap((4.5, 2.5)) == (4.5, 2.5)
    assert sorted(standing_places(wardrobe, navigator, scanned(space))) == [0, 180, 225, 270, 315]


def test_only_the_largest_objects_near_a_landmark_are_cues():
    table, far = thing(1, "table", (1, 2), (1, 2)), thing(2, "vase", (8, 8.4), (1, 1.4))
    near = [thing(3, "ball", (2.2, 2.3), (1, 1.1)), thing(4, "plant", (2.2, 2.5), (2, 2.3))]
    ground = navigator_in(shapely.box(0, 0, 9, 4)), Walls(np.empty((0, 2)))
    for most_cues, labels in (None, {"ball", "plant"}), (1, {"plant"}):
        stops = MapStops(*build_map([table, far, *near], 0, [], 30), *ground, most_cues=most_cues)
        assert {stop.step.sem for stop in stops.objects} == labels and far.id not in stops.thing


def chain_along_a_hall(landmarks=(), objects=()):
    navigator = navigator_in(shapely.box(0, 0, 12, 2))

    def stop(label, x, cost_m):
        return make_stop(
            Step(lm=0, sem=label, rel=0, bbox=Box(x - 0.2, x + 0.2, 0, 0.5)), (x, 1.0), cost_m, navigator
        )

    finder = ChainFinder(
        [stop("bench", x, LANDMARK_COST_M) for x in landmarks],
        [stop("vase", x, OBJECT_COST_M) for x in objects],
        navigator,
    )
    return finder.find([(1, 1), (11, 1)], [stop("piano", 11, LANDMARK_COST_M)])


def test_a_chain_takes_few_landmarks_and_cues_only_where_they_are_lacking():
    steps = chain_along_a_hall(landmarks=(2, 4.5, 6, 8), objects=(5, 9))
    assert [(step.sem, step.bbox.centre[0]) for step in steps] == [
        ("bench", 4.5),
        ("bench", 8),
        ("piano", 11),
    ]
    assert [step.sem for step in chain_along_a_hall((4.5,), (8,))] == ["bench", "vase", "piano"]
    bare = chain_along_a_hall()
    assert {(step.lm, step.sem) for step in bare[:-1]} == {(None, "passage")}
    assert np.diff([1, *(step.bbox.centre[0] for step in bare)]).max() <= 4.7
