"""The Python API and ``navmind plan``, with World2Mind as the planner."""

import io
import json
import math
import re
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
from PIL import Image

import navmind
from navmind import InputError, NoRoute, Pose, Route
from navmind.api.plan_config import PlanConfig
from navmind.cli.main import main
from navmind.core.files import read_json
from navmind.planners import vlm
from navmind.world2mind.reconstruction.scene import Instance
from tests.support.paths import ROOT
from tests.support.short_tours import cut, routes_from, tours_of


@pytest.fixture(scope="module")
def planner():
    return navmind.load_planner("world2mind")


@pytest.fixture(scope="module")
def tour(dataset):
    return tours_of(dataset)[0]


@pytest.fixture(scope="module")
def start(tour):
    return tour.poses()[0]


@pytest.fixture(scope="module")
def files(tour, tmp_path_factory):
    return cut(tour, tmp_path_factory.mktemp("tour"))


@pytest.fixture(scope="module")
def place(planner, files):
    return planner.watch(*files)


@pytest.fixture(scope="module")
def routes(place, start):
    return routes_from(place, start)


def test_the_readmes_example_runs_and_leads_to_its_goal(tour, tmp_path, monkeypatch, capsys):
    section = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Add it to your agent")[2]
    code = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    (tmp_path / "tour").symlink_to(tour.folder)
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})
    assert "Stop there." in capsys.readouterr().out and (tmp_path / "home.json").exists()
    route = names["route"]
    truth = [thing.box for thing in tour.objects() if thing.label == route.goal.label]
    assert min(box.distance(route.waypoints[-1]) for box in truth) < 1
    assert all(math.dist(point, tour.floor().nearest(point)) < 0.2 for point in route.waypoints)


def test_the_public_names_are_the_documented_ones_and_load_lazily():
    docs = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("api.md", "server.md"))
    for name in navmind.__all__:
        assert getattr(navmind, name).__name__ == name and f"`{name}" in docs
    assert not hasattr(navmind, "Memory")
    script = (
        "import sys, navmind; assert 'pydantic' not in sys.modules;"
        "navmind.connect, navmind.Pose, navmind.NoRoute;"
        "heavy = {'scipy', 'av', 'cv2', 'shapely', 'matplotlib', 'fastapi', 'openai', 'torch'};"
        "print(heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_memory_is_whole_without_the_tour(planner, files, start, routes, tmp_path):
    copy = shutil.copytree(files[0].parent, tmp_path / "tour")
    planner.watch(str(copy / "video.mp4"), str(copy / "poses.csv")).save(tmp_path / "home.json")
    shutil.rmtree(copy)
    memory = tmp_path / "home.json"
    memory.write_bytes(b"\xef\xbb\xbf" + memory.read_bytes() + b"\r\n")
    assert routes_from(navmind.load_planner("world2mind").load(memory), start) == routes


def test_threads_share_a_place_and_never_its_prepared_polygons(place, start, routes, monkeypatch):
    """Two threads in one of those crash the process, though not every time."""
    inside, overlaps, contains = threading.Lock(), [], shapely.contains_properly

    def watched(*shapes):
        overlaps.append(inside.locked())
        with inside:
            time.sleep(0.001)
            return contains(*shapes)

    monkeypatch.setattr(shapely, "contains_properly", watched)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: routes_from(place, start), range(4))) == [routes] * 4
    assert set(overlaps) == {False}


TRIANGLE = [(0, 0), (0, 9), (9, 0)]
THING = Instance(id=0, label="bed", xmin=0, xmax=2, ymin=0, ymax=1, zmin=0, zmax=2, outline=[]).model_dump()


def scene_of(outline=TRIANGLE, **changes):
    return {"scene": {"instances": [], "floor": {"height": 0, "outline": outline}, **changes}}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3, "scene": "anything"}, "format version 3 is newer"),
        ({"planner": "some-model, zero-shot"}, "memory of another planner, 'some-model, zero-shot'"),
        ({"scene": None}, "holds no scene"),
        (scene_of([(0, 0), (1, 1)]), "floor is not a polygon"),
        (scene_of([(0, 0), (1, 1), (1, 0), (0, 1)]), "floor is not a polygon"),
        (scene_of([(0, 0), (0, 1), (9000, 0)]), "limit of 500 m"),
        (scene_of([(math.sin(n / 1000), math.cos(n / 1000)) for n in range(5001)]), "limit of 5,000 corners"),
        (scene_of(instances=[THING | {"id": id} for id in range(5001)]), "limit of 5,000 objects"),
        (scene_of(instances=[THING, THING]), "an id of its own"),
        (scene_of(instances=[THING | {"xmin": 2e4, "xmax": 2e4 + 2}]), "10000 m from the origin"),
        (scene_of(walls=[*TRIANGLE, (1e300, 0)]), "10000 m from the origin"),
        (scene_of(walls=[(0, 0)] * 200_001), "limit of 200,000 points"),
        ({"unknown": [0] * 2_000_000}, "limit of 2,000,000 JSON values"),
        ({"up": "x"}, "up: Input should be"),
    ],
)
def test_a_memory_that_is_not_ours_is_refused(planner, place, tmp_path, changes, cause):
    place.save(path := tmp_path / "home.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(InputError, match=f"home.json: .*{cause}"):
        planner.load(path)


def test_z_up_users_give_and_get_their_own_frame(planner, tour, start, routes, place, tmp_path):
    planner.watch(*cut(tour, tmp_path, z_up=True), up="z").save(tmp_path / "home.json")
    ros = planner.load(tmp_path / "home.json")
    for goal, route in routes.items():
        theirs = ros.route(Pose(x=start.x, y=-start.z, z=start.y, yaw=start.yaw - 90), goal)
        assert theirs.instructions == route.instructions and theirs.origin == (start.x, -start.z)
        assert theirs.waypoints == [(x, -z) for x, z in route.waypoints]
        assert [step.via for step in theirs.steps] == [[(x, -z) for x, z in step.via] for step in route.steps]
        for step in theirs.steps:  # a bearing runs counter-clockwise from +X, as a yaw does
            outwards = math.cos(math.radians(step.rel)), math.sin(math.radians(step.rel))
            assert np.subtract(step.waypoint, step.bbox.centre) @ outwards > 0
    assert [lm.bbox.centre for lm in ros.map.landmarks] == [
        (lm.bbox.centre[0], -lm.bbox.centre[1]) for lm in place.map.landmarks
    ]
    assert (place.up, ros.up) == ("y", "z")
    with pytest.raises(NoRoute, match=r"at x 30.0, y 40.0, is off the floor"):
        ros.route(Pose(x=30, y=40, z=0, yaw=0), goal)
    # The same view, but for the words on the axis, which may be wider.
    ours, theirs = (route_pixels(png) for png in (place.picture(route), ros.picture(theirs)))
    assert np.allclose(np.ptp(ours, axis=0), np.ptp(theirs, axis=0), atol=8)


@pytest.mark.parametrize(("up", "said"), [("y", "z 1.0.*z 5.0"), ("z", "y -1.0.*y -5.0")])
def test_things_that_fit_are_listed_where_their_user_has_them(planner, place, tmp_path, up, said):
    place.save(path := tmp_path / "home.json")
    beds = [THING, THING | {"id": 1, "zmin": 4, "zmax": 6}]
    path.write_text(json.dumps(json.loads(path.read_text()) | scene_of(instances=beds) | {"up": up}))
    with pytest.raises(NoRoute, match=f"fits 2 things.*at x 1.0, {said}"):
        planner.load(path).route("the bed", "#1")


def test_a_pose_may_be_the_cameras_but_not_one_upstairs(place, start, routes):
    goal = next(iter(routes))
    assert place.route(start.model_copy(update={"y": 1.5}), goal) == routes[goal]
    with pytest.raises(NoRoute, match=r"height y 2.8, and the tour's floor at -?0.0"):
        place.route(start.model_copy(update={"y": 2.8}), goal)


def route_pixels(png):
    return np.argwhere(
        (np.asarray(Image.open(io.BytesIO(png)).convert("RGB")) == (0xC2, 0x41, 0x0C)).all(axis=2)
    )


def test_what_cannot_be_planned_is_no_route_and_what_cannot_be_asked_is_bad_input(place, start, routes):
    goal = next(iter(routes))
    for asked in ((start, "the unicorn"), (start.model_copy(update={"x": 500}), goal)):
        with pytest.raises(NoRoute):
            place.route(*asked)
    for asked, cause in (
        ((start, " "), "goal"),
        (((1, 2), goal), "start"),
        (("x" * 501, goal), "500 characters"),
    ):
        with pytest.raises(InputError, match=cause) as fault:
            place.route(*asked)
        assert not isinstance(fault.value, NoRoute)


def test_a_wrong_setting_is_named(planner, files):
    for call, cause in (
        (lambda: navmind.load_planner("world2mind", max_landmark=3), "Did you mean max_landmarks"),
        (lambda: navmind.load_planner("runs/stage2"), "expected vlm, world2mind or MODULE:FUNCTION"),
        (lambda: navmind.load_planner("world2mind", frames=3), "world2mind planner takes no frames"),
        (lambda: navmind.load_planner(base_url="http://127.0.0.1:1/v1"), "needs --model"),
        (lambda: planner.watch(*files, camera_height=150), "camera_height: .* equal to 10"),
        (lambda: planner.watch(*files, up="Q"), "up: Input should be"),
        (
            lambda: planner.watch(
                "nowhere.mp4", files[1], depth=files[0].parent / "depth", labels=files[0].parent / "labels"
            ),
            "nowhere.mp4",
        ),
    ):
        with pytest.raises(InputError, match=cause):
            call()


def plan(*flags):
    return main(["plan", "--planner", "world2mind", *map(str, flags)])


def test_the_command_keeps_the_memory_though_the_route_fails(files, start, routes, place, tmp_path, capsys):
    goal, home = next(iter(routes)), tmp_path / "home.json"
    assert (
        plan(
            "--video", files[0], "--poses", files[1], "--from", goal, "--to", "unicorn", "--save-place", home
        )
        == 2
    )
    assert "unicorn" in capsys.readouterr().err

    pose = [start.x, start.y, start.z, start.yaw - 360]
    outputs = ["--out", tmp_path / "route.json", "--picture", tmp_path / "route.png"]
    assert plan("--place", home, "--from-pose", *pose, "--to", goal, *outputs) == 0
    assert read_json(tmp_path / "route.json", Route) == routes[goal]
    assert len(route_pixels((tmp_path / "route.png").read_bytes()))
    capsys.readouterr()

    (tmp_path / "ask.yaml").write_text(f"from: {list(routes)[-1]}\nto: {goal}\n")
    assert plan("--place", home, "--config", tmp_path / "ask.yaml") == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.partition(")  ")[2] for line in lines] == place.route(list(routes)[-1], goal).instructions


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--from a --to b", "missing --video"),
        ("--video v --to b", "missing --from"),
        ("--video v --from a", "missing --to"),
        ("--video v --form a --to b", "Did you mean --from?"),
        ("--video v --from a --from-pose 0 0 0 0 --to b", "not both"),
        ("--video v --from-pose 0 0 nan 0 --to b", "--from-pose.2: Input should be a finite number"),
        ("--place p --up z --from a --to b", "Leave out --up"),
        ("--place p --from a --to b --out p", "would be overwritten"),
        ("--place p --picture map.svg", "must end in .png"),
    ],
)
def test_a_wrong_command_is_refused_at_once(flags, cause, capsys):
    assert plan(*flags.split()) == 2 and cause in capsys.readouterr().err


def test_no_model_is_fetched_unannounced_or_for_files_that_will_not_do(
    files, place, tmp_path, monkeypatch, capsys, caplog
):
    def unloadable(extra, purpose):
        raise InputError(f"{purpose} would be loaded now")

    monkeypatch.setattr(vlm, "require_extra", unloadable)
    place.save(tmp_path / "home.json")
    for flags, cause in (
        (["--video", files[0]], "it has no poses"),
        (["--video", tmp_path / "typo.mp4", "--poses", files[1]], "typo.mp4"),
        (["--place", tmp_path / "home.json", "--planner", "vlm"], "Give --planner world2mind"),
        (["--video", files[0], "--poses", files[1]], "(?s)world2mind needs no model.*would be loaded now"),
    ):
        caplog.clear()
        assert main(["plan", "--from", "a", "--to", "b", *map(str, flags)]) == 2
        assert re.search(cause, caplog.text + capsys.readouterr().err)


def test_defaults_that_are_spelt_out_change_nothing_for_a_saved_place():
    spelt = {"up": "y", "pose_of": "optical", "depth_from": "recorded", "masks_from": "recorded"}
    config = PlanConfig.model_validate({"place": "p", "from": "a", "to": "b", **spelt})
    assert config.planning.planner == "vlm"


def test_a_packed_recording_is_to_be_unpacked(tmp_path):
    (tmp_path / "scan.zip").touch()
    with pytest.raises(navmind.InputError, match="Unpack it first"):
        navmind.load_planner("world2mind").watch(tmp_path / "scan.zip")
