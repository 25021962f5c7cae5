"""``navmind guidance``."""

import json
import shutil

import pytest
from PIL import Image

from navmind import NoRoute
from navmind.cli.main import main
from navmind.core.files import read_json, read_jsonl
from navmind.evaluation.guidance.results import Comparison, Setting, Trial, summarise
from navmind.evaluation.guidance.walker import Attempt, World
from navmind.planners.world2mind import World2MindPlanner
from navmind.vln.policies.local import LocalNavigator
from tests.support.scripted_model import serving, words

pytestmark = pytest.mark.slow


def guidance(data, out, *flags):
    return main(
        ["guidance", "--data", str(data), "--split", "test_unseen", "--out", str(out), *map(str, flags)]
    )


def walks(out):
    return read_jsonl(out / "walks.jsonl", Trial)


def own_policy():
    return LocalNavigator()


@pytest.fixture(scope="module")
def out(dataset, tmp_path_factory):
    out = tmp_path_factory.mktemp("guidance")
    assert guidance(dataset.root, out, "--limit", 3) == 0
    return out


def test_both_arms_walk_long_routes_to_their_goals(out):
    comparison = read_json(out / "guidance.json", Comparison)
    scores = comparison.strata["long"]
    assert comparison.partial and scores["success"].n == 3
    assert scores["success"].alone.mean > 60 and scores["success"].guided.mean > 60
    assert max(len(trial.waypoints) for trial in walks(out)) > 2
    assert Image.open(out / "guidance.png").width > 1000


def test_a_killed_run_walks_only_what_is_missing(dataset, out, tmp_path, monkeypatch):
    whole, walk, walked = (out / "walks.jsonl").read_bytes(), World.walk, []
    (tmp_path / "walks.jsonl").write_bytes(whole[:-200])
    monkeypatch.setattr(World, "walk", lambda *given: walked.append(given[1].episode_id) or walk(*given))
    assert guidance(dataset.root, tmp_path, "--limit", 3) == 0
    assert walked == [walks(out)[-1].episode_id] * 2
    assert (tmp_path / "walks.jsonl").read_bytes() == whole


def test_a_run_from_before_there_was_an_explorer_resumes(dataset, out, tmp_path, monkeypatch):
    lines = [json.loads(line) for line in (out / "walks.jsonl").read_text().splitlines()]
    for line in lines:
        del line["setting"]["perception"], line["setting"]["given_pose"]
    (tmp_path / "walks.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    monkeypatch.delattr(World, "walk")
    assert guidance(dataset.root, tmp_path, "--limit", 3) == 0
    assert (tmp_path / "guidance.json").read_text() == (out / "guidance.json").read_text()


def test_the_guided_agent_finds_its_pose_and_is_compared_with_an_explorer(dataset, tmp_path, capsys):
    assert guidance(dataset.root, tmp_path, "--limit", 1, "--explore") == 0
    (trial,), comparison = walks(tmp_path), read_json(tmp_path / "guidance.json", Comparison)
    assert trial.start_error_m < 0.2 and trial.guided.success and len(trial.exploring.path) > 20
    actions = comparison.against_exploring["long"]["actions"]
    assert actions.difference.mean == trial.guided.actions - trial.exploring.actions
    assert comparison.strata["long"]["actions"].alone.mean == trial.alone.actions
    printed = capsys.readouterr().out
    assert "finds its own pose" in printed and "exploring" in printed and "told the goal" in printed


def test_the_guided_walk_owes_nothing_to_the_true_goal(dataset, out, tmp_path):
    data = tmp_path / "data"
    shutil.copytree(dataset.root, data, ignore=shutil.ignore_patterns("tours", "map.json"))
    (data / "tours").symlink_to(dataset.root / "tours")
    before = walks(out)[0]
    (episode,) = [
        e.model_dump() for e in dataset.episodes("test_unseen") if e.episode_id == before.episode_id
    ]
    episode["shortest_path"].reverse()
    episode["plan"]["goal"], episode["goal_description"] = episode["plan"]["start"], ""
    episode["goal_places"] = [episode["shortest_path"][-1][::2]]
    (data / "episodes" / "test_unseen.jsonl").write_text(json.dumps(episode))
    flags = "--policy", f"{__name__}:own_policy", "--image-size", 128, 96
    assert guidance(data, tmp_path / "out", *flags) == 0
    (after,) = walks(tmp_path / "out")
    assert after.guided.path == before.guided.path and after.guided.failure
    assert after.alone.actions == 1


def test_a_tour_with_no_map_fails_the_guided_arm_and_a_vlm_can_be_the_policy(dataset, tmp_path, monkeypatch):
    def no_floor(*_):
        raise NoRoute("no floor")

    monkeypatch.setattr(World2MindPlanner, "map_tour", no_floor)
    with serving(monkeypatch) as server:
        server.script = lambda request: "right"
        flags = "--policy", "vlm", "--policy-model", "m", "--policy-base-url", server.flags[1]
        assert guidance(dataset.root, tmp_path, "--limit", 1, "--max-actions", 3, *flags) == 0
    (trial,) = walks(tmp_path)
    assert (trial.alone.failure, trial.guided.failure) == ("ran out of actions", "no route: no floor")
    (query,) = [e.query for e in dataset.episodes("test_unseen") if e.episode_id == trial.episode_id]
    assert [query in words(request) for request in server.requests] == [True] * 3


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--max-actions", 100], "its max_actions is 500, not 100"),
        (["--max-landmarks", 5], "its planner_settings is"),
        (["--policy", "vlm"], "needs --policy-model"),
        (["--policy", "lokal"], "expected local, vlm or"),
        (["--policy-model", "m"], "is for --policy vlm"),
        (["--explore", "--image-size", 128, 96], "its perception is ''"),
        (["--given-pose"], "is for --explore"),
        (["--explore", "--policy", "vlm", "--policy-model", "m"], "reads only words"),
        (["--explore", "--planner", "vlm"], "Add --given-pose"),
        (["--explore", "--depth-noise", 1], "each recorded or head"),
    ],
)
def test_a_run_that_does_not_fit_is_refused_and_loses_nothing(dataset, out, capsys, flags, cause):
    before = (out / "walks.jsonl").read_bytes()
    assert guidance(dataset.root, out, "--limit", 3, *flags) == 2
    assert cause in capsys.readouterr().err and (out / "walks.jsonl").read_bytes() == before


def test_a_policy_that_cannot_be_imported_is_named(dataset, tmp_path, capsys):
    assert guidance(dataset.root, tmp_path, "--policy", f"{__name__}:absent") == 2
    assert "no attribute 'absent'" in capsys.readouterr().err


def test_differences_are_paired_and_giving_up_early_is_no_saving():
    def trial(scene, alone, guided, failure=None):
        return Trial.model_construct(
            episode_id=f"{scene}{alone}",
            scene_id=scene,
            tour_id=scene,
            difficulty="long",
            geodesic_distance=12,
            alone=Attempt(failure=None, actions=alone, spl=50, path=[]),
            guided=Attempt(failure=failure, actions=guided, spl=0 if failure else 80, path=[]),
            setting=Setting.model_construct(max_actions=500),
        )

    trials = [trial(f"house {n}", 120 + 30 * n, 100 + 30 * n - n % 2) for n in range(10)]
    scores = summarise([*trials, trial("house 0", 400, 1, "no route")])["long"]
    assert scores["success"].difference.mean == pytest.approx(-100 / 11, abs=1e-3)
    assert scores["actions"].difference.mean == pytest.approx((-205 - 399) / 11, abs=1e-3)
    both = scores["actions_where_both_succeed"]
    assert (both.n, both.alone.mean, both.difference.mean) == (10, 255, -20.5)
    assert both.alone.interval.low < 200 and both.alone.interval.high > 300
    assert -21 < both.difference.interval.low < both.difference.interval.high < -20
