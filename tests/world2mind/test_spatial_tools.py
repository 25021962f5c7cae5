import json
import math
import runpy

import jsonschema
import pytest
import yaml

from navmind.core.records import Pose
from navmind.models.replies import ToolCall
from navmind.world2mind.reasoning.calls import run_call, schemas
from navmind.world2mind.reasoning.lazy_scene import LazyScene, Reconstruction, ToolError
from navmind.world2mind.tree.annotated import annotated_scene
from tests.support.paths import ROOT
from tests.support.scripted_model import ROOM


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "room.csv").write_text(ROOM)
    return annotated_scene(tmp_path / "room.csv")


@pytest.fixture
def place(scene):
    return LazyScene(lambda _: Reconstruction(scene, {1: Pose(x=0, y=0, z=2, yaw=180)}))


def use(place, name, **arguments):
    return yaml.safe_load(run_call(ToolCall("", name, json.dumps(arguments)), place, False).text)


def test_distance_is_between_the_closest_points_of_oriented_solids(place):
    gaps = use(place, "distance", origin="couch", targets=["tv", "piano", "desk", "chairs"])
    assert list(gaps) == ["chairs", "desk", "tv", "piano"] and gaps["piano"] == "not found"
    assert gaps["chairs"] == {"between": "sofa#1 and chair#5", "metres": 1.8}
    assert gaps["desk"]["metres"] == round(6.5 / 2**0.5 - 1, 2)  # its axis-aligned box is 3.12 m away
    assert gaps["tv"]["metres"] == round(math.hypot(4, 1), 2)
    assert use(place, "distance", origin="chair#5", targets=["chair"])["chair"]["metres"] > 7


def test_size_count_and_order(place):
    assert use(place, "size", thing="desk") == {"desk#3": {"length": 2, "width": 1, "height": 0.75}}
    counts = [use(place, "count", category=name)["count"] for name in ("chair(s)", "office chair", "air")]
    assert counts == [2, 1, 0]
    order = use(place, "appearance_order", categories=["piano", "sofa", "tv", "chair"])
    assert list(order.items()) == [("chair", 1), ("tv", 3), ("sofa", 7), ("piano", "not known")]


def test_room_size(scene):
    place = LazyScene(lambda _: Reconstruction(scene.model_copy(update={"floor_area_m2": 31.26})))
    assert use(place, "room_size") == {"square_metres": 31.3}


@pytest.mark.parametrize(
    ("standing_at", "facing", "target", "expected"),
    [
        ("sofa", "tv", "office chair", ["31 degrees to the left", "left", "front-left", "front"]),
        ("tv", "sofa", "desk", ["82 degrees to the right", "right", "front-right", "right"]),
        ("sofa", "chair#5", "desk", ["135 degrees to the left", "left", "back-left", "back"]),
        ("view#1", "Image 1", "desk", ["117 degrees to the right", "right", "back-right", "right"]),
        ("view#1", "tv", "desk", ["63 degrees to the left", "left", "front-left", "left"]),
    ],
)
def test_facing_z_puts_x_on_the_left(place, standing_at, facing, target, expected):
    way = use(place, "relative_direction", standing_at=standing_at, facing=facing, target=target)
    assert list(way.values()) == expected


def test_the_map_holds_what_was_named_and_what_it_stands_on(place):
    found = use(place, "landmark_map", categories=["mug", "piano"])
    [desk] = found["tree"]
    assert [child["name"] for child in desk["children"]] == ["mug#4"] and found["not_found"] == ["piano"]
    assert found["views"] == {"view#1": {"x": 0, "z": 2, "yaw": 180}}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("distanse", "{}", "Did you mean distance?"),
        ("count", '{"category": ', "not a JSON object"),
        ("count", '["chair"]', "not a JSON object"),
        ("count", '{"category": NaN}', "not a JSON object"),
        ("count", '{"category": "\\ud83d"}', "not a JSON object"),
        pytest.param("count", "[" * 100_000, "not a JSON object", id="deep"),
        ("count", "", "category: Field required"),
        ("count", '{"category": 3}', "category: Input should be a valid string"),
        ("route_map", '{"size": 100000}', "less than or equal to 128"),
        ("room_size", '{"room": "a"}', "room: Extra inputs"),
        ("room_size", "{}", "not known"),
        ("size", '{"thing": "deck"}', "Did you mean desk?"),
        ("size", '{"thing": "chair#1"}', "Found: office chair#6, chair#5"),
        (
            "relative_direction",
            '{"standing_at": "chair", "facing": "tv", "target": "mug"}',
            "chair#5 at x -3.0",
        ),
        ("relative_direction", '{"standing_at": "desk", "facing": "mug", "target": "tv"}', "no direction"),
        ("relative_direction", '{"standing_at": "view#2", "facing": "mug", "target": "tv"}', "have one: 1"),
    ],
)
def test_a_bad_call_is_told_why(place, name, arguments, message):
    with pytest.raises(ToolError) as error:
        run_call(ToolCall("", name, arguments), place, True)
    assert message in str(error.value)


def test_only_new_categories_are_surveyed_and_names_keep_their_meaning(scene):
    asked = []

    def surveyor(categories):
        asked.append(categories)
        things = [thing for thing in scene.instances if thing.label in categories]
        numbered = [thing.model_copy(update={"id": id}) for id, thing in enumerate(things)]
        return Reconstruction(scene.model_copy(update={"instances": numbered}))

    place = LazyScene(surveyor)
    assert asked == [] and list(use(place, "size", thing="desk")) == ["desk#0"]
    gaps = use(place, "distance", origin="desk#0", targets=["Couch", "tv"])
    assert (
        gaps["Couch"]["between"] == "desk#0 and sofa#1" and use(place, "count", category="tv")["count"] == 1
    )
    assert asked == [("desk",), ("sofa", "tv")]


def test_other_words_for_a_category_do_not_find_it_again(scene):
    def surveyor(categories):
        desks = [scene.instances[2].model_copy(update={"label": label}) for label in categories]
        return Reconstruction(scene.model_copy(update={"instances": desks}))

    place = LazyScene(surveyor)
    assert [use(place, "count", category=name)["count"] for name in ("desk", "desks", "The desk")] == [1] * 3


def test_the_schemas_are_valid_and_offer_a_blind_model_no_picture():
    for tool in schemas(pictures=True):
        jsonschema.Draft202012Validator.check_schema(tool["function"]["parameters"])
    assert '"picture"' in json.dumps(schemas(True)) and '"picture"' not in json.dumps(schemas(False))


def test_geometry_alone_answers_vsibench(shared_data, tmp_path):
    check = runpy.run_path(str(ROOT / "scripts" / "check_vsibench_geometry.py"))["check"]
    folder = shared_data / "vsibench"
    table = check(folder / "questions.jsonl", [folder / "boxes.json"], tmp_path, False)
    assert [(count, score >= 90) for _, count, score in table] == [(n, True) for n in (64, 108, 141, 60, 156)]
