import numpy as np
import pytest
import shapely

from navmind import load_planner
from navmind.cli.main import main
from navmind.core.labels import class_name, head_word, is_background
from navmind.core.things import is_nameless, kind_of
from navmind.formats.dataset import Dataset
from navmind.generation.episodes import find_sites
from navmind.generation.validation import validate
from navmind.mapping.cognitive_map import build_map
from navmind.mapping.descriptions import describe
from navmind.mapping.naming import has_raw_labels, join_parts
from navmind.mapping.referents import may_mean, referents
from navmind.mapping.stops import MapStops
from navmind.mapping.walls import Walls
from navmind.scenes.house import design_house
from navmind.scenes.writing import write_hm3d
from tests.support.toy import GREY, mesh_of, navigator_in, thing, two_rooms


@pytest.mark.parametrize(
    ("raw", "name", "kind"),
    [
        ("Couch.027", "sofa", "furniture"),
        ("chair_3_1", "chair", "furniture"),
        ("SideTable (2)", "side table", "furniture"),
        ("row of theater chairs", "row of theater chairs", "furniture"),
        ("washer/dryer", "washer/dryer", "furniture"),
        ("toilet bowl", "toilet", "furniture"),
        ("display cabinet", "display cabinet", "fixture"),
        ("basket of something", "basket", "belonging"),
        ("bowls of fruit", "bowls of fruit", "belonging"),
        ("shower ceiling lamp", "shower ceiling lamp", "fitting"),
        ("PS5", "ps5", None),
        ("椅子_2", "椅子", None),
        ("vegetable", "vegetable", None),
        ("unknown picture", "unknown picture", None),
        ("unknown// probably lamp", "unknown", None),
    ],
)
def test_a_label_goes_by_its_noun(raw, name, kind):
    assert (class_name(raw), kind_of(name)) == (name, kind)


def test_parts_and_vague_words_are_told_from_words_that_are_only_unlisted():
    assert all(map(is_nameless, ["door knob", "window glass", "sink pipe", "parapet", "bath accessories"]))
    assert not any(map(is_nameless, ["harpsichord", "piano stool", "room decor", "dog bed", "沙发"]))
    assert all(map(is_background, ["Wall.056", "floor\\other room", "window / door", "wall(1)"]))


def test_a_label_has_more_names_than_its_last_word():
    assert head_word("bowl of fruit") == "bowl" and head_word("pair of shoes") == "shoe"
    assert may_mean("bowl", "bowl of fruit") and may_mean("trash can", "toilet bin")
    assert may_mean("dryer", "washer/dryer") and may_mean("washing machine", "washer/dryer")


def test_a_generated_house_is_not_taken_for_a_scan():
    labels = {piece.label for room in design_house(0, 0, (12, 12))[1] for piece in room}
    house = [thing(1, label, (0, 1), (0, 1)) for label in labels]
    assert not has_raw_labels(house) and has_raw_labels([*house, thing(2, "door knob", (0, 1), (0, 1))])


def shower_parts(first_id, x):
    return [
        thing(first_id, "shower wall", (x, x + 1), (0, 0.1), (0, 2.1)),
        thing(first_id + 1, "shower glass", (x + 0.95, x + 1), (0, 0.9), (0, 2)),
    ]


def test_each_group_of_parts_becomes_a_whole():
    joined = join_parts(
        [*shower_parts(1, 0), *shower_parts(3, 5), thing(5, "toilet seat", (3, 3.4), (0, 0.7))]
    )
    assert [obj.label for obj in joined] == ["shower", "shower glass", "shower", "shower glass", "toilet"]
    assert (joined[2].id, joined[2].box, joined[2].ymax) == (3, (5, 6, 0, 0.9), 2.1)


@pytest.mark.parametrize("label", ["shower", "bathtub"])
def test_parts_of_an_annotated_whole_stay_parts(label):
    objects = [*shower_parts(1, 0), thing(3, label, (0, 1.7), (0, 0.8), (0, 0.6))]
    assert join_parts(objects) == objects
    objects[2] = thing(3, label, (0, 1.7), (0, 0.8), (3, 3.6))
    assert join_parts(objects)[0].label == "shower"


SCAN = [
    thing(1, "sofa", (1, 3), (1, 2), room="a"),
    thing(2, "table", (3.5, 4.3), (1, 1.8), (0, 0.7), room="a"),
    thing(3, "table", (9, 11), (1, 2), (0, 0.7), room="b"),
    thing(4, "book", (3.6, 3.9), (1.1, 1.35), (0.7, 0.75), room="a"),
    thing(5, "door knob", (8.4, 8.7), (1, 1.3), (0.9, 1.2), room="b"),
    thing(6, "parapet", (6, 8), (4, 4.4), room="b"),
    thing(7, "suitcase", (1, 1.8), (2.6, 3.2), room="a"),
    thing(8, "mug", (9.1, 9.2), (1.1, 1.2), (0.7, 0.8), room="b"),
    thing(9, "ceiling lamp", (9.5, 10), (1, 1.5), (1.7, 2.4), room="b"),
    thing(10, "wardrobe", (12, 13), (1, 1.6), (0, 0.9), room="b"),
    thing(11, "沙发", (1, 3), (5, 6), room="c"),
]


def test_a_scan_is_asked_only_about_what_a_person_would_name():
    cognitive_map, entities = build_map(SCAN, 0, [], 30, is_scan=True)
    assert [one.label for one in cognitive_map.landmarks] == ["sofa", "table", "table", "沙发"]
    assert [one.label for one in cognitive_map.objects] == ["suitcase", "book"]

    navigator = navigator_in(shapely.box(0, 0, 14, 7))
    stops = MapStops(cognitive_map, entities, navigator, Walls(np.empty((0, 2))))
    sites, _ = find_sites(entities, SCAN, stops, navigator, is_scan=True)
    assert [site.descriptions for site in sites] == [
        ["the sofa"],
        ["the table nearest the sofa"],
        ["the 沙发"],
        ["the suitcase nearest the sofa"],
        ["the book on the table"],
    ]
    sofa, table, _, suitcase, book = sites
    assert sofa.leads_to(book) and table.leads_to(suitcase)
    assert not (book.leads_to(sofa) or sofa.leads_to(table) or table.leads_to(book))
    assert all(referents(words, SCAN) == [site.object] for site in sites for words in site.descriptions)


@pytest.mark.parametrize(
    ("label", "base_m", "support", "is_on"),
    [
        ("vase", 1.0, "cabinet", True),
        ("vase", 0.4, "cabinet", False),
        ("vase", 0.4, "shelf", True),
        ("vase", 1.0, "chair", False),
        ("picture", 1.1, "cabinet", False),
        ("vase", 1.0, "kitchen appliance", False),
    ],
)
def test_in_a_scan_on_is_not_in_or_above(label, base_m, support, is_on):
    things = [
        thing(1, label, (0.1, 0.4), (0.1, 0.4), (base_m, base_m + 0.3)),
        thing(2, label, (5, 5.3), (0, 0.3)),
        thing(3, support, (0, 1), (0, 1), (0, 1)),
    ]
    assert (f"the {label} on the {support}" in describe(things, things, is_scan=True)[1]) == is_on


@pytest.mark.parametrize(("holder", "words"), [("shelf", ["the book on the shelf"]), ("wardrobe", [])])
def test_nobody_is_sent_for_a_belonging_inside_furniture(holder, words):
    things = [
        thing(1, "book", (0.1, 0.4), (0.1, 0.4), (0.3, 0.6)),
        thing(2, holder, (0, 1), (0, 0.6), (0, 2)),
        thing(3, "desk", (1.5, 3), (0, 1)),
    ]
    assert describe(things, things, is_scan=True)[1] == words


def test_a_lamp_annotated_by_its_shade_is_on_its_table_too():
    tables = [thing(n, "table", (x, x + 1), (0, 1), (0, 0.6)) for n, x in enumerate((0, 5))]
    lamp = thing(2, "lamp", (0.2, 0.6), (0.2, 0.6), (0.6, 1.2))
    for base_m, words in (0.9, []), (0, ["the lamp on the table"]):
        things = [*tables, lamp, thing(3, "lamp", (5.2, 5.6), (0.2, 0.6), (base_m, 1.2))]
        assert describe(things, things, is_scan=True)[2] == words


@pytest.mark.parametrize(("beside", "is_mapped"), [("toilet", False), ("stove", True), ("chair", True)])
def test_a_label_that_names_the_wrong_room_is_left_out(beside, is_mapped):
    things = [thing(1, "kitchen shelf", (0, 1), (0, 1)), thing(2, beside, (2, 3), (0, 1))]
    assert ("kitchen shelf" in str(build_map(things, 0, [], 30, is_scan=True)[0])) == is_mapped


def test_in_a_scan_farthest_only_tells_a_pair_of_furniture_apart():
    def described(label, *rooms):
        others = [
            thing(n, label, (2 * n, 2 * n + 0.5), (0, 0.5), room=room) for n, room in enumerate(rooms, 1)
        ]
        things = [thing(0, "desk", (0, 1), (0, 1), room="a"), *others]
        return describe(things, things, is_scan=True)[len(rooms)]

    assert described("chair", "a", "a") == ["the chair farthest from the desk"]
    assert (
        described("chair", "b", "a") == described("chair", "a", "a", "a") == described("box", "a", "a") == []
    )


def test_a_dataset_from_a_scan_has_its_shower_and_no_decoration_and_world2mind_finds_it(tmp_path):
    raw = [
        thing(20, "shower wall", (9.1, 9.2), (5, 6), (0, 2), room="1"),
        thing(21, "shower door", (8.2, 9.2), (5, 5.05), (0, 2), room="1"),
        thing(22, "decoration", (1, 2), (1, 2), room="0"),
    ]
    write_hm3d(mesh_of([*two_rooms(), *((obj, GREY) for obj in raw)]), tmp_path / "scans", "flat")
    flags = ["--simulator", "embedded", "--save-depth", "--episodes", "12", "--workers", "1"]
    paths = ["--unseen-scenes", str(tmp_path / "scans"), "--out", str(tmp_path / "data")]
    assert main(["generate", *paths, *flags]) == 0
    dataset = Dataset(tmp_path / "data")
    goals = {episode.goal_description for episode in dataset.episodes("test_unseen")}
    assert goals == {"the shower", "the bed", "the wardrobe", "the refrigerator"}
    assert not any(validate(dataset).values())

    tour = dataset.tour("flat-f0")
    place = load_planner("world2mind").watch(
        tour.video, tour.folder / "poses.csv", depth=tour.depth, labels=tour.labels
    )
    assert place.route("the bed", "the shower").goal.bbox == pytest.approx((8.2, 9.2, 5, 6), abs=0.15)


@pytest.mark.parametrize(
    ("label", "base_m", "is_mapped"), [("plate", 3, False), ("plate", 3.8, True), ("bed", 3, True)]
)
def test_nobody_is_sent_for_what_lies_flat_on_the_floor(label, base_m, is_mapped):
    things = [
        thing(1, "counter", (0, 2), (0, 1), (3, 3.8)),
        thing(2, label, (1.8, 2.1), (0.7, 1), (base_m, base_m + 0.1)),
    ]
    assert (label in str(build_map(things, 3, [], 30, is_scan=True)[0])) == is_mapped
