"""A recording in another format, given to each command and to the Python API."""

import json
import shutil

import numpy as np
import pytest

import navmind
from navmind import InputError
from navmind.api.plan_config import PlanConfig
from navmind.cli.main import main
from navmind.recordings.depth import RecordedDepth
from tests.api.test_api_endpoint import model, stub  # noqa: F401
from tests.support import made_formats as made
from tests.support import scripted_model
from tests.support.painted_room import OPENGL, Z_UP, opened, save
from tests.support.short_tours import cut, routes_from, serving, tours_of


@pytest.fixture(scope="module")
def ours(dataset, tmp_path_factory):
    return cut(tours_of(dataset)[0], tmp_path_factory.mktemp("ours"))[0].parent


@pytest.fixture(scope="module")
def theirs(ours, tmp_path_factory):
    """The same walk as 4×4 poses, with Z up."""
    folder, recording = tmp_path_factory.mktemp("theirs"), opened(ours)
    for frame in RecordedDepth(recording):
        save(folder / f"rgb/{frame.index}.png", frame.rgb())
        save(folder / f"depth/{frame.index}.png", (frame.depth * 1000).round().astype(np.uint16))
        save(folder / f"pose/{frame.index}.txt", Z_UP @ frame.camera_to_world)
    save(folder / "K.txt", recording.camera().matrix())
    return folder


@pytest.fixture(scope="module")
def local(ours, theirs):
    return navmind.load_planner("world2mind").watch(theirs, labels=ours / "labels")


def labels_of(place):
    return sorted(landmark.label for landmark in place.map.landmarks)


def test_watch_takes_a_recording_and_finds_what_our_own_layout_shows(ours, local):
    planner = navmind.load_planner("world2mind")
    assert local.up == "z" and labels_of(local) == labels_of(planner.watch(ours)) != []


def test_one_command_plans(dataset, ours, capsys):
    start = tours_of(dataset)[0].poses()[0]
    goal = next(iter(routes_from(navmind.load_planner("world2mind").watch(ours), start)))
    pose = map(str, (start.x, start.y, start.z, start.yaw))
    assert main(["plan", "--recording", str(ours), "--from-pose", *pose, "--to", goal]) == 0
    assert "Stop there." in capsys.readouterr().out


def test_a_model_or_a_planner_that_is_named_is_kept():
    asked = {"recording": "walk", "from": "a", "to": "b"}
    for named in {"model": "some-model"}, {"planner": "vlm"}:
        assert PlanConfig(**asked, **named).planning.planner == "vlm"


def test_tree_and_ask(ours, theirs, local, tmp_path, monkeypatch):
    flags = ["--recording", str(theirs), "--labels", str(ours / "labels"), "--out", str(tmp_path)]
    assert main(["tree", *flags]) == 0
    label = labels_of(local)[0]
    assert label in (tmp_path / "tree.yaml").read_text()
    with scripted_model.serving(monkeypatch) as chat:
        chat.script = scripted_model.consulting(scripted_model.call("count", {"category": label}))
        assert main(["ask", "--question", "How many?", "--frames", "3", *flags, *chat.flags]) == 0
    assert len(scripted_model.parts(chat.requests[0], "image_url")) == 3
    calls = [
        call for turn in json.loads((tmp_path / "trace.json").read_text())["turns"] for call in turn["calls"]
    ]
    assert "count: 0" not in calls[0]["result"] and not calls[0]["failed"]


def test_a_server_maps_it_as_this_machine_does(ours, theirs, local, monkeypatch):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    pytest.importorskip("python_multipart", reason="needs the serve extra")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving() as url:
        planner = navmind.connect(url, token="")
        remote = planner.watch(theirs, labels=ours / "labels")
        assert remote.up == "z" and labels_of(remote) == labels_of(planner.watch(ours)) == labels_of(local)
        boxes = [[landmark.bbox for landmark in place.map.landmarks] for place in (remote, local)]
        assert np.array(boxes[0]) == pytest.approx(np.array(boxes[1]), abs=0.05)


def test_a_model_is_shown_upright_frames_that_have_colour(model, tmp_path, caplog):  # noqa: F811
    url = f"http://127.0.0.1:{model.server_port}/v1"
    planner = navmind.load_planner(model="some-model", base_url=url, frames=6, retries=0)
    planner.watch(made.scanner_app(tmp_path / "phone", 90, colour_every=3)).save(tmp_path / "home.json")
    assert [view["pose"]["frame"] for view in json.loads((tmp_path / "home.json").read_text())["views"]] == [
        0,
        3,
    ]
    assert "point up" not in caplog.text
    planner.watch(made.one_pose_file(tmp_path / "hanging", lambda matrix: OPENGL @ matrix))
    assert "+Y does not seem to point up" in caplog.text


@pytest.fixture(scope="module")
def inverted(theirs, tmp_path_factory):
    folder = shutil.copytree(theirs, tmp_path_factory.mktemp("inverted"), dirs_exist_ok=True)
    for file in folder.glob("pose/*"):
        save(file, np.linalg.inv(np.loadtxt(file)))
    return folder


def test_world2mind_refuses_a_wrong_recording_and_maps_it_as_advised(ours, inverted, local, tmp_path, capsys):
    flags = ["--recording", str(inverted), "--labels", str(ours / "labels")]
    for command in ["plan", "--from", "a", "--to", "b"], ["tree", "--out", str(tmp_path)]:
        assert main([*command, *flags]) == 2
        assert "They do if you give --invert-poses." in capsys.readouterr().err
    place = navmind.load_planner("world2mind").watch(inverted, labels=ours / "labels", invert_poses=True)
    assert labels_of(place) == labels_of(local)


def test_a_model_is_not_shown_frames_that_contradict_each_other(model, inverted):  # noqa: F811
    planner = navmind.load_planner(model="some-model", base_url=f"http://127.0.0.1:{model.server_port}/v1")
    with pytest.raises(InputError, match="do not agree"):
        planner.watch(inverted)
    assert not model.requests


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("plan --from a --to b --recording r --video v", "Leave out --video"),
        ("plan --from a --to b --recording r --place p", "Leave out --recording"),
        ("plan --from a --to b --recording absent", "absent: No such file"),
        ("tree --out o --recording r --objects o.csv", "give --recording or --objects, not both"),
    ],
)
def test_flags_that_do_not_go_together(words, cause, capsys):
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
