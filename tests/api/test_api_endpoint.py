"""The Python API with a model behind an endpoint, played by test_endpoint.py's stub."""

import base64
import io
import json

import httpx
import pytest
from PIL import Image

import navmind
from navmind import InputError, NoRoute, Pose, Unavailable
from tests.models.test_endpoint import completion, failure, is_map, stub  # noqa: F401
from tests.support.short_tours import cut, serving, tours_of

BED, SOFA = {"label": "bed", "bbox": [0, 2, 0, 2]}, {"label": "$\\sofa$", "bbox": [7, 8, 0, 2]}
MAP = {
    "regions": [{"id": 0, "label": "$\\room$", "landmarks": [0, 1]}],
    "landmarks": [{"id": 0, **BED}, {"id": 1, **SOFA}],
    "objects": [{"label": "cup", "landmark": 9, "dir": 0, "h": "on", "dist": 0.1}],
}
PLAN = {"start": BED, "steps": [{"lm": 1, "sem": "sofa", "rel": 270, "bbox": SOFA["bbox"]}], "goal": SOFA}


def healthy(request):
    return completion(json.dumps(MAP if is_map(request) else PLAN))


@pytest.fixture
def model(stub):  # noqa: F811
    stub.fault = healthy
    return stub


@pytest.fixture
def watch(dataset, model):
    def watch(name="some-model"):
        url, tour = f"http://127.0.0.1:{model.server_port}/v1", dataset.tour(model.episodes[0].tour_id)
        planner = navmind.load_planner(model=name, base_url=url, frames=2, retries=0)
        return planner, planner.watch(tour.video, tour.folder / "poses.csv")

    return watch


def test_the_map_is_written_once_and_a_memory_asks_as_the_tour_did(model, watch, tmp_path):
    planner, place = watch()
    route = place.route("the bed", "the sofa")
    assert route.waypoints == [(6.5, 1)]
    place.save(tmp_path / "home.json")
    assert planner.load(tmp_path / "home.json").route("the bed", "the sofa") == route
    mapping, first, second = model.requests
    assert is_map(mapping) and first == second and first["messages"][0] == mapping["messages"][0]
    assert json.loads(first["messages"][1]["content"]) == MAP
    assert place.picture().startswith(b"\x89PNG") and place.picture(route) != place.picture()
    with pytest.raises(InputError, match="no objects to list, edit or export"):
        place.without("the bed")

    with pytest.raises(InputError, match="another planner, 'some-model, zero-shot'"):
        watch("other-model")[0].load(tmp_path / "home.json")
    memory = json.loads((tmp_path / "home.json").read_text())
    memory["views"][0]["png"] = memory["views"][0]["png"][:400]
    (tmp_path / "home.json").write_text(json.dumps(memory))
    with pytest.raises(InputError, match=r"home\.json: its frames are missing or damaged"):
        planner.load(tmp_path / "home.json")


def test_a_pose_is_put_in_the_words_of_the_models_own_map(model, watch):
    place = watch()[1]
    near = place.route(Pose(x=2.5, y=0, z=1, yaw=0), "the sofa")
    assert model.requests[-1]["messages"][-1]["content"].startswith("Go from the bed to the sofa.")
    assert near.instructions == ["Turn left 90° and walk 4.0 m to the sofa, ahead of you. Stop there."]
    assert place.route(Pose(x=1, y=0, z=6, yaw=0), "the sofa").waypoints == [(2.5, 1), (6.5, 1)]
    with pytest.raises(NoRoute, match="one storey"):
        place.route(Pose(x=1, y=-3, z=6, yaw=0), "the sofa")


def test_a_bad_answer_is_no_route_and_an_outage_is_neither_that_nor_final(model, watch):
    place = watch()[1]
    for text in '{"start": {"label": "be', f"A first draft is {json.dumps(PLAN)}, but":
        model.fault = lambda request, text=text: completion(text, "length")
        with pytest.raises(NoRoute, match=r"cut off.*--plan-tokens"):
            place.route("the bed", "the sofa")
    for status in (503, 404):
        model.fault = lambda request, status=status: failure(status)
        with pytest.raises(Unavailable, match=f"HTTP {status}"):
            place.route("the bed", "the sofa")
    model.fault = healthy
    assert place.route("the bed", "the sofa").steps


def test_an_unreadable_map_leaves_only_routes_from_words(model, watch):
    model.fault = lambda request: completion("A nice home.") if is_map(request) else healthy(request)
    place = watch()[1]
    assert not place.map.landmarks and place.picture(place.route("the bed", "the sofa"))
    with pytest.raises(NoRoute, match="no landmark"):
        place.route(Pose(x=0, y=0, z=0, yaw=0), "the sofa")


def test_an_outage_of_world2minds_helper_is_unavailable_too(model, dataset, tmp_path):
    model.fault = lambda request: failure(503)
    url = f"http://127.0.0.1:{model.server_port}/v1"
    planner = navmind.load_planner("world2mind", model="helper", base_url=url, retries=0)
    with pytest.raises(Unavailable, match="HTTP 503"):
        planner.watch(*cut(tours_of(dataset)[0], tmp_path)).route("somewhere to sit", "somewhere to nap")


def test_a_server_tells_an_outage_from_bad_input_and_counts_decoded_frames(model, watch, tmp_path):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    pytest.importorskip("python_multipart", reason="needs the serve extra")
    planner, place = watch()
    place.save(small := tmp_path / "home.json")
    Image.new("RGB", (1000, 1000)).save(blank := io.BytesIO(), "PNG")
    fields = json.loads(small.read_text())
    fields["views"] = [fields["views"][0] | {"png": base64.b64encode(blank.getvalue()).decode()}]
    (tmp_path / "blank.json").write_text(json.dumps(fields))
    with serving(planner._planner, max_storage_mb=2) as url:
        with pytest.raises(InputError, match="limit of 2,000,000 bytes"):
            navmind.connect(url).load(tmp_path / "blank.json")
        remote = navmind.connect(url).load(small)
        model.fault = lambda request: failure(500)
        asked = {"start": "the bed", "goal": "the sofa"}
        answer = httpx.post(f"{url}/v1/places/{remote.id}/routes", json=asked, trust_env=False)
        assert answer.status_code == 502 and "127.0.0.1" not in answer.text
        with pytest.raises(Unavailable, match="HTTP 500"):
            remote.route(**asked)
