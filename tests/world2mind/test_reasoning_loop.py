"""The three stages, against a script on loopback. test_reasoning_served.py has a real server."""

import json

import pytest
import yaml

from navmind.cli.main import main
from navmind.core.files import read_versioned
from navmind.world2mind.reasoning import reconstructions
from navmind.world2mind.reasoning.loop import MAX_CALLS
from navmind.world2mind.reasoning.trace import Trace
from tests.support.scripted_model import ROOM, call, consulting, parts, serving, stage, words

MAP = call("landmark_map", {"categories": ["desk"], "picture": True})
COUNT = call("count", {"category": "chair"}, "c2")


@pytest.fixture
def tour(dataset):
    return dataset.tour(dataset.episodes("test_unseen")[0].tour_id)


@pytest.fixture
def model(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


@pytest.fixture
def ask(model, tour, tmp_path):
    (tmp_path / "room.csv").write_text(ROOM)

    def run(script, *flags, source=("--objects", tmp_path / "room.csv")):
        model.script = script
        flags = ["--video", tour.video, "--frames", 3, "--out", tmp_path / "out", *source, *flags]
        assert main(["ask", "--question", "How many?", *model.flags, *map(str, flags)]) == 0
        return read_versioned(tmp_path / "out" / "trace.json", Trace, 1)

    return run


def test_each_cue_comes_from_one_modality_and_all_meet_at_the_end(ask, model, tmp_path, capsys):
    trace = ask(consulting(MAP, COUNT))
    assert [turn.stage for turn in trace.turns] == ["judge", "judge", "vision", "geometry", "maps", "resolve"]
    sent = {stage(request): request for request in model.requests}
    kinds = {name: [image["url"][11:14] for image in parts(one, "image_url")] for name, one in sent.items()}
    assert (kinds["vision"], kinds["geometry"], kinds["maps"]) == (["jpe"] * 3, [], ["png"])
    assert kinds["resolve"] == ["jpe"] * 3 + ["png"]
    assert {name for name in sent if "count: 2" in words(sent[name])} == {"again", "geometry", "resolve"}
    assert {name for name in sent if "noted-" in words(sent[name])} == {"resolve"}
    assert all(f"noted-{source}" in words(sent["resolve"]) for source in ("vision", "geometry", "maps"))
    assert [message.get("tool_call_id") for message in sent["again"]["messages"]] == [None, None, "c1", "c2"]

    assert capsys.readouterr().out == "Answer: 4\n"
    saved = (tmp_path / "out" / "trace.json").read_text()
    assert not any(secret in saved for secret in ("base64", "sk-test", "127.0.0.1"))
    assert [one.picture for one in trace.calls] == [1, None] and (tmp_path / "out/trace-map-1.png").exists()


def test_thinking_neither_hides_that_the_model_is_ready_nor_reaches_the_next_stage(ask, model):
    script = consulting(COUNT)
    ask(lambda request: f"[THINK]secret[/THINK]{said}" if isinstance(said := script(request), str) else said)
    assert stage(model.requests[-1]) == "resolve" and "secret" not in json.dumps(model.requests)
    trace = ask(lambda request: "◁think▷No tool.◁/think▷READY" if "tools" in request else "Answer: 4")
    assert [turn.stage for turn in trace.turns] == ["judge", "direct"]


def test_a_blind_model_gets_no_picture_of_any_kind(ask, model, tmp_path):
    ask(consulting(MAP))
    model.requests.clear()
    trace = ask(consulting(MAP), "--blind")
    assert [turn.stage for turn in trace.turns] == ["judge", "judge", "geometry", "resolve"]
    assert "desk#3" in words(model.requests[-1]) and "image" not in json.dumps(model.requests)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["trace.json"]


def test_a_recording_is_surveyed_once_and_only_on_demand(ask, tour, monkeypatch):
    surveys, real = [], reconstructions.reconstruct
    monkeypatch.setattr(reconstructions, "reconstruct", lambda *a, **k: surveys.append(1) or real(*a, **k))
    source = ("--poses", tour.video.with_name("poses.csv"))
    assert [turn.text for turn in ask(lambda _: "It is red.", source=source).turns] == ["It is red."]
    assert not surveys

    label = tour.map().landmarks[0].label
    calls = call("landmark_map", {"categories": [label]}), COUNT, call("route_map", {"size": 20}, "c3")
    landmarks, _, routes = ask(consulting(*calls), source=source).calls
    assert len(surveys) == 1 and f"{label}#" in landmarks.result and "20 by 20" in routes.result
    start = tour.poses()[0]
    first_view = yaml.safe_load(landmarks.result)["views"]["view#1"]
    assert list(first_view.values()) == pytest.approx([start.x, start.z, start.yaw % 360], abs=0.51)


def test_what_perception_cannot_look_for_is_not_counted_as_none(ask, tour):
    source = ("--poses", tour.video.with_name("poses.csv"), "--categories", "grand piano")
    chairs, pianos = ask(consulting(COUNT, call("count", {"category": "piano"})), source=source).calls
    assert chairs.result == "Error: 'chair' cannot be looked for. These can: grand piano."
    assert yaml.safe_load(pianos.result)["count"] == 0


@pytest.mark.parametrize("masks", ["recorded", "detr"])
def test_a_recording_without_poses_is_refused_before_a_model_is_asked(model, tour, tmp_path, capsys, masks):
    if masks == "detr":
        pytest.importorskip("transformers")
    flags = ["--video", str(tour.video), "--masks-from", masks, "--out", str(tmp_path), *model.flags]
    assert main(["ask", "--question", "?", *flags]) == 2
    assert "--poses" in capsys.readouterr().err and not model.requests


def test_bad_calls_are_answered_and_sent_back_in_a_form_that_servers_accept(ask, model):
    trace = ask(consulting(call("count", '{"category": "cha', id=""), call("teleport", {}, id="")))
    assert [one.failed for one in trace.calls] == [True, True] and trace.turns[-1].stage == "direct"
    _, echo, *answers = model.requests[1]["messages"]
    assert [json.loads(one["function"]["arguments"]) for one in echo["tool_calls"]] == [{}, {}]
    assert [one["tool_call_id"] for one in answers] == [one["id"] for one in echo["tool_calls"]]
    assert len({one["tool_call_id"] for one in answers}) == 2
    assert all(one["content"].startswith("Error: ") for one in answers)


@pytest.mark.parametrize(("at_once", "rounds", "made"), [(1, 3, 3), (20, 2, MAX_CALLS)])
def test_a_model_that_never_stops_calling_is_made_to_answer(ask, model, at_once, rounds, made):
    trace = ask(lambda request: [COUNT] * at_once if "tools" in request else "2", "--max-rounds", 3)
    assert (len(model.requests), len(trace.calls), trace.out_of_rounds) == (rounds + 3, made, True)
    assert trace.turns[-1].text == "2" and words(model.requests[-1]).count("count: 2") == 1


def test_ready_is_no_answer(ask):
    assert ask(lambda request: "READY." if "tools" in request else "2").turns[-1].text == "2"


@pytest.mark.parametrize("broken", ["judge", "again", "vision", "resolve"])
def test_a_failed_request_is_no_answer_and_leaves_the_trace(ask, tmp_path, broken):
    with pytest.raises(SystemExit, match="HTTP 500"):
        ask(lambda request: 500 if stage(request) == broken else consulting(COUNT)(request))
    assert "it broke" in read_versioned(tmp_path / "out" / "trace.json", Trace, 1).turns[-1].error


def test_a_calls_signature_goes_back_with_it(ask, model):
    signed = call("count", {"category": "chair"}) | {
        "extra_content": {"google": {"thought_signature": "abc"}}
    }
    ask(consulting(signed))
    assert model.requests[1]["messages"][1]["tool_calls"] == [signed]
