"""ObjectNav by habitat-lab's rule, with no Habitat. tests/e2e/test_habitat_lab.py holds it to lab itself."""

import gzip
import json
import math
import os
import shutil
from pathlib import Path

import pytest

from navmind.cli.main import main
from navmind.core.errors import Unavailable
from navmind.core.floor import Floor
from navmind.core.geometry import advance
from navmind.evaluation.objectnav.results import score_route
from navmind.evaluation.objectnav.routes import RouteLine, goal_words
from navmind.formats import objectnav
from navmind.formats.objectnav import ObjectNavEpisode, read_objectnav
from navmind.navigation.navmesh import PolygonNavMesh

# Two rooms, with a wall from x = 4.8 to 5.2 that is open from z = 3 to 3.7.
ROOMS = Floor(
    height=0,
    outline=[
        *[(0, 0), (4.8, 0), (4.8, 3), (5.2, 3), (5.2, 0), (10, 0)],
        *[(10, 4), (5.2, 4), (5.2, 3.7), (4.8, 3.7), (4.8, 4), (0, 4)],
    ],
)
NEAR, FAR = (3, 0.1, 1), (5.5, 0.1, 1)


def score(waypoints, view_points=(NEAR, FAR), within_m=0.1, floor=ROOMS, start=(1, 0.1, 1), yaw_deg=90):
    episode = ObjectNavEpisode("a:0", "a.glb", "chair", start, yaw_deg, list(view_points))
    line = RouteLine(episode_id="a:0", waypoints=waypoints)
    return score_route(PolygonNavMesh(floor, 0.1), episode, line, "a-f0", within_m)


def test_a_straight_walk_to_the_nearest_instance_is_perfect():
    result = score([(3, 1)])
    assert (result.success, result.spl, result.soft_spl, result.failure) == (100, 100, 100, None)
    assert result.actions == [1] * 8 + [0]


def test_any_instance_succeeds_and_spl_measures_to_the_nearest():
    result = score([(5.5, 1)])
    assert result.success == 100 and result.geodesic_distance == 2
    assert result.spl == pytest.approx(100 * 2 / (0.25 * result.actions.count(1)), abs=1e-3)
    assert 25 < result.spl < 30  # the shortest way there is 7 m


def test_the_actions_give_the_path_and_touch_no_wall():
    result, point, yaw, path = score([(1, 3.5), (9, 0), (5.5, 1)]), (1, 1), 90, [(1, 1)]
    for action in result.actions:
        yaw += {2: 30, 3: -30}.get(action, 0)
        if action == 1:
            path.append(point := advance(point, yaw, 0.25))
    assert max(math.dist(ours, (x, z)) for ours, (x, _, z) in zip(path, result.path)) < 1e-3
    assert len(path) == len(result.path) and ROOMS.clearance(path).min() > 0.09
    assert min(math.dist(one, (1, 3.5)) for one in path) < 0.19 and result.success == 100


def test_the_stop_is_measured_on_foot():
    assert score([(2.75, 1)]).failure == "stopped 0.25 m on foot from a view point"
    assert score([(2.75, 1)]).soft_spl == 87.5
    assert score([(2.75, 1)], within_m=0.3).success == 100
    behind_the_wall = score([(4.7, 1)], [FAR], within_m=1)
    assert behind_the_wall.success == 0 and behind_the_wall.distance_to_goal > 4


def test_a_turn_lifts_the_agent_onto_the_navmesh_as_in_habitat():
    ahead, aside = (score([(3, 1)], start=(1, 0, 1), yaw_deg=yaw_deg) for yaw_deg in (90, 0))
    assert aside.actions[:4] == [2, 2, 2, 1] and aside.path[:2] == [(1, 0, 1), (1, 0.1, 1)]
    assert (ahead.spl, aside.spl) == pytest.approx(
        [200 / (1.75 + math.hypot(0.25, 0.1)), 200 / 2.1], abs=1e-3
    )


def test_no_step_grazes_a_wall():
    result = score([(3, 0.1)], [(3, 0.1, 0.11)], start=(1, 0.1, 0.1005))
    assert result.success == 100 and all(z > 0.102 for _, _, z in result.path[2:])


def test_passing_a_view_point_is_no_success():
    assert score([(3, 1), (1, 3)]).success == 0


def test_a_waypoint_off_the_floor_is_moved_or_passed_over():
    assert score([(50, 50), (3, 1)]).spl == 100
    assert score([(3, -0.5)], [(3, 0.1, 0.15)]).success == 100


def test_the_stop_must_be_among_500_actions():
    corridor = Floor(height=0, outline=[(0, 0.85), (200, 0.85), (200, 1.15), (0, 1.15)])
    just, over = (score([(x, 1)], [(x, 0.1, 1)], floor=corridor) for x in (125.75, 126))
    assert (len(just.actions), just.success) == (500, 100)
    assert (len(over.actions), over.success, over.distance_to_goal) == (500, 0, 0)
    assert over.failure == "did not stop within 500 actions"


def test_with_no_route_the_agent_stops_at_once():
    assert (score([]).actions, score([]).failure) == ([0], "no route")
    assert score([], [(1, 0.1, 1)]).spl == 100


def test_a_view_point_upstairs_or_past_a_narrow_gap_is_out_of_reach():
    narrow = ROOMS.model_copy(update={"outline": [(x, 3.15 if z == 3.7 else z) for x, z in ROOMS.outline]})
    for result in score([(3, 1)], [(3, 3, 1)]), score([(5.5, 1)], [FAR], floor=Floor(**narrow.model_dump())):
        assert (result.success, result.failure) == (0, "no view point can be reached")


def test_categories_are_asked_for_in_plain_words():
    assert list(map(goal_words, ["tv_monitor", "coffee_table"])) == [
        "the nearest tv",
        "the nearest coffee table",
    ]


def pack(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(data).encode()))
    return path


def lab_file(stage, starts, view_point, **changes):
    goal = {
        "position": view_point,
        "object_id": 7,
        "view_points": [{"agent_state": {"position": view_point}}],
    }
    row = {"episode_id": "9", "scene_id": stage, "start_rotation": [0, 0.7071, 0, 0.7071], "goals": []}
    rows = [row | {"start_position": start, "object_category": "tv_monitor"} | changes for start in starts]
    return {"episodes": rows, "goals_by_category": {f"{Path(stage).name}_tv_monitor": [goal]}}


def test_scenes_files_are_read_and_numbered_as_in_habitat_lab(tmp_path):
    main_file = pack(tmp_path / "val" / "val.json.gz", {"episodes": []})
    pack(tmp_path / "val/content/b.json.gz", lab_file("mp3d/b/b.glb", [NEAR], FAR))
    part = pack(tmp_path / "val/content/a.json.gz", lab_file("hm3d/001-a/a.basis.glb", [NEAR, FAR], FAR))
    episodes = read_objectnav(main_file)
    assert [episode.episode_id for episode in episodes] == ["a:0", "a:1", "b:0"]
    assert episodes == read_objectnav(main_file.parent) and episodes[:2] == read_objectnav(part)
    assert episodes[0].yaw_deg == pytest.approx(270)  # a quarter turn left from -Z faces -X
    assert (episodes[0].category, episodes[0].view_points) == ("tv_monitor", [FAR])


def test_goals_may_lie_in_the_episodes(tmp_path):
    data = lab_file("b/b.glb", [NEAR], FAR, object_category=None)
    (goal,) = data.pop("goals_by_category")["b.glb_tv_monitor"]
    data["episodes"][0]["goals"] = [goal | {"object_category": "bed"}]
    (episode,) = read_objectnav(pack(tmp_path / "old.json.gz", data))
    assert (episode.category, episode.view_points) == ("bed", [FAR])


def test_metas_episodes_load():
    path = os.environ.get("NAVMIND_OBJECTNAV_MINIVAL")
    if not path:
        pytest.skip("NAVMIND_OBJECTNAV_MINIVAL does not name HM3D ObjectNav v2's val_mini.json.gz")
    episodes = read_objectnav(Path(path))
    assert [one.episode_id for one in episodes[::15]] == ["TEEsavR23oF:0", "wcojb4TFT35:0"]
    assert (len(episodes), episodes[0].category, len(episodes[0].view_points)) == (30, "bed", 1044)


class Told:
    """A planner that ends its routes at `goal`, and notes what it is asked."""

    label = "told"
    goal, asked = None, []

    def map_tour(self, recording):
        return self

    def plan(self, queries):
        Told.asked += queries
        if isinstance(Told.goal, Exception):
            raise Told.goal
        return [Told.goal and [Told.goal] for _ in queries]


class Run:
    """Five episodes: two on a toured floor, one upstairs, one outside, and one in another scene."""

    def __init__(self, dataset, folder):
        episode = max(dataset.episodes("val"), key=lambda one: one.geodesic_distance)
        floor = dataset.tour(episode.tour_id).floor()
        track = [pose.point for pose in dataset.tour(episode.tour_id).poses()]
        (x, z), *_, goal = [point for point in track[:60] if floor.clearance([point]) > 0.3]
        self.stage, self.goal = f"val/{episode.scene_id}/home.basis.glb", goal
        self.starts = [(x, 0.15, z), (x + 0.1, 0.15, z), (x, 3, z), (x + 100, 0.15, z)]
        self.episodes, self.routes = pack(folder / "val.json.gz", {"episodes": []}), folder / "routes.jsonl"
        self.own_file = folder / "content" / "home.json.gz"
        pack(self.own_file, lab_file(self.stage, self.starts, (goal[0], 0.15, goal[1])))
        pack(folder / "content" / "other.json.gz", lab_file("val/002-other/other.basis.glb", [NEAR], FAR))
        self.dataset, self.out = dataset, folder / "scores"

    def __call__(self, action, *flags):
        arguments = ["--data", self.dataset.root, "--episodes", self.episodes, *flags]
        return main(["objectnav", action, *map(str, arguments)])

    def predict(self, planner=f"{__name__}:Told"):
        return self("predict", "--planner", planner, "--out", self.routes)

    def evaluate(self):
        return self("evaluate", "--predictions", self.routes, "--out", self.out, "--simulator", "embedded")

    @property
    def metrics(self):
        return json.loads((self.out / "objectnav.json").read_text())


@pytest.fixture
def run(dataset, tmp_path, monkeypatch):
    run = Run(dataset, tmp_path)
    monkeypatch.setattr(Told, "goal", run.goal)
    monkeypatch.setattr(Told, "asked", [])
    return run


def test_episodes_that_no_tour_covers_are_counted_and_said(run, capsys):
    assert run.predict() == 0
    assert "3 of 5 episodes are not asked" in capsys.readouterr().err
    assert [(query.start.x, query.goal) for query in Told.asked] == [
        (start[0], "the nearest tv") for start in run.starts[:2]
    ]
    assert run.evaluate() == 0
    metrics, shown = run.metrics, capsys.readouterr().out
    assert [(metrics[key]["n"], metrics[key]["success"]) for key in ("overall", "toured")] == [
        (5, 40),
        (2, 100),
    ]
    lacking = [f"no tour of {what}" for what in ("the storey", "this part of the storey", "the scene")]
    assert metrics["untoured"] == dict.fromkeys(lacking, 1) and not metrics["off_navmesh"]
    assert "3 of 5 episodes score 0" in shown and all(reason in shown for reason in lacking)
    assert "told, given the simulator's depth and masks" in shown and "only approximates" in shown
    walks = [json.loads(line) for line in (run.out / "objectnav.jsonl").read_text().splitlines()]
    assert [walk["failure"] for walk in walks] == [None, None, *lacking]


def test_a_rerun_asks_only_what_failed(run, capsys):
    Told.goal = Unavailable("the server is down")
    with pytest.raises(SystemExit, match="2 of 2 episodes could not be asked"):
        run.predict()
    assert run.evaluate() == 0 and run.metrics["unanswered"] == 2
    assert "2 toured episode(s) have no answer" in capsys.readouterr().out
    Told.goal, Told.asked = None, []
    assert run.predict() == run.predict() == run.evaluate() == 0
    assert len(Told.asked) == 2 and run.metrics["unanswered"] == run.metrics["toured"]["success"] == 0
    assert "no route: the planner knows no way" in (run.out / "objectnav.jsonl").read_text()


def test_routes_of_another_planner_or_other_episodes_are_refused(run, capsys):
    assert run.predict() == 0
    before = run.routes.read_bytes()
    assert run.predict("examples.own_planner:make") == 2
    assert "was not written by this planner" in capsys.readouterr().err
    pack(run.own_file, lab_file(run.stage, run.starts[1::-1], FAR))
    assert run.predict() == run.evaluate() == 2
    assert capsys.readouterr().err.count("has another start or goal") == 2
    assert run.routes.read_bytes() == before and not run.out.exists()


def test_routes_from_elsewhere_need_only_ids_and_waypoints(run, capsys):
    line = json.dumps({"episode_id": "home:1", "waypoints": [run.goal]})
    run.routes.write_text(f"\ufeff{line}\r\n\r\n")
    assert run.evaluate() == 0
    assert (run.metrics["toured"]["success"], run.metrics["unanswered"]) == (50, 1)
    for text, message in [
        (f"{line}\n{line}", "answered twice"),
        (line.replace("home:", ""), "whose ids are such as 'home:0'"),
        ('{"episode_id": "home:1", "waypoints": [[1, 2, 3]]}', "line 1: waypoints.0"),
        ("", "has no routes"),
    ]:
        run.routes.write_text(text)
        assert run.evaluate() == 2 and message in capsys.readouterr().err


def test_view_points_off_the_navmesh_are_said(run, capsys):
    pack(run.own_file, lab_file(run.stage, run.starts[:1], (500, 0.15, 0)))
    assert run.predict() == run.evaluate() == 0
    assert run.metrics["off_navmesh"] == 1 and "another --agent" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"object_category": None}, "episode 0 has no object_category"),
        ({"object_category": "bed"}, "episode 0 has no view points"),
        ({"object_category": "_"}, "episodes.0.object_category"),
        ({"start_position": [0, 1e9, 0]}, "episodes.0.start_position.1"),
        ({"start_rotation": [0, 0, 0, 0]}, "stands upright"),
        ({"start_rotation": [0.7, 0, 0.7, 0]}, "stands upright"),
        ({"goals": [{"position": FAR, "radius": 0.2}]}, "is not an ObjectNav dataset"),
        ({"start_position": [0, 9, 0]}, "covers no episode of"),
    ],
)
def test_bad_episodes_name_the_cause(run, capsys, changes, message):
    pack(run.own_file, lab_file(run.stage, run.starts[:1], FAR, **changes))
    assert run.predict() == 2
    assert message in capsys.readouterr().err and not run.routes.exists()


def test_bad_files_name_the_cause(run, capsys, monkeypatch):
    packed = run.own_file.read_bytes()
    for data, message in (packed[:-20], "cut short"), (gzip.decompress(packed), "not a gzip file"):
        run.own_file.write_bytes(data)
        assert run.predict() == 2 and message in capsys.readouterr().err
    for name in "home.json.gz", "copy.json.gz":
        run.own_file.with_name(name).write_bytes(packed)
    assert run.predict() == 2 and "another file has episodes in" in capsys.readouterr().err
    monkeypatch.setattr(objectnav, "MAX_UNPACKED_BYTES", 100)
    assert run.predict() == 2 and "more than the limit of 100 bytes" in capsys.readouterr().err
    shutil.rmtree(run.own_file.parent)
    assert run.predict() == 2 and "has no episodes" in capsys.readouterr().err


def test_world2mind_finds_the_goals_of_exported_episodes(run):
    flags = ["--split", "test_unseen", "--format", "objectnav", "--categories", "chair", "plant", "shelf"]
    out = ["--out", str(run.out), "--simulator", "embedded"]
    assert main(["export", "--data", str(run.dataset.root), *flags, *out]) == 0
    run.episodes = run.out / "test_unseen"
    assert run.predict("world2mind") == run.evaluate() == 0
    overall = run.metrics["overall"]
    assert overall["n"] >= 5 and overall["success"] > 80 and 60 < overall["spl"] < 95
