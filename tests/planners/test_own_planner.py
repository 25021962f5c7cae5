"""``--planner MODULE:FUNCTION``: the example in every command, and what a planner may return."""

import json
import math
import shutil
import sys

import numpy as np
import pytest

import navmind
from navmind.cli.main import main
from navmind.core.files import read_jsonl
from navmind.core.geometry import waypoint
from navmind.formats.dataset import Dataset
from navmind.formats.parsing import parse_map, parse_plan
from navmind.formats.predictions import Prediction
from navmind.formats.text_forms import plan_text
from tests.support.paths import FIXTURES, ROOT
from tests.support.short_tours import serving

EXAMPLE, SCRIPTED = "examples.own_planner:make", f"{__name__}:Scripted"
DATASET = Dataset(FIXTURES / "v1" / "dataset")
EPISODES = DATASET.episodes("train")
TOUR = DATASET.tour(EPISODES[0].tour_id)


class Scripted:
    """The least that a planner can be. Tests give it a `plan`."""

    def map_tour(self, recording, given_map=None):
        Scripted.given = recording, given_map
        return self


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.fixture
def answering(monkeypatch):
    def script(answer):
        monkeypatch.setattr(Scripted, "plan", lambda _, queries: [*map(answer, queries)], raising=False)

    return script


def predict(planner, out, *flags, data=DATASET.root, split="train"):
    common = ["--data", str(data), "--split", split]
    status = main(["predict", *common, "--planner", planner, "--out", str(out / "p.jsonl"), *flags])
    if status:
        return status
    assert main(["evaluate", *common, "--predictions", str(out / "p.jsonl"), "--out", str(out)]) == 0
    return read_jsonl(out / "p.jsonl", Prediction), json.loads((out / "metrics.json").read_text())["overall"]


def watch(planner, tour=TOUR):
    return navmind.load_planner(planner).watch(tour.video, tour.folder / "poses.csv")


def test_the_example_is_scored_and_its_label_admits_what_it_was_given(dataset, tmp_path):
    lines, scores = predict(EXAMPLE, tmp_path, data=dataset.root, split="test_unseen")
    assert len((ROOT / "examples" / "own_planner.py").read_text().splitlines()) < 60
    assert lines[0].source == "camera track, recorded category masks, given the simulator's depth and masks"
    assert lines[0].provenance.planner == EXAMPLE
    assert scores["n"] == 30 and scores["parse_rate"] > 80 and scores["sr_strict"] > 10


def test_the_example_is_served_saved_and_restored(dataset, tmp_path, capsys):
    pytest.importorskip("fastapi")
    episode, ends = dataset.episodes("train")[0], ("the sofa", "the refrigerator")
    tour, pose = dataset.tour(episode.tour_id), episode.start_pose
    local = watch(EXAMPLE, tour)
    with serving(planner_name=EXAMPLE) as url:
        remote = navmind.connect(url).watch(tour.video, tour.folder / "poses.csv")
        route = remote.route(*ends)
        assert route == local.route(*ends) and remote.picture(route).startswith(b"\x89PNG")
        assert remote.route(pose, "the sofa").origin == pose.point
        with pytest.raises(navmind.NoRoute, match="knows no way to 'the kayak'"):
            remote.route("the sofa", "the kayak")
        remote.save(tmp_path / "home.json")
    (fridge,) = (thing for thing in tour.objects() if thing.label == "refrigerator")
    assert fridge.box.distance(route.waypoints[-1]) < min(3, fridge.box.distance(route.origin))

    assert navmind.load_planner(EXAMPLE).load(tmp_path / "home.json").route(*ends) == route
    asked = ["plan", "--place", str(tmp_path / "home.json"), "--from", ends[0], "--to", ends[1]]
    assert main([*asked, "--planner", EXAMPLE]) == 0
    assert route.instructions[-1] in capsys.readouterr().out
    assert main(asked) == 2 and EXAMPLE in capsys.readouterr().err


def test_the_example_guides_an_agent(dataset, tmp_path):
    flags = ["--data", dataset.root, "--split", "test_unseen", "--limit", 1, "--max-actions", 20]
    assert main(["guidance", *map(str, flags), "--planner", EXAMPLE, "--out", str(tmp_path)]) == 0
    (trial,) = map(json.loads, (tmp_path / "walks.jsonl").read_text().splitlines())
    assert trial["waypoints"] and trial["setting"]["planner"].endswith("the simulator's depth and masks")


def test_waypoints_are_walked_where_they_were_given(answering, tmp_path):
    true = {e.query: [waypoint(step.bbox, step.rel) for step in e.plan.steps] for e in EPISODES}
    answering(lambda query: np.array(true[query.text]))
    lines, scores = predict(SCRIPTED, tmp_path)
    for line, episode in zip(lines, EPISODES):
        walked = [waypoint(step.bbox, step.rel) for step in parse_plan(line.plan_text).steps]
        assert np.allclose(walked, true[episode.query], atol=0.006)
    assert scores["sr_strict"] == 100 and scores["landmark_f1"] is None


def test_it_is_given_the_recording_and_the_words_and_the_true_map_only_if_asked(answering, tmp_path):
    asked = []
    answering(asked.append)
    lines, scores = predict(SCRIPTED, tmp_path / "own")
    assert Scripted.given == (TOUR.recording, None)
    assert [(query.start, query.goal) for query in asked] == [
        (episode.start_description, episode.goal_description) for episode in EPISODES
    ]
    assert scores["sr_strict"] == 0 and all(line.plan_text.startswith("No route") for line in lines)
    lines, _ = predict(SCRIPTED, tmp_path / "given", "--gt-map")
    assert Scripted.given == (TOUR.recording, TOUR.map()) and lines[0].gt_map


def test_a_plan_as_text_and_a_map_are_scored_and_routed(answering, monkeypatch, tmp_path):
    plans = {(e.start_description, e.goal_description): plan_text(e.plan, "compact") for e in EPISODES}
    answering(lambda query: plans.get((query.start, query.goal), "I am lost."))
    monkeypatch.setattr(Scripted, "map", TOUR.map().model_dump(), raising=False)
    lines, scores = predict(SCRIPTED, tmp_path)
    assert parse_map(lines[0].map_text) == TOUR.map()
    assert (scores["sr_t"], scores["sr_strict"], scores["landmark_f1"]) == (100, 100, 100)

    place, first = watch(SCRIPTED), EPISODES[0]
    assert place.route(first.start_description, first.goal_description).goal.label == first.plan.goal.label
    with pytest.raises(navmind.NoRoute, match="not a plan"):
        place.route("the moon", "the sun")


def test_one_refusal_costs_one_episode(answering, tmp_path):
    def answer(query):
        if query.text == EPISODES[1].query:
            raise navmind.NoRoute("the door is locked")
        return [(1, 1)]

    answering(answer)
    lines, _ = predict(SCRIPTED, tmp_path)
    refused = [line.plan_text == "No route: the door is locked" for line in lines]
    assert refused == [episode is EPISODES[1] for episode in EPISODES]


def test_a_route_begins_at_the_first_waypoint_or_at_the_pose(answering):
    answering(lambda _: [(1, 1), (1, 4), (3, 4)])
    place = watch(SCRIPTED)
    route = place.route("the bed", "the sofa")
    assert (route.origin, route.waypoints) == ((1, 1), [(1, 4), (3, 4)])
    assert route.instructions == [
        "Face the first waypoint. Go straight on 3.0 m.",
        "Turn left 90° and walk 2.0 m. Stop there.",
    ]
    route = place.route(navmind.Pose(x=1, y=0, z=0, yaw=0), "the sofa")
    assert (route.origin, route.waypoints) == ((1, 0), [(1, 1), (1, 4), (3, 4)])


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        ([], navmind.NoRoute, "no waypoint"),
        ([(0, math.nan)], navmind.NoRoute, "not within"),
        ([(x, 0) for x in range(65)], navmind.NoRoute, "limit is 64"),
        ([(1, 2, 3)], navmind.InputError, r"list of \(x, z\)"),
        ((1, 2), navmind.InputError, r"list of \(x, z\)"),
        (7, navmind.InputError, r"list of \(x, z\)"),
    ],
)
def test_a_bad_answer_names_its_cause(answering, answer, error, cause):
    answering(lambda _: answer)
    with pytest.raises(navmind.InputError, match=cause) as raised:
        watch(SCRIPTED).route("the bed", "the sofa")
    assert type(raised.value) is error


def test_a_missing_method_is_named(answering, monkeypatch, tmp_path):
    with pytest.raises(navmind.InputError, match=r"has no plan\(\)"):
        watch(SCRIPTED)
    answering(lambda _: None)
    with pytest.raises(navmind.InputError, match=r"cannot be saved.* no state\(\)"):
        watch(SCRIPTED).save(tmp_path / "home.json")
    monkeypatch.setattr(Scripted, "state", lambda _: np.zeros(2), raising=False)
    with pytest.raises(navmind.InputError, match="must give JSON values"):
        watch(SCRIPTED).save(tmp_path / "home.json")
    assert not (tmp_path / "home.json").exists()
    monkeypatch.setattr(Scripted, "plan", lambda *_: [])
    with pytest.raises(navmind.InputError, match="gave 0 for 1"):
        watch(SCRIPTED).route("the bed", "the sofa")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["nowhere:make"], "No module named 'nowhere'"),
        (["examples.own_planner:bake"], "no attribute 'bake'"),
        (["examples/own_planner.py:make"], "with no .py"),
        (["own_planner.py:make"], "with no .py"),
        (["world2mnd"], "Did you mean world2mind?"),
        (["builtins:dict"], "has no map_tour()"),
        (["math:pi"], "not a function"),
        ([EXAMPLE, "--model", "m"], "takes no model"),
    ],
)
def test_a_wrong_name_is_refused(flags, cause, tmp_path, capsys):
    assert predict(flags[0], tmp_path, *flags[1:]) == 2
    assert cause in capsys.readouterr().err


def test_a_module_is_found_in_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "my_planner.py").write_text("class Mine:\n    label = 'mine'\n    map_tour = print\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    assert navmind.load_planner("my_planner:Mine").label == "mine"


def test_waypoints_repeated_in_a_row_count_once(answering, tmp_path):
    answering(lambda _: [(1, 2)] * 70 + [(2, 2), (1, 2)])
    steps = parse_plan(predict(SCRIPTED, tmp_path)[0][0].plan_text).steps
    assert np.allclose([waypoint(step.bbox, step.rel) for step in steps], [(1, 2), (2, 2), (1, 2)])


def test_the_label_admits_depth_that_the_manifest_does_not(answering, tmp_path):
    answering(lambda _: None)
    data = shutil.copytree(DATASET.root, tmp_path / "data")
    manifest = json.loads((data / "manifest.json").read_text())
    manifest["settings"]["save_depth"] = False
    (data / "manifest.json").write_text(json.dumps(manifest))
    assert "simulator's depth" in predict(SCRIPTED, tmp_path / "with", data=data)[0][0].source
    for folder in *data.glob("tours/*/depth"), *data.glob("tours/*/labels"):
        shutil.rmtree(folder)
    assert predict(SCRIPTED, tmp_path / "without", data=data)[0][0].source == SCRIPTED


def test_a_planner_with_no_map_has_no_map_score_where_a_tour_fails(monkeypatch, tmp_path):
    def refuse(self, recording):
        raise navmind.NoRoute("too dark")

    monkeypatch.setattr(Scripted, "map_tour", refuse)
    lines, scores = predict(SCRIPTED, tmp_path)
    assert lines[0].plan_text == "No route: too dark" and scores["landmark_f1"] is None


def test_the_example_stays_where_the_start_is_the_goal():
    route = watch(EXAMPLE).route("the sofa", "the sofa")
    assert np.allclose(route.waypoints, [route.origin]) and "passage" not in route.instructions[0]


def test_a_refusal_is_scored_as_no_route_with_its_reason(answering, tmp_path, capsys):
    answering(lambda _: [(x, 0) for x in range(100)])
    predict(SCRIPTED, tmp_path)
    assert "8 of 8 queries got no route. The last: 'the planner gave 100 waypoints" in capsys.readouterr().out
    result = json.loads((tmp_path / "episodes.jsonl").read_text().splitlines()[0])
    assert result["cause"] == "no route" and "the limit is 64" in result["failure"]


def test_all_answers_may_come_as_one_array(monkeypatch):
    monkeypatch.setattr(Scripted, "plan", lambda *_: np.array([[(1, 2), (3, 4)]]), raising=False)
    assert np.allclose(watch(SCRIPTED).route("here", "there").waypoints, [(3, 4)])


@pytest.mark.parametrize(
    ("member", "value", "cause"),
    [("map", np.zeros((4, 4)), "CognitiveMap or a dict"), ("label", lambda _: "mine", "must be a string")],
)
def test_a_member_of_the_wrong_type_is_named(answering, monkeypatch, member, value, cause):
    answering(lambda _: None)
    monkeypatch.setattr(Scripted, member, value, raising=False)
    with pytest.raises(navmind.InputError, match=cause):
        watch(SCRIPTED)


def test_a_file_that_the_planner_misses_keeps_its_traceback(monkeypatch, tmp_path):
    monkeypatch.setattr(Scripted, "map_tour", lambda *_: (tmp_path / "weights.pt").open())
    with pytest.raises(RuntimeError, match="Scripted failed") as raised:
        predict(SCRIPTED, tmp_path)
    assert isinstance(raised.value.__cause__, FileNotFoundError)


def test_only_a_missing_planner_is_looked_for_on_the_path(tmp_path, monkeypatch):
    (tmp_path / "needy_planner.py").write_text("import not_installed")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(navmind.InputError, match=r"No module named 'not_installed'$"):
        navmind.load_planner("needy_planner:make")
    with pytest.raises(navmind.InputError, match="on PYTHONPATH"):
        navmind.load_planner("not_installed.planner:make")
    with pytest.raises(navmind.InputError, match=r"has no attribute 'json'$"):
        navmind.load_planner("json:json")


def test_a_crash_on_the_server_is_not_the_clients_error(answering):
    pytest.importorskip("fastapi")
    answering(lambda _: 1 / 0)
    with serving(navmind.load_planner(SCRIPTED)._planner) as url:
        place = navmind.connect(url).watch(TOUR.folder)
        with pytest.raises(navmind.Unavailable, match="server's log"):
            place.route("here", "there")


def test_the_manuals_planner_runs(tmp_path, monkeypatch):
    code = (ROOT / "docs" / "developing.md").read_text(encoding="utf-8").split("```")[1]
    (tmp_path / "manual_planner.py").write_text(code.removeprefix("python"))
    monkeypatch.syspath_prepend(tmp_path)
    assert predict("manual_planner:make", tmp_path)[1]["parse_rate"] == 100
